"""From one score per fold to one per dataset and learner, keeping count of what is missing."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from choicebench.harness.results import Results

PAIR = ["dataset", "learner"]
DIGITS = 3
NOISE_DIGITS = 10  # beyond these, two means differ only by the order in which they were summed
METRIC_NAMES = {
    "a_mean": "A-mean",
    "f1": "F1",
    "accuracy": "Accuracy",
    "log_loss": "Log-loss",
    "informedness": "Informedness",
    "subset_01_accuracy": "Subset 0/1 accuracy",
    "auc": "AUC",
    "top_3_accuracy": "Top-3 accuracy",
    "top_5_accuracy": "Top-5 accuracy",
    "normalised_accuracy": "Normalised accuracy",
}


@dataclass(frozen=True)
class Score:
    """A learner's result on a dataset: a row of `summarise`."""

    dataset: str
    learner: str
    setting: str
    metric: str
    lower_is_better: bool
    mean: float
    std: float
    folds: int  # those with a value
    planned: int  # those that any learner has on this dataset
    failed: int
    waiting: int
    measured: bool  # whether a cell stored this metric, if only as NaN
    sample: str
    complete: bool  # whether it has a value on every planned fold
    best: bool


def metric_name(metric: str) -> str:
    """As a reader knows it. A plugin's metric keeps its own name."""
    return METRIC_NAMES.get(metric, metric)


def metric_title(metric: str, lower_is_better: bool) -> str:
    """The name for a heading or an axis, where a reader would take larger for better."""
    return f"{metric_name(metric)} (lower is better)" if lower_is_better else metric_name(metric)


def merit(values: Any, lower_is_better: Any) -> Any:
    """Scores, or their differences, turned so that larger is better. The direction may be one for each."""
    return values * np.where(lower_is_better, -1, 1)


def fold_scores(
    results: Results, metric: str | pd.Series | None = None, tuned_for: str | None = None
) -> pd.DataFrame:
    """Every planned cell with its `value` in `metric`: by default its dataset's own, or one for each cell.

    With `tuned_for`, learners that have a threshold are scored under the one that maximises that metric.
    """
    columns = ["cell_id", *PAIR, "fold", "setting", "status", "sample", "threshold_metric", "metric"]
    cells = results.cells[columns] if metric is None else results.cells[columns].assign(metric=metric)
    stored = results.metrics[["cell_id", "metric", "value", "lower_is_better"]]
    scores = cells.merge(stored, how="left", indicator="measured")
    scores["measured"] = scores["measured"] == "both"
    # A cell that is not done has stored no direction with its metrics.
    lower = (results.cells if metric is None else scores)["lower_is_better"].eq(True).to_numpy(bool)
    scores["lower_is_better"] = pd.Series(lower).groupby(scores["dataset"]).transform("any")
    if tuned_for is not None:
        _use_threshold(scores, results.thresholds, tuned_for)
    scores["value"] = scores["value"].astype(float).where(scores["status"] == "done")
    return scores


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """`fold_scores` by dataset and learner, with the fields of `Score` as columns."""
    flagged = scores.assign(
        failed=scores["status"] == "failed",
        waiting=scores["status"] == "waiting",
        planned=scores.groupby("dataset")["fold"].transform("nunique"),
    )
    summary = flagged.groupby(PAIR, sort=False, as_index=False).agg(
        setting=("setting", "first"),
        metric=("metric", "first"),
        lower_is_better=("lower_is_better", "first"),
        mean=("value", "mean"),
        std=("value", "std"),
        folds=("value", "count"),
        planned=("planned", "first"),
        failed=("failed", "sum"),
        waiting=("waiting", "sum"),
        measured=("measured", "any"),
        sample=("sample", "first"),
    )
    summary["sample"] = summary["sample"].fillna("")
    summary["complete"] = summary["folds"] == summary["planned"]
    printed = summary["mean"].map(lambda mean: round(mean, DIGITS))  # means that print alike share the mark
    merits = merit(printed, summary["lower_is_better"]).where(summary["complete"])
    summary["best"] = merits == merits.groupby(summary["dataset"]).transform("max")
    return summary


def rows_of[Row](frame: pd.DataFrame, kind: type[Row]) -> list[Row]:
    """A frame's rows as the dataclass whose fields are among its columns."""
    columns = [frame[field.name].tolist() for field in fields(kind)]  # type: ignore[arg-type]
    return [kind(*values) for values in zip(*columns, strict=True)]


def wide(summary: pd.DataFrame, learners: list[str]) -> pd.DataFrame:
    """Datasets by learners: the complete and finite means, and NaN for all others."""
    usable = summary[summary["complete"] & np.isfinite(summary["mean"])]
    means = usable.pivot(index="dataset", columns="learner", values="mean")
    return means.reindex(index=summary["dataset"].unique(), columns=among(learners, summary)).astype(float)


def among(learners: list[str], frame: pd.DataFrame) -> list[str]:
    """Those of the learners that the frame has rows of."""
    present = set(frame["learner"].unique())
    return [name for name in learners if name in present]


def _use_threshold(scores: pd.DataFrame, thresholds: pd.DataFrame, tuned_for: str) -> None:
    stored = thresholds.loc[thresholds["tuned_for"] == tuned_for, ["cell_id", "metric", "value"]]
    values = scores[["cell_id", "metric"]].merge(stored, how="left")["value"]
    replaced = values.notna() & scores["threshold_metric"].notna()
    scores.loc[replaced, "value"] = values[replaced]
    scores.loc[replaced, "threshold_metric"] = tuned_for
