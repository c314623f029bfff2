"""Metrics. Each is computed per task, is NaN where undefined, and is averaged over the other tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from choicebench.datasets.data import ChoiceData, Setting
from choicebench.datasets.errors import InputError, unknown

BOTH_SETTINGS: tuple[Setting, ...] = ("singleton", "subset")


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a model says of some tasks. Each array has one value per entry."""

    data: ChoiceData
    scores: np.ndarray  # the learner's own
    chosen: np.ndarray  # true for the objects predicted to be chosen
    logits: np.ndarray  # the scores, calibrated unless they are logits already

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Of being chosen. For singleton data they sum to 1 within each task."""
        if self.data.setting == "singleton":
            return np.exp(log_softmax(self.data, self.logits))
        return np.exp(-np.logaddexp(0, -self.logits))


PerTask = Callable[[ChoiceData, Prediction], np.ndarray]


@dataclass(frozen=True)
class Metric:
    """A value for each task, the settings in which it has a meaning, and its direction."""

    name: str
    function: PerTask
    settings: tuple[Setting, ...] = BOTH_SETTINGS
    lower_is_better: bool = False

    def per_task(self, prediction: Prediction) -> np.ndarray:
        """(tasks,) the value of each of the prediction's tasks; NaN where it is undefined."""
        values = np.asarray(self.function(prediction.data, prediction), dtype=np.float64)
        if values.shape != (len(prediction.data),):
            raise ValueError(
                f"The metric {self.name} must give one value per task: shape ({len(prediction.data)},), "
                f"not {values.shape}. `data.sum_by_task` sums the entries of each."
            )
        return values

    def value(self, prediction: Prediction) -> float:
        """The weighted mean over the tasks where the metric is defined."""
        return average(self.per_task(prediction), prediction.data.weights)

    def merit(self, value: float) -> float:
        """A value with the sign that makes larger better."""
        return -value if self.lower_is_better else value


def metric(
    *, lower_is_better: bool, settings: tuple[Setting, ...] = BOTH_SETTINGS
) -> Callable[[PerTask], Metric]:
    """A decorator that makes a metric of `function(data, prediction)`, which returns one value per task.

    Args:
        lower_is_better: The direction, for the search, early stopping, ranks and tests.
        settings: Where the metric has a meaning.
    """
    if not settings or not set(settings) <= set(BOTH_SETTINGS):
        raise InputError(f'`settings` must be a tuple of "singleton" and "subset", not {settings!r}.')
    return lambda function: Metric(function.__name__, function, tuple(settings), lower_is_better)


def average(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The mean over the tasks where a metric is defined; NaN, never 0, if there is none."""
    defined = ~np.isnan(values)
    if not defined.any():
        return float("nan")
    return float(np.average(values[defined], weights=None if weights is None else weights[defined]))


def log_softmax(data: ChoiceData, scores: np.ndarray) -> np.ndarray:
    """(entries,) log-probabilities within each task."""
    shifted = scores - np.repeat(np.maximum.reduceat(scores, data.offsets[:-1]), data.sizes)
    return shifted - np.repeat(np.log(data.sum_by_task(np.exp(shifted))), data.sizes)


# hits, predicted, chosen, size -> value
CountMetric = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def _f1(hits: np.ndarray, predicted: np.ndarray, chosen: np.ndarray, size: np.ndarray) -> np.ndarray:
    return np.where(predicted + chosen > 0, 2 * hits / np.maximum(predicted + chosen, 1), 1.0)


def _exact(hits: np.ndarray, predicted: np.ndarray, chosen: np.ndarray, size: np.ndarray) -> np.ndarray:
    return ((hits == chosen) & (hits == predicted)).astype(float)


def _informedness(
    hits: np.ndarray, predicted: np.ndarray, chosen: np.ndarray, size: np.ndarray
) -> np.ndarray:
    return _ratio(hits, chosen) - _ratio(predicted - hits, size - chosen)


def _a_mean(hits: np.ndarray, predicted: np.ndarray, chosen: np.ndarray, size: np.ndarray) -> np.ndarray:
    return (_informedness(hits, predicted, chosen, size) + 1) / 2


COUNT_METRICS: dict[str, CountMetric] = {
    "f1": _f1,
    "a_mean": _a_mean,
    "informedness": _informedness,
    "subset_01_accuracy": _exact,
}


def _from_counts(value: CountMetric, data: ChoiceData, prediction: Prediction) -> np.ndarray:
    hits = data.sum_by_task(prediction.chosen & data.labels)
    return value(hits, data.sum_by_task(prediction.chosen), data.sum_by_task(data.labels), data.sizes)


def _accuracy(data: ChoiceData, prediction: Prediction) -> np.ndarray:
    return prediction.chosen[data.labels]


def _normalised_accuracy(data: ChoiceData, prediction: Prediction) -> np.ndarray:
    return _ratio(_accuracy(data, prediction) * data.sizes - 1, data.sizes - 1)


def _top(count: int, data: ChoiceData, prediction: Prediction) -> np.ndarray:
    return _rank_of_choice(data, prediction.scores) < count


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)


def _rank_of_choice(data: ChoiceData, scores: np.ndarray) -> np.ndarray:
    """How many objects come before the chosen one. Ties go to the lower index."""
    choice = np.repeat(np.flatnonzero(data.labels), data.sizes)
    ties_before = (scores == scores[choice]) & (np.arange(data.n_entries) < choice)
    return data.sum_by_task((scores > scores[choice]) | ties_before)


def _auc(data: ChoiceData, prediction: Prediction) -> np.ndarray:
    """The Mann-Whitney statistic. As in the thesis, it needs two chosen and two other objects."""
    scores = prediction.scores
    order = data.argsort(scores)
    new_value = np.diff(scores[order], prepend=np.nan) != 0
    new_value[data.offsets[:-1]] = True
    starts = np.flatnonzero(new_value)
    ties = np.diff(starts, append=data.n_entries)
    ranks = np.repeat(starts + (ties - 1) / 2, ties) - np.repeat(data.offsets[:-1], data.sizes)
    chosen = data.sum_by_task(data.labels)
    others = data.sizes - chosen
    wins = data.sum_by_task(ranks * data.labels[order]) - chosen * (chosen - 1) / 2
    return _ratio(wins, chosen * others * (np.minimum(chosen, others) > 1))


def _log_loss(data: ChoiceData, prediction: Prediction) -> np.ndarray:
    logits = prediction.logits
    if data.setting == "singleton":
        return -log_softmax(data, logits)[data.labels]
    return data.sum_by_task(np.logaddexp(0, np.where(data.labels, -logits, logits))) / data.sizes


LOG_LOSS = Metric("log_loss", _log_loss, lower_is_better=True)
METRICS = {
    built_in.name: built_in
    for built_in in (
        Metric("accuracy", _accuracy, ("singleton",)),
        Metric("top_3_accuracy", partial(_top, 3), ("singleton",)),
        Metric("top_5_accuracy", partial(_top, 5), ("singleton",)),
        Metric("normalised_accuracy", _normalised_accuracy, ("singleton",)),
        *(Metric(name, partial(_from_counts, value), ("subset",)) for name, value in COUNT_METRICS.items()),
        Metric("auc", _auc, ("subset",)),
        LOG_LOSS,
    )
}


def built_in_metrics(setting: Setting) -> dict[str, Metric]:
    """By name, those that have a meaning in a setting."""
    return {name: candidate for name, candidate in METRICS.items() if setting in candidate.settings}


def metric_for(wanted: str | Metric | None, setting: Setting) -> Metric:
    """The metric of a name, checked against the setting. None gives log-loss, or F1 for subsets."""
    if isinstance(wanted, Metric):
        if setting not in wanted.settings:
            raise InputError(f"The metric {wanted.name} is for {wanted.settings[0]} data, not {setting}.")
        return wanted
    known = built_in_metrics(setting)
    name = wanted or ("log_loss" if setting == "singleton" else "f1")
    if name not in known:
        raise unknown(f"{setting} metric", name, known)
    return known[name]


def score(name: str, data: ChoiceData, scores: np.ndarray, chosen: np.ndarray | None = None) -> float:
    """A built-in metric's mean for bare scores, which also count as logits. By default the best one is `chosen`."""
    if chosen is None:
        chosen = np.zeros(data.n_entries, dtype=bool)
        best = data.argsort(-scores)[data.offsets[:-1]]
        chosen[best] = True
    return METRICS[name].value(Prediction(data, scores, chosen, scores))
