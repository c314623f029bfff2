"""What to try next. Every suggestion follows from the seed and the stored trials, so a search can resume."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from choicebench.datasets.splits import derive_seed, stream
from choicebench.learners.space import Categorical, Range

if TYPE_CHECKING:
    from choicebench.harness.planning.config import Search

Params = dict[str, Any]
CANDIDATES = 2000  # points at which the acquisition function is evaluated


def suggest(
    space: dict[str, Range],
    defaults: Params,
    search: Search,
    seed: int,
    history: Sequence[tuple[Params, float | None]],
) -> Params | None:
    """The next parameters, given those tried and their scores (None if failed). None once all are tried."""
    step = len(history)
    if step == 0 and (search.start_from_defaults or not space):
        return {name: _nearest(over, defaults[name]) for name, over in space.items()}
    if not space:
        return None
    if step >= search.initial and len({score for _, score in history if score is not None}) > 1:
        proposal = _acquire(space, search, derive_seed(seed, "surrogate", step), history)
    else:
        proposal = design_point(space, search, seed, step)
    tried = [params for params, _ in history]
    if proposal not in tried:
        return proposal
    spares = (_at(space, shares) for shares in stream(seed, "spare", step).random((500, len(space))))
    return next((spare for spare in spares if spare not in tried), None)


def design_point(space: dict[str, Range], search: Search, seed: int, step: int) -> Params:
    """A point of the initial design."""
    if search.design == "random" or not space:
        return _at(space, stream(seed, "design", step).random(len(space)))
    from scipy.stats import qmc

    return _at(space, qmc.Sobol(len(space), rng=stream(seed, "design")).random_base2(step.bit_length())[step])


def _at(space: dict[str, Range], shares: np.ndarray) -> Params:
    return {name: over.at(float(share)) for (name, over), share in zip(space.items(), shares, strict=True)}


def _nearest(over: Range, value: Any) -> Any:
    if value in over:
        return value
    if isinstance(over, Categorical):
        return over.choices[0]
    return over.at(0.5) if value is None else min(max(value, over.low), over.high)


def _coordinate(over: Range, value: Any) -> float:
    return over.choices.index(value) if isinstance(over, Categorical) else over.share(value)


def _acquire(
    space: dict[str, Range], search: Search, seed: int, history: Sequence[tuple[Params, float | None]]
) -> Params:
    """Ask a new Gaussian process: an optimiser that is told its history again would not carry on as it was."""
    import skopt

    dimensions = [
        skopt.space.Categorical(range(len(over.choices)))
        if isinstance(over, Categorical)
        else skopt.space.Real(0, 1)
        for over in space.values()
    ]
    points = [[_coordinate(over, params[name]) for name, over in space.items()] for params, _ in history]
    worst = min(score for _, score in history if score is not None)
    rng = np.random.RandomState(seed)
    # Given only the name "GP", the optimiser would set `n_jobs` on it, which scikit-learn 1.10 refuses.
    surrogate = skopt.utils.cook_estimator("GP", dimensions, random_state=rng.randint(np.iinfo(np.int32).max))
    optimizer = skopt.Optimizer(
        dimensions,
        surrogate,
        n_initial_points=1,
        acq_func=search.acquisition.upper(),
        acq_optimizer="sampling",
        acq_func_kwargs={"xi": 0.0},  # the default margin of 0.01 exceeds the gains that are left
        acq_optimizer_kwargs={"n_points": CANDIDATES},
        random_state=rng,
    )
    np.random.seed(seed)  # noqa: NPY002 - max-value entropy search draws from the global generator
    with warnings.catch_warnings(action="ignore"):
        optimizer.tell(points, [-(worst if score is None else score) for _, score in history])
        point = optimizer.ask()
    return {
        name: over.choices[value] if isinstance(over, Categorical) else over.at(float(value))
        for (name, over), value in zip(space.items(), point, strict=True)
    }
