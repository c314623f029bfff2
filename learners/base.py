"""What an author writes: parameters, `fit` and `predict_scores`. `model.py` has what happens around them."""

from typing import Any, ClassVar, Literal, Self

import numpy as np

from choicebench.datasets import splits
from choicebench.datasets.data import ChoiceData, Setting
from choicebench.datasets.errors import InputError, unknown
from choicebench.learners.decision import Decision
from choicebench.learners.metrics import COUNT_METRICS, METRICS, Metric
from choicebench.learners.parameters import Parameterised
from choicebench.learners.shortcut import Shortcut

MIN_TASKS_TO_HOLD_OUT = 10  # with fewer tasks or groups, the training tasks also serve for validation
NOT_STATE = ("setting_", "metric_", "decision_", "held_out_", "out_of_fold_")


class _Exchanged:
    """What a learner and its model tell each other. These are no parameters."""

    setting_: Setting
    metric_: Metric
    decision_: Decision
    out_of_fold_: np.ndarray  # (entries,) training tasks' scores by fits that left them out; NaN if none did


class Learner(Parameterised, Shortcut, _Exchanged):
    """A way to score objects. A subclass writes `fit` and `predict_scores`; all else has a default."""

    # Raise a built-in class's `version` when its scores change. This one also covers `Model`.
    version: ClassVar[int] = 1
    settings: ClassVar[tuple[Setting, ...]] = ("singleton", "subset")
    fixed_decision: ClassVar[Decision | None] = None  # for subset learners that need no threshold
    uses_gpu: ClassVar[bool] = False
    encodes: ClassVar[bool] = True  # false only for a mix of models, each of which encodes for itself
    pairwise: ClassVar[bool] = False  # whether the work grows with the square of the task size
    takes_weights: ClassVar[bool] = False  # whether `fit` heeds `data.weights`; else tasks are resampled
    takes_levels: ClassVar[bool] = False  # whether a category of many levels may stay one column of codes
    cross_fits: ClassVar[bool] = False  # whether `fit` wants all tasks, and leaves `out_of_fold_`

    seed: int = 0
    metric: str | Metric | None = None  # what validation optimises; by default log-loss or F1
    threshold_metric: str | None = None  # what the subset decision maximises; by default `metric`
    decision: Literal["auto", "threshold", "expected-f1"] = "auto"
    holdout: float | None = None  # the share of tasks for validation; by default 10 %, or 20 % of small data

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not (cls.metric is None or isinstance(cls.metric, Metric) or cls.metric in METRICS):
            raise TypeError(
                f"`metric` is the benchmark's metric. Give {cls.__name__}'s parameter another name."
            )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.threshold_metric not in (None, *COUNT_METRICS):
            raise unknown("`threshold_metric`", self.threshold_metric, COUNT_METRICS)
        if not 0 <= (self.holdout or 0) < 1:
            raise InputError(f"`holdout` must be at least 0 and below 1, not {self.holdout}.")

    def fit(self, data: ChoiceData) -> Self:
        """Learn from tasks, and keep what was learned in attributes.

        Args:
            data: Training tasks, with complete numeric features.

        A `fit` that also takes `validation` gets held-out tasks there, as for early stopping.
        """
        raise NotImplementedError(f"{type(self).__name__} must define fit(self, data).")

    def predict_scores(self, data: ChoiceData) -> np.ndarray:
        """(entries,) a finite score for each object of each task, larger for a likelier choice.

        Args:
            data: Tasks with the features that `fit` saw, and without their choices.
        """
        raise NotImplementedError(f"{type(self).__name__} must define predict_scores(self, data).")

    def predict(self, data: ChoiceData) -> np.ndarray:
        """(entries,) true for the objects predicted to be chosen. Override it for a decision of your own.

        Args:
            data: As for `predict_scores`.
        """
        return self.decision_.choose(data, self.predict_scores(data))

    def embeddings(self, data: ChoiceData) -> np.ndarray | None:
        """(entries, dimensions) each object's learned utilities, or None if the learner has none."""
        return None

    @property
    def uses_context(self) -> bool | None:
        """Whether an object's standing depends on the rest of its task. The scores are probed unless it is True."""
        return None

    @property
    def probabilistic(self) -> bool:
        """Whether scores are logits, of a softmax (singleton) or a sigmoid (subset). Others get calibrated."""
        return False

    def details(self) -> dict[str, Any]:
        """Facts about the fit, as JSON values, that are stored with a cell's results."""
        return {}

    def learning_curve(self) -> list[dict[str, float]]:
        """`step`, `epoch`, `loss` and `validation` at each validation during the fit."""
        return []

    def work(self, tasks: int, objects: float) -> float:
        """A rough, relative cost of one fit on so many tasks of this mean size. The longest cells start first."""
        return tasks * objects

    def budget(self, tasks: int) -> tuple[int, int] | None:
        """The `epochs` and `batch_size` for so many tasks, if it has these parameters. The dry run times one epoch."""
        return None

    def shortened(self, share: float) -> dict[str, Any]:
        """Parameters that cut the training to a share of its length, with which the search screens trials.

        By default that is the parameter `effort`, if the learner has one. Without any, no trial is screened.
        """
        return {"effort": share} if "effort" in self.params() else {}

    def state(self) -> dict[str, Any]:
        """What was learned: JSON values, arrays, scikit-learn estimators and learners, in lists and dictionaries."""
        others = {*self.params(), *NOT_STATE}
        return {name: value for name, value in vars(self).items() if name not in others}

    def load_state(self, state: dict[str, Any]) -> None:
        """Take back what `state` gave."""
        vars(self).update(state)

    def hold_out(self, data: ChoiceData) -> tuple[ChoiceData, ChoiceData]:
        """Training and validation tasks. The split follows from the seed, the groups and the times alone."""
        self.held_out_ = True
        indivisible = data.times is not None and data.times.min() == data.times.max()
        if self.holdout == 0 or indivisible or splits.units(data).max() + 1 < MIN_TASKS_TO_HOLD_OUT:
            return data, data
        share = self.holdout or min(0.2, max(0.1, 200 / len(data)))
        kept, held_out = splits.holdout(data, share, splits.derive_seed(self.seed, "holdout"))
        return data.take(kept), data.take(held_out)


def is_built_in(kind: type) -> bool:
    """Whether a class is choicebench's own."""
    return kind.__module__.startswith("choicebench.")


def declared_version(kind: type[Learner]) -> str:
    """The versions of the built-in classes behind a learner, from `Learner` down, as in "1.2.1"."""
    declaring = [base for base in reversed(kind.__mro__) if is_built_in(base) and "version" in vars(base)]
    return ".".join(str(vars(base)["version"]) for base in declaring)
