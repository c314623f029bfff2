"""The section that sets our results beside the thesis's."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from choicebench.harness.report.parts import Part, Section, Table, count, listing
from choicebench.harness.report.scores import DIGITS, PAIR, in_order, metric_name
from choicebench.harness.report.stats import complete_part, separated_pairs
from choicebench.harness.report.thesis import MAIN_METRIC, MARGIN, VERDICTS, compare, representatives
from choicebench.harness.results import Results

TITLE = "Beside the thesis"
NOTES = [
    "Published: Pfannschmidt (2024), Representation and Learning of Context-Dependent Choice Functions. "
    "Its spread is a standard error in Table 6.4 and a standard deviation elsewhere, as ours always is.",
    f"A mean matches within {MARGIN}. As in the thesis, thresholds here maximise F1.",
]
SHOWN = ["mean", "std", "published", "published_spread", "difference", "verdict", "remarks"]


def reproduction_section(results: Results) -> Section:
    if (cells := compare(results)).empty:
        return Section(TITLE, [])
    cells = in_order(cells, results)
    is_main = cells["metric"] == cells["table"].map(MAIN_METRIC)
    for kind in PAIR:  # so that an ablation does not count a published figure twice
        is_main &= cells[kind].isin(representatives(cells, kind))
    parts: list[Part] = []
    findings = []
    for table, part in cells[is_main].groupby("table"):
        title = f"Table {table} ({metric_name(MAIN_METRIC[str(table)])})"
        parts.append(Table.of(f"published-{table}", title, _shown(part, PAIR), NOTES, labels=2))
        verdicts = part["verdict"].value_counts()
        tally = listing(f"{name}: {verdicts[name]}" for name in VERDICTS if name in verdicts)
        findings.append(f"{title}, {count(len(part), 'result')}. Verdicts: {tally}.")

    comparable = cells[is_main & (cells["verdict"] != "not comparable")]
    if len(orders := pd.DataFrame(_orders(comparable))):
        note = f"It holds if we reverse no two learners that the thesis sets more than {MARGIN} apart."
        parts.append(Table.of("published-order", "Does the published ranking hold?", orders, [note]))
        findings.append(
            f"The published ranking holds on {orders['holds'].sum()} of {count(len(orders), 'dataset')}."
        )
    if len(ranks := pd.DataFrame(_mean_ranks(comparable))):
        note = "Both ranks are over the same learners and datasets: those whose results are all comparable."
        parts.append(Table.of("published-ranks", "Mean ranks, published and ours", ranks, [note], labels=2))
    if len(others := cells[~is_main]):
        shown = _shown(others.assign(metric=others["metric"].map(metric_name)), [*PAIR, "metric"])
        parts.append(Table.of("published-others", "Other metrics, and variants", shown, NOTES, labels=3))
    return Section(TITLE, parts, findings)


def _shown(cells: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return cells[keys + SHOWN].rename(columns={"mean": "ours", "std": "our_spread"})


def _orders(cells: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for dataset, part in cells.groupby("dataset", sort=False):
        theirs, ours = (part.set_index("learner")[column] for column in ("published", "mean"))
        ours = ours.round(DIGITS)  # means that print alike are tied
        if pairs := separated_pairs(theirs, MARGIN):
            reversals = [f"{worse} > {better}" for better, worse in pairs if ours[worse] > ours[better]]
            yield {
                "dataset": dataset,
                "published_best": theirs.idxmax(),
                "our_best": ours.idxmax(),
                "pairs": len(pairs),
                "holds": not reversals,
                "reversed_in_ours": listing(reversals),
            }


def _mean_ranks(cells: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for table, part in cells.groupby("table"):
        ours = complete_part(part.pivot(index="dataset", columns="learner", values="mean"))
        theirs = part.pivot(index="dataset", columns="learner", values="published").reindex_like(ours)
        if min(ours.shape) > 1:
            published, own = (means.rank(axis=1, ascending=False).mean() for means in (theirs, ours))
            for learner in published.sort_values(kind="stable").index:
                ranks = {"published_rank": published[learner], "our_rank": own[learner]}
                yield {"table": table, "learner": learner, "datasets": len(ours), **ranks}
