"""The thesis's published results, and ours beside them."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from choicebench.harness.report.analysis.scores import (
    NOISE_DIGITS,
    PAIR,
    Score,
    fold_scores,
    metric_name,
    rows_of,
    summarise,
)
from choicebench.harness.report.analysis.selection import Selection
from choicebench.harness.report.page.words import count

FOLDER = Path(__file__).parent / "published"
PROTOCOL = yaml.safe_load((FOLDER / "protocol.yaml").read_text(encoding="utf-8"))
MAIN_METRIC = {"6.4": "a_mean", "A.7": "f1", "A.8": "accuracy", "A.9": "accuracy"}
KINDS = ["setting", "dataset_kind", "learner_kind"]
MARGIN = 0.02
FOLDS = 5
VERDICTS = ("matches", "above", "below", "not comparable")


@dataclass(frozen=True)
class Counterpart(Score):
    """One of our results, with the thesis's figure for it and the way in which ours came about."""

    table: str
    published: float
    dataset_kind: str
    dataset_options: str  # JSON
    shared_search: bool
    used_threshold: str  # the metric that the fit tuned its threshold for; F1 if it has none
    has_f1_threshold: bool  # whether `mean` is under that threshold
    target: str  # the metric of the search

    @property
    def difference(self) -> float:
        """Ours less the thesis's."""
        return round(self.mean - self.published, NOISE_DIGITS)

    @property
    def verdict(self) -> str:
        """One of `VERDICTS`."""
        if self.obstacles():
            return "not comparable"
        if abs(self.difference) <= MARGIN:
            return "matches"
        return "above" if self.difference > 0 else "below"

    def obstacles(self) -> list[str]:
        """Why the two figures cannot be compared."""
        found = [f"not the published data ({self.sample})"] if self.sample else []
        options = json.loads(self.dataset_options)
        harmless = {*PROTOCOL["options"].get(self.dataset_kind, {}), *PROTOCOL["labelled"]}
        found += [f"option {name}={options[name]} is set" for name in sorted(options.keys() - harmless)]
        if not self.complete:
            found.append(f"{self.folds} of {count(self.planned, 'fold')} done")
        elif not self.has_f1_threshold and self.metric != "auc":
            found.append(f"{metric_name(self.used_threshold)} threshold, and none for F1 is stored")
        return found

    def departures(self) -> list[str]:
        """Lesser differences from the thesis's protocol."""
        options, wanted = json.loads(self.dataset_options), PROTOCOL["options"].get(self.dataset_kind, {})
        found = [
            f"the thesis has {name}={value}" for name, value in wanted.items() if options.get(name) != value
        ]
        if self.complete and self.folds < FOLDS:
            found.append(f"{count(self.folds, 'fold')} only")
        if self.used_threshold != "f1" and self.has_f1_threshold:
            found.append(f"fitted with the {metric_name(self.used_threshold)} threshold, scored with F1's")
        if self.target != MAIN_METRIC[self.table]:
            found.append(f"tuned for {metric_name(self.target)}")
        if self.shared_search:
            found.append("one search for all folds")
        return found


def published() -> pd.DataFrame:
    """Tables 6.4 and A.7 to A.9, under our names."""
    files = ("table_6_4.csv", "table_a_7.csv", "table_a_8_a_9.csv")
    table = pd.concat([pd.read_csv(FOLDER / name, dtype={"source_table": str}) for name in files])
    table["learner_kind"] = table["learner"].map(PROTOCOL["learners"])
    table["dataset_kind"] = [
        PROTOCOL["datasets"][setting].get(name, name.lower())
        for setting, name in table[["setting", "dataset"]].values
    ]
    columns = {"source_table": "table", "mean": "published", "std": "published_spread"}
    return table.drop(columns=PAIR).rename(columns=columns).reset_index(drop=True)


def compare(selection: Selection) -> pd.DataFrame:
    """A row for each of our results that the thesis has too, under its F1 threshold, with a verdict."""
    facts = selection.results.cells.groupby(PAIR, as_index=False).agg(
        **{name: (name, "first") for name in (*KINDS, "dataset_options", "shared_search")},
        used_threshold=("threshold_metric", "first"),
        target=("metric", "first"),
    )
    frames = []
    for metric, theirs in facts.fillna({"used_threshold": "f1"}).merge(published()).groupby("metric"):
        scores = fold_scores(selection.results, str(metric), tuned_for="f1").merge(theirs[PAIR])
        scores["has_f1_threshold"] = scores["threshold_metric"].fillna("f1") == "f1"
        under_f1 = scores.groupby(PAIR, as_index=False)["has_f1_threshold"].all()
        frames.append(summarise(scores).merge(theirs).merge(under_f1))
    if not frames:
        return pd.DataFrame()
    compared = selection.in_order(pd.concat(frames))
    rows = rows_of(compared, Counterpart)
    return compared.assign(
        difference=[row.difference for row in rows],
        verdict=[row.verdict for row in rows],
        remarks=["; ".join(row.obstacles() + row.departures()) for row in rows],
    )


def main_rows(compared: pd.DataFrame) -> pd.Series:
    """Which rows of `compare` stand for a published result: those in its table's metric, and no variants."""
    is_main = compared["metric"] == compared["table"].map(MAIN_METRIC)
    for kind in PAIR:
        is_main &= compared[kind].isin(representatives(compared, kind))
    return is_main


def representatives(frame: pd.DataFrame, kind: str) -> list[str]:
    """Of several variants of a dataset or learner, only the one with the built-in name stands for it."""
    pairs = frame[[kind, f"{kind}_kind"]].drop_duplicates()
    alone = ~pairs.duplicated(f"{kind}_kind", keep=False)
    return pairs.loc[alone | (pairs[kind] == pairs[f"{kind}_kind"]), kind].tolist()
