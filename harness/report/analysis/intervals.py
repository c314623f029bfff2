"""Intervals for the difference between two learners, on plain arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import fdtri, stdtrit

from choicebench.harness.report.analysis.stats import ALPHA

MIN_BLOCKS = 5  # with fewer, equal differences by chance would give an interval of no width
POOLING_LEVEL = 0.1  # of the test for whether folds differ by more than their test tasks explain


class Interval(NamedTuple):
    """An estimate with the half-width of its 95 % interval, which is NaN where there is none."""

    estimate: float
    margin: float

    @property
    def low(self) -> float:
        """The lower end."""
        return self.estimate - self.margin

    @property
    def high(self) -> float:
        """The upper end."""
        return self.estimate + self.margin


def paired_difference(totals: np.ndarray, weights: np.ndarray) -> Interval:
    """The first learner's mean over folds less the second's.

    Both arrays are (2 learners, folds, blocks): the weighted sum of the scores of a block's test tasks, and the
    sum of their weights. Blocks are independent of each other, but one block need not be from fold to fold.
    """
    fold_weights = weights.sum(axis=2, keepdims=True)
    totals, weights = totals / fold_weights, weights / fold_weights  # folds count alike, as in every table
    by_fold = (totals[0] - totals[1]).sum(axis=1)
    testing, blocks = _jackknife(totals.sum(axis=1), weights.sum(axis=1))
    if blocks < MIN_BLOCKS:
        return Interval(float(by_fold.mean()), np.nan)
    # Unequal blocks are worth fewer equal ones: Kish's number. Simulated, with 10 weighted groups, the interval
    # covers 91 % without it, 94 % with it, 96 % with one less, and 95 % with a half less.
    shares = weights.sum(axis=(0, 1)) / weights.sum()
    variance, freedom = testing, min(blocks - 1, 1 / np.sum(shares**2) - 0.5)
    if training := _training_variance(by_fold, totals, weights):
        variance = testing + training
        freedom = variance**2 / (testing**2 / freedom + training**2 / (len(by_fold) - 1))  # Satterthwaite's
    return Interval(float(by_fold.mean()), _margin(variance, freedom))


def mean_over_datasets(gains: Sequence[Interval]) -> Interval:
    """The t interval of the mean, but never less than the datasets' own intervals imply."""
    estimates, margins = np.transpose(gains)
    margin = np.sqrt(np.sum(margins**2)) / len(gains)
    if len(gains) > 1:
        margin = np.fmax(margin, _margin(estimates.var(ddof=1) / len(gains), len(gains) - 1))
    return Interval(float(estimates.mean()), float(margin))


def _jackknife(totals: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """From (2, blocks): the variance of the difference of two weighted means, and the number of blocks.

    The jackknife stays honest when a few blocks hold most of the weight, where the sandwich is too narrow.
    """
    used = weights > 0
    blocks = int(used.sum(axis=1).min())
    if blocks < 2:
        return np.nan, blocks
    totals, weights = totals[:, used.any(axis=0)], weights[:, used.any(axis=0)]
    without = (totals.sum(axis=1, keepdims=True) - totals) / (weights.sum(axis=1, keepdims=True) - weights)
    return (without.shape[1] - 1) * (without[0] - without[1]).var(), blocks


def _training_variance(by_fold: np.ndarray, totals: np.ndarray, weights: np.ndarray) -> float:
    """What the luck of training adds: the spread between folds, beyond that which their test tasks explain.

    Without it, a learner would beat itself under another seed on any large test part.
    """
    folds = len(by_fold)
    if folds < 2:
        return 0.0
    variances, blocks = np.transpose([_jackknife(totals[:, at], weights[:, at]) for at in range(folds)])
    if (blocks < 2).any():  # the blocks are then all but the folds themselves, and carry their luck
        return 0.0
    between, within = by_fold.var(ddof=1), variances.mean()
    if between <= within * fdtri(folds - 1, (blocks - 1).sum(), 1 - POOLING_LEVEL):
        return 0.0
    return (between - within) / folds


def _margin(variance: float, freedom: float) -> float:
    return float(stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance))
