"""A config's learners, with checked parameters and ranges."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

from choicebench.datasets.errors import InputError
from choicebench.harness import identity
from choicebench.harness.planning import limits
from choicebench.harness.planning.config import Config, LearnerEntry, RangeEntry, checked
from choicebench.harness.planning.entries import about, require_distinct, short_name
from choicebench.learners.base import Learner, is_built_in
from choicebench.learners.parameters import parameter_types, parameters_of
from choicebench.learners.plugins.loading import Plugin
from choicebench.learners.plugins.registry import built_in_name, learner_plugin, versions_behind
from choicebench.learners.space import Categorical, Integer, Range, Real


@dataclass(frozen=True)
class LearnerSpec:
    """One entry under `learners`."""

    name: str
    kind: str  # as the config gave it
    plugin: Plugin
    version: str  # of the built-in code that it runs
    params: dict[str, Any]
    space: dict[str, Range]
    trials: int
    time_budget: float | None
    cpu: int
    gpu: float | None

    @property
    def code_name(self) -> str:
        """A name for its class that no move of a file changes."""
        return built_in_name(self.plugin) or self.plugin.name

    @cached_property
    def id(self) -> str:
        """See `identity.learner_id`."""
        return identity.learner_id(self)

    def load(self) -> type[Learner]:
        """Its class, in any process."""
        return self.plugin.load()


def resolve_learners(config: Config) -> list[LearnerSpec]:
    """Raises `InputError` at the first mistake."""
    specs = [_learner(entry, config) for entry in config.learners]
    require_distinct("learner", [spec.name for spec in specs])
    return specs


def _learner(entry: LearnerEntry, config: Config) -> LearnerSpec:
    given = entry.learner or entry.name
    if given is None:
        raise InputError("Each learner needs a `name` or a `learner`.")
    name = entry.name if entry.name and entry.learner else given.rpartition(":")[2]
    plugin = learner_plugin(given)
    learner = plugin.load()
    with about(f"Learner '{name}'"):
        params = checked(entry.params, parameter_types(learner), "parameter")
        for needed in parameters_of(learner.__init__).values():
            if needed.default is needed.empty and needed.name not in ("self", *params):
                raise InputError(f"`{needed.name}` has no default. Set it under `params`.")
        _construct(learner, params)
        space = _space(entry, learner, params)
    trials = entry.trials
    if trials is None:
        trials = config.trials if space else 0  # with nothing to choose, a trial would only cost time
    return LearnerSpec(
        name=name,
        kind=plugin.name if plugin.is_live else short_name(given),
        plugin=plugin,
        version=versions_behind(plugin, *params.values()),
        params=params,
        space=space,
        trials=trials,
        time_budget=(entry.time_budget or config.time_budget) if trials else None,
        cpu=entry.resources.cpu,
        gpu=0 if entry.resources.gpu is None and not learner.uses_gpu else entry.resources.gpu,
    )


def _space(entry: LearnerEntry, learner: type[Learner], params: dict[str, Any]) -> dict[str, Range]:
    ranges = learner.space()
    if entry.space is not None:
        ranges = {name: _range(name, over, parameter_types(learner)) for name, over in entry.space.items()}
    space = {name: ranges[name] for name in sorted(ranges) if name not in params}
    for name, over in space.items():
        for value in over.choices if isinstance(over, Categorical) else (over.low, over.high):
            _construct(learner, params | {name: value})
    return space


def _construct(learner: type[Learner], params: dict[str, Any]) -> None:
    if is_built_in(learner):
        limits.check_parameters(params)
    try:
        learner(**params)
    except (ValueError, TypeError, AssertionError) as error:
        raise InputError(str(error) or f"It refuses the parameters {params}.") from error


def _range(name: str, entry: RangeEntry, types: dict[str, Any]) -> Range:
    given = entry.choices if entry.choices is not None else (entry.low, entry.high)
    values = [checked({name: value}, types, "parameter")[name] for value in given]
    with about(f"`{name}`"):
        if entry.choices is not None:
            return Categorical(values)
        kinds = {types[name], *get_args(types[name])}
        if not kinds & {int, float}:
            raise InputError("It is not a number. Give `choices`.")
        return (Real if float in kinds else Integer)(values[0], values[1], entry.log)
