"""What happens around a learner: encode, hold out, fit, calibrate and decide."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from choicebench.datasets.data import ChoiceData, Setting
from choicebench.datasets.errors import InputError
from choicebench.datasets.splits import stream
from choicebench.learners import guards
from choicebench.learners.base import Learner
from choicebench.learners.calibration import Calibration, calibrate
from choicebench.learners.decision import Decision, threshold_target, tune_decision
from choicebench.learners.encoding import Encoder
from choicebench.learners.metrics import Prediction, metric_for
from choicebench.learners.parameters import parameters_of
from choicebench.learners.shortcut import plain_learner

MAX_COPIES = 10  # of a task, on average, where copies stand in for weights


class Model:
    """A learner with all that it takes to go from a user's data to choices and probabilities."""

    learner: Learner  # the plain, fitted one
    encoder: Encoder
    calibration: Calibration | None  # None if left for `calibrate_on`, or if a file of format 1 had none
    thresholds: dict[str, Decision]  # so that one fit can be scored under the threshold of either metric
    reading: dict[str, Any]  # the table options of the training data, if it came from a table

    def __init__(self, learner: Learner) -> None:
        """Only the learner's class and parameters are used. Each fit starts from a new instance."""
        self.kind, self.params = type(learner), learner.params()

    @classmethod
    def around(cls, learner: Learner, encoder: Encoder, setting: Setting) -> Self:
        """A model of a plain learner that is not fitted here, but loaded or put together."""
        model = cls(learner)
        model.learner, model.encoder = _prepared(learner, setting), encoder
        model.calibration, model.thresholds, model.reading = None, {}, {}
        return model

    def fit(self, data: ChoiceData, validation: ChoiceData | None = None, *, spare_fit: bool = True) -> Self:
        """Fit the learner, then its decision and calibration on tasks that it did not train on.

        Args:
            data: Training tasks as they were read.
            validation: Tasks to use instead of holding some out.
            spare_fit: A learner that needs no held-out tasks trains on all. If its scores are not logits,
                a second fit then finds their scale. Without that fit, call `calibrate_on` afterwards.
        """
        self._require_fitting(data)
        self.reading = dict(data.reading)
        self.encoder = Encoder.fit(data, self.kind.takes_levels)
        data = self.encoder.transform_training(_anonymous(data), self.params["seed"])
        self.learner, held_out = self._trained(
            data, None if validation is None else self._encoded(validation)
        )
        if self.kind.cross_fits:
            scored = ~np.isnan(self.learner.out_of_fold_)
            self.settle(data.take(scored[data.offsets[:-1]]), self.learner.out_of_fold_[scored])
        else:
            self.settle(held_out)
        if self.calibration is None and spare_fit:
            kept, held_out = self.learner.hold_out(data)
            spare = self._fitted(kept)
            self.calibration = calibrate(held_out, guards.scores(spare, held_out))
        return self

    def settle(self, held_out: ChoiceData | None, scores: np.ndarray | None = None) -> None:
        """Fix the decision and the calibration, as far as these encoded tasks and their scores allow."""
        learner = self.learner
        fixed = learner.fixed_decision if learner.setting_ == "subset" else Decision("best")
        learner.decision_, self.thresholds = fixed or Decision("threshold"), {}
        self.calibration = Calibration() if learner.probabilistic else None
        if held_out is None or (fixed and self.calibration):
            return

        if scores is None:
            scores = guards.scores(learner, held_out)
        self.calibration = self.calibration or calibrate(held_out, scores)
        if not fixed:
            self.thresholds = {name: tune_decision(held_out, scores, name) for name in ("f1", "a_mean")}
            target = threshold_target(learner.threshold_metric, learner.metric_.name)
            learner.decision_ = tune_decision(
                held_out, scores, target, learner.decision, self.thresholds.get(target)
            )

    def calibrate_on(self, held_out: ChoiceData) -> None:
        """Find the scale of the scores on these tasks, if `fit` has left that open."""
        if self.calibration is None:
            self.calibration = calibrate(held_out, self.predict_scores(held_out))

    def predict_scores(self, data: ChoiceData) -> np.ndarray:
        """(entries,) the learner's scores."""
        return guards.scores(self.learner, self._encoded(data))

    def logits(self, data: ChoiceData) -> np.ndarray:
        """(entries,) the calibrated scores."""
        return self._calibrated(self.predict_scores(data))

    def predict(self, data: ChoiceData) -> np.ndarray:
        """(entries,) true for the objects predicted to be chosen."""
        return self.scores_and_choices(data)[1]

    def scores_and_choices(self, data: ChoiceData) -> tuple[np.ndarray, np.ndarray]:
        """`predict_scores` and `predict` from one pass."""
        encoded = self._encoded(data)
        scores = guards.scores(self.learner, encoded)
        if not len(encoded):
            return scores, np.empty(0, dtype=bool)
        if self.kind.predict is Learner.predict:  # which would only score the tasks again
            return scores, self.learner.decision_.choose(encoded, scores)
        return scores, guards.choices(self.learner, encoded)

    def prediction(self, data: ChoiceData) -> Prediction:
        """Scores, choices and probabilities at once, as metrics take them."""
        scores, chosen = self.scores_and_choices(data)
        return Prediction(data, scores, chosen, self._calibrated(scores))

    def embeddings(self, data: ChoiceData) -> np.ndarray | None:
        """(entries, dimensions) the learner's utilities, if it has any."""
        return self.learner.embeddings(guards.handed_to(self.learner, self._encoded(data).unlabelled()))

    def _calibrated(self, scores: np.ndarray) -> np.ndarray:
        if self.calibration is None:
            raise InputError(
                "This model has scores and choices, but no probabilities. Fit it again for those."
            )
        return self.calibration.logits(scores)

    def _require_fitting(self, data: ChoiceData) -> None:
        if data.setting not in self.kind.settings:
            raise InputError(
                f"{self.kind.__name__} learns {self.kind.settings[0]} choice, but the data is {data.setting}."
            )
        if not len(data.labels):
            raise InputError("There are no tasks to fit on.")

    def _encoded(self, data: ChoiceData) -> ChoiceData:
        return self.encoder.transform(_anonymous(data)) if self.kind.encodes else data

    def _trained(self, data: ChoiceData, validation: ChoiceData | None) -> tuple[Learner, ChoiceData | None]:
        """A fitted learner, and the tasks that it took no step on. Tasks are held out once, and only if needed."""
        if self.kind.cross_fits:
            return self._fitted(data), data
        if validation is not None:
            return self._fitted(data, validation), validation
        if _takes_validation(self.kind.fit):
            kept, held_out = self._new(data).hold_out(data)
            return self._fitted(kept, held_out), held_out

        needs_threshold = data.setting == "subset" and not self.kind.fixed_decision
        # An override without `validation` may change the features, so its parent splits what it passes on.
        parent_splits = any(_takes_validation(vars(base)["fit"]) for base in _defining_fit(self.kind))
        if parent_splits or not needs_threshold:
            learner = self._fitted(data)
            if "held_out_" in vars(learner):
                return learner, learner.hold_out(data)[1]
            if not needs_threshold:
                return learner, None
        kept, held_out = self._new(data).hold_out(data)
        return self._fitted(kept), held_out

    def _new(self, data: ChoiceData) -> Learner:
        return _prepared(plain_learner(self.kind, deepcopy(self.params)), data.setting)

    def _fitted(self, data: ChoiceData, validation: ChoiceData | None = None) -> Learner:
        learner = self._new(data)
        parts = {"validation": validation} if _takes_validation(self.kind.fit) else {}
        if not self.kind.takes_weights:
            data = resampled(data, learner.seed)
            if parts and validation is not None:  # or it would stop early by a loss that ignores the weights
                parts["validation"] = resampled(validation, learner.seed)
        guards.fit(learner, data, **parts)
        return learner


def held_out_prediction(learner: Learner, data: ChoiceData, scores: np.ndarray) -> Prediction:
    """For early stopping: what a learner's scores on validation tasks would come to if its fit ended now."""
    if data.setting == "subset" and learner.fixed_decision:
        decision = learner.fixed_decision
    else:
        decision = tune_decision(
            data, scores, threshold_target(learner.threshold_metric, learner.metric_.name)
        )
    calibration = Calibration() if learner.probabilistic else calibrate(data, scores)
    return Prediction(data, scores, decision.choose(data, scores), calibration.logits(scores))


def resampled(data: ChoiceData, seed: int) -> ChoiceData:
    """Copies of the tasks in proportion to their weights. Small whole weights give exactly so many."""
    if data.weights is None:
        return data
    count = int(np.clip(round(data.weights.sum()), len(data), MAX_COPIES * len(data)))
    # Each mark has its own offset. A common one would round all rates, whose weights add up to 1, alike.
    marks = (np.arange(count) + stream(seed, "weights").random(count)) * data.weights.sum() / count
    tasks = np.searchsorted(np.cumsum(data.weights), marks, side="right").clip(max=len(data) - 1)
    return replace(data.take(tasks), weights=None)


def _anonymous(data: ChoiceData) -> ChoiceData:
    """Without what would tell a learner which dataset it has."""
    if data.reading or data.notes or data.sample:
        return replace(data, reading={}, notes=(), sample="")
    return data


def _prepared(learner: Learner, setting: Setting) -> Learner:
    learner.setting_, learner.metric_ = setting, metric_for(learner.metric, setting)
    return learner


def _takes_validation(fit: Callable[..., Any]) -> bool:
    return "validation" in parameters_of(fit)


def _defining_fit(kind: type) -> list[type]:
    return [base for base in kind.__mro__ if "fit" in vars(base)]
