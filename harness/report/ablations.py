"""The comparisons that configs ask for under `compare`."""

from functools import partial
from typing import Any

import pandas as pd

from choicebench.harness.report import score_plots
from choicebench.harness.report.parts import Chart, Part, Section, Table, count, listing, p_value
from choicebench.harness.report.scores import fold_scores, metric_name
from choicebench.harness.report.stats import ALPHA, NOISE_DIGITS, wilcoxon
from choicebench.harness.results import Results

MIN_DATASETS = 6  # with fewer, no two-sided p-value falls below 0.05
NOTE = (
    "Each dataset counts once, with its mean over the folds on which both learners were run. The gain is the "
    "first learner's over the second; the p-value is of the two-sided Wilcoxon signed-rank test, unadjusted."
)


def ablations_section(results: Results) -> Section:
    wanted: dict[str, dict[tuple[str, str], None]] = {}
    for config in results.configs.values():
        for title, pairs in (config.get("compare") or {}).items():
            wanted.setdefault(str(title), {}).update(dict.fromkeys(map(tuple, pairs)))
    scores = fold_scores(results)
    parts: list[Part] = []
    findings = []
    for title, pairs in wanted.items():
        rows, drawn, notes = [], [], []
        for pair in pairs:
            means, left_out = paired_means(scores, *pair)
            if left_out:
                notes.append(
                    f"Left out of {' against '.join(pair)} for missing or failed cells: {listing(left_out)}."
                )
            if means.empty:
                findings.append(f"{title}: {' and '.join(pair)} are not both done on any dataset.")
                continue
            rows.append(_compared(means))
            drawn.append((means, _test(rows[-1])))
            findings.append(f"{title}: {_conclusion(rows[-1])}")
        if rows:
            datasets = {dataset for means, _ in drawn for dataset in means.index}
            metrics = scores.loc[scores["dataset"].isin(datasets), "metric"].unique()
            quantity = " or ".join(map(metric_name, metrics))
            data = pd.DataFrame(rows)
            parts.append(
                Table.of(f"ablation-{title}", f"{title} ({quantity})", data, [NOTE, *notes], labels=2)
            )
            notes = ["A thin line joins a dataset's two means; a thick one marks the median.", *notes]
            parts.append(
                Chart(f"ablation-{title}", title, partial(score_plots.violins, drawn, quantity), notes)
            )
    return Section("Ablations", parts, findings)


def paired_means(scores: pd.DataFrame, first: str, second: str) -> tuple[pd.DataFrame, list[str]]:
    """Datasets by the two learners, over their shared folds; and the datasets left out for a gap."""
    sides = [scores.loc[scores["learner"] == name, ["dataset", "fold", "value"]] for name in (first, second)]
    shared = sides[0].merge(sides[1], on=["dataset", "fold"]).drop(columns="fold")
    means = shared.groupby("dataset", sort=False).mean(skipna=False).set_axis([first, second], axis=1)
    whole = means.notna().all(axis=1)
    return means[whole], means.index[~whole].tolist()


def _compared(means: pd.DataFrame) -> dict[str, Any]:
    first, second = means.iloc[:, 0], means.iloc[:, 1]
    gains = (first - second).round(NOISE_DIGITS)
    return {
        "first": first.name,
        "second": second.name,
        "datasets": len(means),
        "first_median": first.median(),
        "second_median": second.median(),
        "mean_gain": gains.mean(),
        "wins": (gains > 0).sum(),
        "losses": (gains < 0).sum(),
        "p_value": wilcoxon(gains) if len(means) >= MIN_DATASETS else float("nan"),
    }


def _test(row: dict[str, Any]) -> str:
    test = f"p = {p_value(row['p_value'])}" if row["datasets"] >= MIN_DATASETS else "too few to test"
    return f"{count(row['datasets'], 'dataset')}, {test}"


def _conclusion(row: dict[str, Any]) -> str:
    gain = f"{row['first']} less {row['second']} is {row['mean_gain']:+z.3f} on average"
    if row["datasets"] >= MIN_DATASETS:
        gain += ", a significant difference" if row["p_value"] < ALPHA else ", which is not significant"
    return f"{gain} ({_test(row)})."
