"""From scores to choices: the best object, a tuned threshold, or the set with the highest expected F1."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from choicebench.datasets.data import ChoiceData
from choicebench.learners.metrics import COUNT_METRICS, score

Rule = Literal["best", "threshold", "expected-f1"]
LOWEST = float(np.finfo(float).min)  # the threshold that chooses everything


@dataclass(frozen=True)
class Decision:
    """A rule that turns scores into choices."""

    rule: Rule
    threshold: float = 0.0
    slope: float = 1.0  # expected F1 reads sigmoid(slope * score + intercept) as a probability
    intercept: float = 0.0
    may_be_empty: bool = False  # whether expected F1 considers choosing nothing

    def choose(self, data: ChoiceData, scores: np.ndarray) -> np.ndarray:
        """(entries,) booleans."""
        if self.rule == "threshold":
            return scores > self.threshold
        predicted = np.zeros(data.n_entries, dtype=bool)
        for _, entries in data.by_size():
            if self.rule == "best":
                predicted[entries[:, 0] + scores[entries].argmax(axis=1)] = True
            else:
                predicted[entries] = _best_expected_f1(
                    self.slope * scores[entries] + self.intercept, self.may_be_empty
                )
        return predicted


def threshold_target(*wishes: str | None) -> str:
    """What a threshold maximises: the first metric named, or F1 if no decision can change that one."""
    name = next(filter(None, wishes), "f1")
    return name if name in COUNT_METRICS else "f1"


def tune_decision(
    data: ChoiceData,
    scores: np.ndarray,
    metric: str,
    rule: str = "threshold",
    threshold: Decision | None = None,
) -> Decision:
    """The decision that does best on held-out tasks.

    Args:
        metric: One of `COUNT_METRICS`.
        rule: "auto" also tries expected F1, if F1 is the metric.
        threshold: The best threshold for that metric, if it is known already.
    """
    if data.setting == "singleton":
        return Decision("best")
    threshold = threshold or Decision("threshold", best_threshold(data, scores, metric))
    tries_expected_f1 = rule == "expected-f1" or (rule == "auto" and metric == "f1")
    if not tries_expected_f1 or data.labels.all() or not data.labels.any():
        return threshold
    candidates = [_calibrated(data, scores)]
    if rule == "auto":
        candidates.append(threshold)
    return max(candidates, key=lambda decision: score(metric, data, scores, decision.choose(data, scores)))


def best_threshold(data: ChoiceData, scores: np.ndarray, metric: str) -> float:
    """The lowest t, among the scores, for which choosing `score > t` gives the best mean metric.

    Lowering t past an entry changes its task's metric by an amount that is known beforehand, so one running
    sum over the sorted entries scores every threshold.
    """
    order = data.argsort(-scores)
    scores, hit = scores[order], data.labels[order]
    first = np.repeat(data.offsets[:-1], data.sizes)
    hits = np.cumsum(hit)
    hits -= (hits - hit)[first]
    picked = np.arange(1, data.n_entries + 1) - first
    task = np.repeat(data.sum_by_task(hit), data.sizes), np.repeat(data.sizes, data.sizes)
    value = COUNT_METRICS[metric]
    gains = np.nan_to_num(value(hits, picked, *task) - value(hits - hit, picked - 1, *task))
    gains *= np.repeat(data.task_weights / data.task_weights.mean(), data.sizes)

    falling = np.argsort(-scores)
    thresholds = np.append(scores[falling], LOWEST)
    totals = np.append(0, np.cumsum(gains[falling]))  # totals[k]: choose the k highest scores
    totals[1:][thresholds[1:] == thresholds[:-1]] = -np.inf  # no threshold parts equal scores
    return float(thresholds[np.flatnonzero(totals >= totals.max() - 1e-9)[-1]])


def _calibrated(data: ChoiceData, scores: np.ndarray) -> Decision:
    from sklearn.linear_model import LogisticRegression  # a second of start-up that singleton fits can skip

    mean, scale = scores.mean(), scores.std() or 1.0
    # Large weights make the penalty slight. scikit-learn 1.10 renames the parameter for it.
    weights = 100 * data.task_weights.repeat(data.sizes)
    fit = LogisticRegression().fit(((scores - mean) / scale)[:, None], data.labels, weights)
    slope = fit.coef_.item() / scale
    intercept = fit.intercept_.item() - slope * mean
    may_be_empty = bool((data.sum_by_task(data.labels) == 0).any())
    return Decision("expected-f1", slope=float(slope), intercept=float(intercept), may_be_empty=may_be_empty)


def _best_expected_f1(logits: np.ndarray, may_be_empty: bool) -> np.ndarray:
    """Per task the top k that maximise 2 E[hits] / (k + E[chosen]), which approximates expected F1."""
    falling = -np.sort(-logits, axis=1)
    hits = np.cumsum(np.exp(-np.logaddexp(0, -falling)), axis=1)
    expected = 2 * hits / (np.arange(1, logits.shape[1] + 1) + hits[:, -1:])
    chosen = logits >= np.take_along_axis(falling, expected.argmax(axis=1, keepdims=True), axis=1)
    if may_be_empty:  # choosing nothing scores 1 if nothing is chosen, and else 0
        nothing = np.exp(-np.logaddexp(0, logits).sum(axis=1))
        chosen[nothing > expected.max(axis=1)] = False
    return chosen
