"""The comparisons that configs ask for under `compare`, made as the thesis makes its ablations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from choicebench.harness.report.analysis.paired import Duel, duels
from choicebench.harness.report.analysis.scores import metric_name, metric_title
from choicebench.harness.report.analysis.selection import Selection
from choicebench.harness.report.analysis.stats import ALPHA, WILCOXON_DATASETS, wilcoxon
from choicebench.harness.report.page.parts import Chart, Part, Section, Table
from choicebench.harness.report.page.words import count, listing, p_value
from choicebench.harness.results import Results
from choicebench.harness.thesis.figures import violins

NOTE = (
    "Each dataset counts once, with its mean over the folds on which both learners were run. The gain is the "
    "first learner's over the second; the p-value is of the two-sided Wilcoxon signed-rank test, unadjusted."
)
Pair = tuple[str, str]


@dataclass(frozen=True)
class Ablation:
    """Two learners over the datasets of one metric."""

    first: str
    second: str
    datasets: int
    first_median: float
    second_median: float
    mean_gain: float
    wins: int
    losses: int
    p_value: float

    @classmethod
    def of(cls, done: Sequence[Duel]) -> Ablation:
        """From the pair's duel on each dataset."""
        gains = np.array([duel.gain for duel in done])
        return cls(
            first=done[0].learner,
            second=done[0].rival,
            datasets=len(done),
            first_median=float(np.median([duel.score for duel in done])),
            second_median=float(np.median([duel.rival_score for duel in done])),
            mean_gain=gains.mean(),
            wins=int((gains > 0).sum()),
            losses=int((gains < 0).sum()),
            p_value=wilcoxon(gains) if len(done) >= WILCOXON_DATASETS else np.nan,
        )

    @property
    def test(self) -> str:
        """The number of datasets and the p-value, in words."""
        test = "too few to test" if np.isnan(self.p_value) else f"p = {p_value(self.p_value)}"
        return f"{count(self.datasets, 'dataset')}, {test}"


def ablations_section(selection: Selection) -> Section:
    """A table and violins for each title and metric. The two learners may come from different folders."""
    parts: list[Part] = []
    findings = []
    reduced = {dataset for suite in selection.suites for dataset in suite.reduced}
    for title, pairs in _wanted(selection.results).items():
        by_metric: dict[str, dict[Pair, list[Duel]]] = {}
        notes = []
        for first, second in pairs:
            met = [duel for duel in duels(selection, [first], second) if duel.dataset not in reduced]
            done = [duel for duel in met if np.isfinite(duel.gain)]
            if gaps := [duel.dataset for duel in met if np.isnan(duel.gain)]:
                notes.append(
                    f"Left out of {first} against {second} for missing or failed cells: {listing(gaps)}."
                )
            if not done:
                findings.append(
                    f"{title}: {first} and {second} are not both done on any dataset of this report."
                )
            for duel in done:
                by_metric.setdefault(duel.metric, {}).setdefault((first, second), []).append(duel)
        for metric, by_pair in by_metric.items():
            name = f"ablation-{title}" if len(by_metric) == 1 else f"ablation-{title}-{metric}"
            parts += _parts(name, title, list(by_pair.values()), notes)
            findings += [f"{title}: {_conclusion(Ablation.of(done), metric)}" for done in by_pair.values()]
    return Section("Ablations", parts, findings)


def _wanted(results: Results) -> dict[str, list[Pair]]:
    wanted: dict[str, list[Pair]] = {}
    for config in results.configs.values():
        for title, pairs in (config.get("compare") or {}).items():
            known = wanted.get(str(title), [])
            wanted[str(title)] = list(dict.fromkeys([*known, *map(tuple, pairs)]))
    return wanted


def _parts(name: str, title: str, pairs: list[list[Duel]], notes: list[str]) -> Iterator[Part]:
    quantity = metric_title(pairs[0][0].metric, pairs[0][0].lower_is_better)
    rows, drawn = [], []
    for done in pairs:
        rows.append(row := Ablation.of(done))
        scores = [(duel.score, duel.rival_score) for duel in done]
        drawn.append((pd.DataFrame(scores, columns=[row.first, row.second]), row.test))
    yield Table.of(name, f"{title}: {quantity}", pd.DataFrame(rows), [NOTE, *notes], labels=2)
    legend = "A thin line joins a dataset's two means; a thick one marks the median."
    yield Chart(name, title, partial(violins, drawn, quantity), [legend, *notes])


def _conclusion(row: Ablation, metric: str) -> str:
    text = f"the mean gain of {row.first} over {row.second} in {metric_name(metric)} is {row.mean_gain:+z.3f}"
    if not np.isnan(row.p_value):
        text += ", a significant difference" if row.p_value < ALPHA else ", which is not significant"
    return f"{text} ({row.test})."
