"""Which trial a search keeps. One replaces the defaults only on evidence, not on a lucky split."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from choicebench.datasets.data import ChoiceData
from choicebench.harness.store.rows import Trial
from choicebench.learners.metrics import LOG_LOSS, Metric, Prediction

FALSE_ALARMS = 0.05  # one-sided, for a single rival
BLOWN_UP = 3  # times the log-loss of guessing


def by_score(trials: Sequence[Trial], metric: Metric, tasks: ChoiceData) -> list[Trial]:
    """Fully fitted trials, best first. Log-loss breaks ties, and a fit whose logits have blown up comes last."""
    guessing = np.log(tasks.sizes).mean() if tasks.setting == "singleton" else math.log(2)

    def order(trial: Trial) -> tuple[bool, float, float]:
        assert trial.validation_score is not None and trial.validation_log_loss is not None
        blown_up = not trial.validation_log_loss <= BLOWN_UP * guessing
        return blown_up, -metric.merit(trial.validation_score), trial.validation_log_loss

    return sorted(trials, key=order)


@dataclass(frozen=True)
class Gain:
    """By how much one trial is ahead of another, on the same tasks."""

    mean: float
    deviations: np.ndarray  # (units,) each independent unit's part in the mean's error

    @classmethod
    def of(cls, metric: Metric, rival: Prediction, defaults: Prediction, units: np.ndarray) -> Gain:
        """The rival's gain over the defaults."""
        gains = metric.merit(1) * (metric.per_task(rival) - metric.per_task(defaults))
        defined = np.isfinite(gains)
        weights = np.where(defined, rival.data.task_weights, 0)
        weights, gains = weights / (weights.sum() or 1), np.where(defined, gains, 0)
        mean = float(weights @ gains)
        return cls(mean, np.bincount(units, weights * (gains - mean)))

    @property
    def error(self) -> float:
        """The mean's standard error."""
        count = len(self.deviations)
        return math.sqrt(self.deviations @ self.deviations * count / max(count - 1, 1))

    def exceeds(self, errors: float) -> bool:
        """Whether the mean lies so many standard errors above 0."""
        return self.mean > errors * self.error

    def joined_with(self, other: Gain) -> Gain:
        """The sum of two gains, each in its own standard errors."""
        own, theirs = 1 / (self.error or math.inf), 1 / (other.error or math.inf)
        return Gain(own * self.mean + theirs * other.mean, own * self.deviations + theirs * other.deviations)


def is_evidence(
    metric: Metric, rival: Prediction, defaults: Prediction, units: np.ndarray, rivals: int
) -> bool:
    """Whether a rival beats the defaults by a paired test: in the metric, or in the metric and log-loss together.

    A coarse metric such as accuracy hides most of what the tasks say, so log-loss may add its evidence. Trials
    resemble each other, so the level is divided by the root of their number and not by the number.
    """
    if units.max() < 1:
        return False
    needed = stdtrit(units.max(), 1 - FALSE_ALARMS / math.sqrt(rivals))
    gain = Gain.of(metric, rival, defaults, units)
    if gain.exceeds(needed):
        return True
    return gain.mean > 0 and gain.joined_with(Gain.of(LOG_LOSS, rival, defaults, units)).exceeds(needed)
