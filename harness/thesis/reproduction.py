"""The section that sets our results beside the thesis's."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from choicebench.harness.report.analysis.ranking import mean_ranks
from choicebench.harness.report.analysis.scores import DIGITS, NOISE_DIGITS, PAIR, metric_name
from choicebench.harness.report.analysis.selection import Selection
from choicebench.harness.report.analysis.suites import complete_part
from choicebench.harness.report.page.parts import Part, Section, Table
from choicebench.harness.report.page.words import count, listing
from choicebench.harness.thesis.comparison import MAIN_METRIC, MARGIN, VERDICTS, compare, main_rows

TITLE = "Beside the thesis"
NOTES = [
    "Published: Pfannschmidt (2024), Representation and Learning of Context-Dependent Choice Functions. "
    "Its spread is a standard error in Table 6.4 and a standard deviation elsewhere, as ours always is.",
    f"A mean matches within {MARGIN}. As in the thesis, thresholds here maximise F1.",
]
SHOWN = ["mean", "std", "published", "published_spread", "difference", "verdict", "remarks"]


@dataclass(frozen=True)
class Order:
    """Whether our results on a dataset keep the published order of the learners."""

    dataset: str
    published_best: str
    our_best: str
    pairs: int  # of learners that the thesis sets clearly apart
    holds: bool
    reversed_in_ours: str


@dataclass(frozen=True)
class MeanRanks:
    """A learner's mean rank within one of the thesis's tables."""

    table: str
    learner: str
    datasets: int
    published_rank: float
    our_rank: float


def reproduction_section(selection: Selection) -> Section:
    """Each result beside its published figure, and whether the published rankings hold."""
    if (cells := compare(selection)).empty:
        return Section(TITLE, [])
    is_main = main_rows(cells)
    parts: list[Part] = []
    findings = []
    for table, part in cells[is_main].groupby("table"):
        title = f"Table {table} ({metric_name(MAIN_METRIC[str(table)])})"
        parts.append(Table.of(f"published-{table}", title, _shown(part, PAIR), NOTES, labels=2))
        verdicts = part["verdict"].value_counts()
        tally = listing(f"{name}: {verdicts[name]}" for name in VERDICTS if name in verdicts)
        findings.append(f"{title}, {count(len(part), 'result')}. Verdicts: {tally}.")

    comparable = cells[is_main & (cells["verdict"] != "not comparable")]
    if len(orders := pd.DataFrame(list(_orders(comparable)))):
        note = f"It holds if we reverse no two learners that the thesis sets more than {MARGIN} apart."
        parts.append(Table.of("published-order", "Does the published ranking hold?", orders, [note]))
        findings.append(
            f"The published ranking holds on {orders['holds'].sum()} of {count(len(orders), 'dataset')}."
        )
    if len(ranks := pd.DataFrame(list(_mean_ranks(comparable)))):
        note = "Both ranks are over the same learners and datasets: those whose results are all comparable."
        parts.append(Table.of("published-ranks", "Mean ranks, published and ours", ranks, [note], labels=2))
    if len(others := cells[~is_main]):
        shown = _shown(others.assign(metric=others["metric"].map(metric_name)), [*PAIR, "metric"])
        parts.append(Table.of("published-others", "Other metrics, and variants", shown, NOTES, labels=3))
    return Section(TITLE, parts, findings)


def _shown(cells: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return cells[keys + SHOWN].rename(columns={"mean": "ours", "std": "our_spread"})


def _orders(cells: pd.DataFrame) -> Iterator[Order]:
    for dataset, part in cells.groupby("dataset", sort=False):
        theirs, ours = (part.set_index("learner")[column] for column in ("published", "mean"))
        ours = ours.round(DIGITS)  # means that print alike are tied
        if pairs := _separated_pairs(theirs):
            reversals = [f"{worse} > {better}" for better, worse in pairs if ours[worse] > ours[better]]
            yield Order(
                dataset=str(dataset),
                published_best=str(theirs.idxmax()),
                our_best=str(ours.idxmax()),
                pairs=len(pairs),
                holds=not reversals,
                reversed_in_ours=listing(reversals),
            )


def _separated_pairs(scores: pd.Series) -> list[tuple[str, str]]:
    """(better, worse) for every two learners whose scores differ by more than the margin."""
    best_first = scores.sort_values(ascending=False, kind="stable").index
    return [
        (better, worse)
        for better, worse in combinations(best_first, 2)
        if round(scores[better] - scores[worse], NOISE_DIGITS) > MARGIN
    ]


def _mean_ranks(cells: pd.DataFrame) -> Iterator[MeanRanks]:
    for table, part in cells.groupby("table"):
        ours = complete_part(part.pivot(index="dataset", columns="learner", values="mean"))
        theirs = part.pivot(index="dataset", columns="learner", values="published").reindex_like(ours)
        if min(ours.shape) > 1:
            published, own = mean_ranks(theirs), mean_ranks(ours)
            for learner in published.sort_values(kind="stable").index:
                yield MeanRanks(str(table), learner, len(ours), published[learner], own[learner])
