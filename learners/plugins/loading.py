"""The one loader of plugins. A *reference* is `/path/file.py:Name`, `module:Name` or an object of this process."""

import os
import sys
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.metadata import entry_points
from inspect import isclass
from pathlib import Path
from typing import Any

from choicebench.datasets.cache import digest
from choicebench.datasets.errors import InputError, unknown
from choicebench.learners.base import Learner
from choicebench.learners.metrics import Metric
from choicebench.learners.plugins import own_code
from choicebench.learners.plugins.live_code import LiveCode
from choicebench.learners.plugins.mistakes import described
from choicebench.learners.plugins.plugin_files import PREFIX, PluginFile, import_file

LIVE = "<python "  # starts the reference of an object that cannot be imported
# On a worker: the driver's files, under their full paths.
COPIES = Path(__file__).parents[3].resolve() / "plugin-copies"

_live: list[Any] = []
_loaded: dict[Plugin, tuple[Any, PluginFile | None]] = {}


@dataclass(frozen=True)
class Plugin:
    """Where some code is, and what it was when a run was planned. Any process can load it from this."""

    reference: str
    code_hash: str  # empty for choicebench's own code
    files: dict[Path, str] = field(compare=False)  # the user's own, each with its hash
    roots: tuple[Path, ...] = field(compare=False)  # the folders that they are imported from
    words: frozenset[str] = field(compare=False, repr=False)  # the names and texts in its code

    @classmethod
    def of(cls, reference: str) -> Plugin:
        """Load a reference as it is now, and identify its code."""
        target, file = _imported(reference)
        plugin = _identified(reference, target, file)
        for path in filter(own_code.has_changed, plugin.files):
            raise InputError(f"{path} has changed since it was imported. Restart Python to run the new code.")
        _loaded[plugin] = target, file
        return plugin

    @classmethod
    def behind(cls, target: Any) -> Plugin:
        """The plugin of an object that is loaded already."""
        for plugin, (loaded, file) in reversed(_loaded.items()):
            if loaded is target and not plugin.is_live:
                return plugin
            if file and _home(target) == file.module.__name__ and _is_in_a_file(target):
                return replace(plugin, reference=f"{plugin.file}:{_name(target)}")
        return _identified(reference_to(target), target, None)

    @property
    def name(self) -> str:
        """The object's name."""
        return self.reference.rpartition(":")[2]

    @property
    def file(self) -> Path | None:
        """The file that the reference names, if it names one."""
        source = self.reference.rpartition(":")[0]
        return Path(source) if source.endswith(".py") else None

    @property
    def is_live(self) -> bool:
        """Whether it exists in this process only."""
        return self.reference.startswith(LIVE)

    def lasting_reference(self) -> str:
        """How another process, at another time, finds it: what a script defines, by the script's file."""
        if self.is_live and _is_in_a_file(target := self.load()):
            return f"{own_code.file_of(_home(target))}:{self.name}"
        return self.reference

    def load(self) -> Any:
        """The object, with exactly the code that was identified, whatever has been edited since."""
        target, file = _loaded.get(self, (None, None))
        if target is None or (file and not file.is_as_imported()):
            reference = self._reachable()
            target, file = _imported(reference)
            if _identified(reference, target, file).code_hash != self.code_hash:
                raise InputError(f"The code of {self.name} here is not the code that the run started with.")
            _loaded[self] = target, file
        return target

    def _reachable(self) -> str:
        """A plugin comes from its own place if it is there unchanged, as it may read files beside it."""
        in_place = all(own_code.hash_on_disk(path) == code for path, code in self.files.items())
        if in_place or not all(copy_of(path).exists() for path in self.files):
            sys.path += [str(root) for root in self.roots if str(root) not in sys.path]
            return self.reference
        sys.path[:0] = [str(copy_of(root)) for root in self.roots]
        return f"{copy_of(self.file)}:{self.name}" if self.file else self.reference


def copy_of(path: Path, copies: Path = COPIES) -> Path:
    """Where a worker has its copy of one of the driver's files."""
    return copies / path.relative_to(path.anchor)


def offered(kind: str) -> dict[str, str]:
    """The references that installed packages offer by name, for "learner", "dataset" or "metric"."""
    return {point.name: point.value for point in entry_points(group=f"choicebench.{kind}s")}


def anchored(given: str, folder: Path) -> str:
    """A reference to a file gets its full path, counted from `folder`. Any other text stays as it is."""
    source, _, name = given.rpartition(":")
    return f"{(folder / Path(source).expanduser()).resolve()}:{name}" if source.endswith(".py") else given


def relative(reference: str, folder: Path) -> str:
    """The reverse of `anchored`."""
    source, _, name = reference.rpartition(":")
    return f"{os.path.relpath(source, folder)}:{name}" if source.endswith(".py") else reference


def locate(kind: str, given: str) -> str | None:
    """The reference for `file.py:Name`, `module:Name` or an entry point's name. None if it is none of these."""
    if given.endswith(".py"):
        raise InputError(f"Name the {kind} in '{given}' too, as in {given}:Name.")
    if given.startswith("__main__:"):
        return reference_to(_imported(given)[0])
    return anchored(given, Path()) if ":" in given else offered(kind).get(given)


def reference_to(target: Any) -> str:
    """How a class, function or metric is found again."""
    module, name = _home(target), _name(target)
    if module.startswith(PREFIX) and _is_in_a_file(target):
        return f"{own_code.file_of(module)}:{name}"
    if module != "__main__" and _is_in_a_file(target):
        return f"{module}:{name}"
    if not any(known is target for known in _live):
        _live.append(target)
    return f"{LIVE}{[known is target for known in _live].index(True)}>:{name}"


def live_namesakes(reference: str) -> list[Plugin]:
    """The objects of this process that have the name of a reference."""
    name = reference.rpartition(":")[2]
    return [Plugin.of(known) for known in map(reference_to, _live) if known.endswith(f":{name}")]


def _imported(reference: str) -> tuple[Any, PluginFile | None]:
    source, _, name = reference.rpartition(":")
    if source.startswith(LIVE):
        for target in _live:
            if reference_to(target) == reference:
                return target, None
        raise InputError(
            f"{name} was defined in another Python session. Define it again, and pass it itself."
        )
    try:
        file = import_file(Path(source)) if source.endswith(".py") else None
        module = file.module if file else import_module(source)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Cannot import {source}: {described(error)}") from error
    if name not in dir(module):
        raise unknown(
            f"name in {source}:", name, [known for known in dir(module) if not known.startswith("_")]
        )
    return getattr(module, name), file


def _identified(reference: str, target: Any, file: PluginFile | None) -> Plugin:
    if reference.startswith("choicebench."):
        return Plugin(reference, "", {}, (), frozenset())
    homes = [_home(target)]
    if isclass(target):
        homes += [base.__module__ for base in target.__mro__ if issubclass(base, Learner)]
    source = reference.rpartition(":")[0]
    if not (file or source.startswith(LIVE) or source.endswith(".py")):
        homes.append(source)
    # Installed code counts if the plugin, or a class that it builds on, is defined there.
    packages = {home.partition(".")[0] for home in homes} - sys.stdlib_module_names
    words: list[str] = []
    if source.startswith(LIVE) and not _is_in_a_file(target):
        live = LiveCode(target)
        homes, words = list({*homes, *live.modules} - {_home(target)}), live.words
    modules = own_code.own_modules(homes, packages) | (file.modules if file else {})

    sources = {path: own_code.as_imported(path) for path in modules.values()}
    hashes = {path: content.code_hash for path, content in sources.items()}
    roots = {path.parents[name.count(".") + (path.stem == "__init__")] for name, path in modules.items()}
    if file:
        roots.discard(Path(source).parent)  # importing the file sees to that one
    return Plugin(
        reference,
        digest(sorted(hashes.values()), words),
        hashes,
        tuple(sorted(roots)),
        frozenset(words).union(*(content.words for content in sources.values())),
    )


def _name(target: Any) -> str:
    return target.name if isinstance(target, Metric) else target.__name__


def _home(target: Any) -> str:
    return getattr(target.function if isinstance(target, Metric) else target, "__module__", None) or ""


def _is_in_a_file(target: Any) -> bool:
    """Whether importing its module again would define it."""
    module = _home(target)
    return bool(own_code.file_of(module)) and getattr(sys.modules.get(module), _name(target), None) is target
