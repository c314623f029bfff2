"""Datasets that users bring as code or as objects. Only their content identifies them, so none is cached on disk."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from choicebench.datasets.base import Dataset, Generated
from choicebench.datasets.data import ChoiceData, Setting
from choicebench.datasets.errors import InputError, unknown
from choicebench.datasets.splits import Split, derive_seed, stream
from choicebench.datasets.tables import Table
from choicebench.learners.parameters import parameters_of
from choicebench.learners.plugins.loading import Plugin
from choicebench.learners.plugins.mistakes import described

TEST_SHARE = 0.2  # of a generator's `tasks`


@dataclass(frozen=True, kw_only=True)
class _LikeTable(Dataset):
    """Scored as a user's table is, and split like one: by its times, its given parts or its groups."""

    cached: ClassVar[bool] = False

    def default_metric(self, setting: Setting) -> str:
        return Table(path="").default_metric(setting)

    def split(self, data: ChoiceData, seed: int, fold: int) -> Split:
        return Table(path="").split(data, seed, fold)

    def inner_split(self, train: ChoiceData, fraction: float, seed: int, repeat: int) -> Split:
        return Table(path="").inner_split(train, fraction, seed, repeat)


@dataclass(frozen=True, kw_only=True)
class FromFunction(_LikeTable):
    """The tasks of `make(seed)`."""

    plugin: Plugin
    arguments: dict[str, Any]

    def build(self, sources: list[Path], seed: int) -> ChoiceData:
        """Call the function once."""
        return _called(self.plugin, seed, self.arguments)


@dataclass(frozen=True, kw_only=True)
class FromGenerator(Generated):
    """The tasks of `make(seed, tasks, objects)`, fresh for every fold and every test size."""

    cached: ClassVar[bool] = False

    plugin: Plugin
    arguments: dict[str, Any]

    def default_metric(self, setting: Setting) -> str:
        """As for a user's table."""
        return Table(path="").default_metric(setting)

    def build(self, sources: list[Path], seed: int) -> ChoiceData:
        """No size is the published one, so none is marked as a sample."""
        return self.draw(sources, seed, self.train_tasks + self.test_tasks, self.objects)

    def draw(self, sources: list[Path], seed: int, tasks: int, objects: int) -> ChoiceData:
        """Call the function, and put its tasks in random order: the last ones become the test part."""
        data = _called(self.plugin, seed, self.arguments | {"tasks": tasks, "objects": objects})
        if len(data) != tasks:
            raise InputError(f"{self.plugin.name} was asked for {tasks} tasks, but gave {len(data)}.")
        if data.groups is not None or data.times is not None:
            raise InputError(
                f"The tasks of {self.plugin.name} have groups or times, which a split must respect. "
                "Give its parameter `tasks` another name, and it is split as a table is."
            )
        return data.take(stream(seed, "task order").permutation(tasks))


@dataclass(frozen=True, kw_only=True)
class _InMemory(Dataset):
    cached: ClassVar[bool] = False

    data: Any = field(compare=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"data": None}  # a worker gets its fold from the object store


@dataclass(frozen=True, kw_only=True)
class FromTasks(_InMemory, _LikeTable):
    """A `ChoiceData` that was passed from Python."""

    def build(self, sources: list[Path], seed: int) -> ChoiceData:
        """The tasks as given."""
        return _ready(self.data, seed, "`data`")


@dataclass(frozen=True, kw_only=True)
class FromFrame(_InMemory, Table):
    """A data frame that was passed from Python, with a table's options."""

    path: str = "the data frame"

    def sources(self, data_dir: Path | None) -> list[Path]:
        """Only a `test_path` can be a file."""
        return [Path(self.test_path)] if self.test_path else []

    def build(self, sources: list[Path], seed: int) -> ChoiceData:
        """Read the frame as a file would be."""
        return super().build([self.data, *sources], seed)


def in_memory(data: Any) -> type[Dataset]:
    """The kind of dataset for an entry's `data`."""
    if isinstance(data, ChoiceData):
        return FromTasks
    if isinstance(data, pd.DataFrame):
        return FromFrame
    raise InputError("`data` takes a data frame or a ChoiceData, from Python. For a file, use `path`.")


def from_plugin(
    plugin: Plugin, options: dict[str, Any]
) -> tuple[type[Dataset], dict[str, Any], dict[str, Any]]:
    """For a plugin and its entry's keys: the kind of dataset, its preset options, and the keys left for it."""
    make = plugin.load()
    if not callable(make) or not parameters_of(make):
        raise InputError(f"{plugin.name} must be a function whose first parameter is the seed.")
    _, *parameters = parameters_of(make).values()
    named = {
        each.name: each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }
    generates = {"tasks", "objects"} <= named.keys()
    sizes = {"tasks", "objects", "train_tasks", "test_tasks"} if generates else {"train_tasks"} - named.keys()
    ours = {"max_tasks", *sizes}

    arguments = {name: value for name, value in options.items() if name not in ours}
    if len(named) == len(parameters):
        for name in arguments.keys() - named.keys():
            raise unknown("option", name, [*named, *ours])
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in {*arguments, *ours}:
            raise InputError(f"The option `{name}` is required.")
    preset: dict[str, Any] = {"plugin": plugin, "arguments": arguments}
    left = {name: value for name, value in options.items() if name in ours and name != "tasks"}
    if not generates:
        return FromFunction, preset, left

    if named["objects"].default is not named["objects"].empty:
        preset["objects"] = named["objects"].default
    tasks = options.get("tasks", named["tasks"].default)
    if isinstance(tasks, int):
        preset |= {"test_tasks": round(TEST_SHARE * tasks), "train_tasks": tasks - round(TEST_SHARE * tasks)}
    elif "tasks" in options:
        raise InputError(f"`tasks` must be a whole number, not {tasks!r}.")
    return FromGenerator, preset, left


def _called(plugin: Plugin, seed: int, arguments: dict[str, Any]) -> ChoiceData:
    # Under one seed, tasks of another size would be made of the training tasks' random numbers.
    own_seed = derive_seed(seed, arguments["objects"]) if {"tasks", "objects"} <= arguments.keys() else seed
    try:
        data = plugin.load()(own_seed, **arguments)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{plugin.name} raised {described(error)}") from error
    if not isinstance(data, ChoiceData):
        raise InputError(
            f"{plugin.name} must return a ChoiceData, not a {type(data).__name__}. read_table makes one of a frame."
        )
    return _ready(data, seed, plugin.name)


def _ready(data: ChoiceData, seed: int, origin: str) -> ChoiceData:
    """Objects are shuffled: a tie goes to the first one, which in much data is the chosen one."""
    if data.chosen is None:
        raise InputError(f"The tasks of {origin} have no choices.")
    return replace(data.shuffled(stream(seed, "object order")), sample="")
