"""The best of the thesis's learners and of the others, picked without a look at test scores."""

import pandas as pd

from choicebench.harness.report.analysis.scores import PAIR, fold_scores, metric_name
from choicebench.harness.report.analysis.selection import Selection
from choicebench.harness.report.page.parts import Section, Table
from choicebench.harness.report.page.words import ABSENT, plain
from choicebench.harness.thesis.comparison import MAIN_METRIC, compare, published

TITLE = "The best, by validation"
FAMILIES = ("the thesis's learners", "other learners")
NOTES = [
    "In each fold, the learner with the best validation score is picked, and the figure is the mean of the picks' "
    "test scores. A learner without a search has no validation score, and is never picked.",
    "The best published score is the thesis's highest test score, with thresholds tuned for F1; ours have the run's "
    "own. It is left out where the data is not the same.",
]


def picks_section(selection: Selection) -> Section:
    """For each of the thesis's datasets on which both its learners and others were searched."""
    compared = compare(selection)
    if compared.empty:
        return Section(TITLE, [])
    compared = compared[compared["metric"] == compared["table"].map(MAIN_METRIC)]
    picks = _picks(selection).merge(compared[["dataset", "metric"]].drop_duplicates())
    picks = picks[picks.groupby("dataset")["family"].transform("nunique") == len(FAMILIES)]
    if picks.empty:
        return Section(TITLE, [])

    comparable = compared.loc[compared["verdict"] != "not comparable", ["dataset", "dataset_kind", "metric"]]
    best_published = comparable.merge(published()).groupby("dataset")["published"].max()
    rows = []
    for (dataset, metric), own in picks.groupby(["dataset", "metric"], sort=False):
        best = plain(best_published[str(dataset)]) if dataset in best_published else ABSENT
        entries = [_entry(own[own["family"] == family]) for family in FAMILIES]
        rows.append([str(dataset), metric_name(str(metric)), best, *entries])
    header = ["dataset", "metric", "best published", *FAMILIES]
    return Section(TITLE, [Table("best-by-validation", TITLE, header, rows, picks, NOTES, labels=2)])


def _picks(selection: Selection) -> pd.DataFrame:
    """A row for each dataset, family and fold. All of the thesis's metrics are better when larger."""
    cells = selection.results.cells[["cell_id", "learner_kind", "validation_score"]]
    scores = fold_scores(selection.results).merge(cells)
    scores = scores[scores.groupby(PAIR)["value"].transform("count") == _folds(scores)]
    scores = scores.dropna(subset="validation_score")
    is_the_thesis_s = scores["learner_kind"].isin(published()["learner_kind"])
    scores = scores.assign(family=is_the_thesis_s.map({True: FAMILIES[0], False: FAMILIES[1]}))
    best = scores.groupby(["dataset", "family", "fold"], sort=False)["validation_score"].idxmax()
    return scores.loc[best, ["dataset", "metric", "family", "fold", "learner", "validation_score", "value"]]


def _folds(scores: pd.DataFrame) -> pd.Series:
    return scores.groupby("dataset")["fold"].transform("nunique")


def _entry(picks: pd.DataFrame) -> str:
    """As in "0.534: feta-net (3), sda (2)"."""
    counts = picks["learner"].value_counts()
    names = list(counts.index) if len(counts) == 1 else [f"{name} ({n})" for name, n in counts.items()]
    return f"{plain(picks['value'].mean())}: {', '.join(names)}"
