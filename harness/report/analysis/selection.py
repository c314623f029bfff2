"""The part of the results that a report is about, in the order in which it shows them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from choicebench.datasets.errors import InputError, unknown
from choicebench.datasets.folds import ALL_TASKS
from choicebench.harness.report.analysis.caveats import Caveats, caveats
from choicebench.harness.report.analysis.configs import configured_baselines, listed
from choicebench.harness.report.analysis.scores import PAIR, among, fold_scores, summarise
from choicebench.harness.report.analysis.suites import Suite, suites
from choicebench.harness.results import Results
from choicebench.harness.store.schema import SCHEMAS

Names = str | Sequence[str]  # a list, or one text with commas
SORTED_BY = (*PAIR, "fold", "trial", "objects", "step", "block")


@dataclass(frozen=True)
class Selection:
    """What every section is built from. Its tables are sorted, so nothing depends on the order of storing."""

    results: (
        Results  # without the cells of `choicebench fit`, which have no test part, unless there are no others
    )
    with_final_fits: Results
    datasets: list[str]
    learners: list[str]
    baseline: str | None  # the learner that the others are set against

    @classmethod
    def of(
        cls,
        results: Results,
        against: str | None = None,
        learners: Names | None = None,
        datasets: Names | None = None,
    ) -> Selection:
        """The arguments are those of `write_report`."""
        chosen = {"dataset": _chosen(results, "dataset", datasets)}
        chosen["learner"] = _chosen(results, "learner", learners)
        if against is not None and against not in chosen["learner"]:
            chosen["learner"] = _chosen(results, "learner", [against, *chosen["learner"]])
        selected = _mapped(results, lambda frame: _selected(frame, chosen))
        if selected.cells.empty and not results.cells.empty:
            raise InputError("None of these learners was run on any of these datasets. Select others.")
        present = among(chosen["learner"], selected.cells)
        if against is not None and against not in present:
            raise InputError(
                f"'{against}' was run on none of these datasets. Set the learners against another."
            )
        if against is None:
            against = next((name for name in configured_baselines(results) if name in present), None)
        tested = _mapped(selected, lambda frame: frame[frame["fold"] != ALL_TASKS].reset_index(drop=True))
        shown = selected if tested.cells.empty else tested
        return cls(shown, selected, selected.cells["dataset"].unique().tolist(), present, against)

    @property
    def has_test_parts(self) -> bool:
        """False for the results of `choicebench fit` alone."""
        return bool((self.results.cells["fold"] != ALL_TASKS).all())

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each cell's score in its dataset's own metric: see `fold_scores`."""
        return fold_scores(self.results)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """`scores` by dataset and learner: see `summarise`."""
        return summarise(self.scores)

    @cached_property
    def suites(self) -> list[Suite]:
        """The datasets by setting and metric."""
        return suites(self.summary, self.learners, self.results.cells)

    @cached_property
    def caveats(self) -> Caveats:
        """The warnings and failed trials behind each dataset's and learner's score."""
        return caveats(self.results)

    @cached_property
    def split_schemes(self) -> pd.Series:
        """By dataset, in words. Of merged runs, that with the most folds speaks. Format 1 has none."""
        by_fold = self.results.cells.sort_values("fold", kind="stable")
        return (
            by_fold.groupby("dataset")["split_scheme"].last().reindex(self.results.cells["dataset"].unique())
        )

    def in_order(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A frame of one's own, sorted like the selection's tables."""
        return _sorted(frame, {"dataset": self.datasets, "learner": self.learners})


def _chosen(results: Results, kind: str, wanted: Names | None) -> list[str]:
    """The wanted names; else all, in the configs' order and the rest in natural order."""
    present = sorted(results.cells[kind].unique(), key=_natural)
    if not wanted:
        configured = [name for config in results.configs.values() for name in listed(config, kind)]
        return [name for name in dict.fromkeys(configured + present) if name in present]
    if isinstance(wanted, str):
        wanted = [name.strip() for name in wanted.split(",")]
    for name in wanted:
        if name not in present:
            raise unknown(f"{kind} in these results:", name, present)
    return list(dict.fromkeys(wanted))


def _natural(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name


def _mapped(results: Results, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Results:
    tables: dict[str, Any] = {name: change(getattr(results, name)) for name in SCHEMAS}
    return replace(results, **tables)


def _selected(frame: pd.DataFrame, chosen: Mapping[str, list[str]]) -> pd.DataFrame:
    kept = frame["dataset"].isin(chosen["dataset"]) & frame["learner"].isin(chosen["learner"])
    return _sorted(frame[kept], chosen)


def _sorted(frame: pd.DataFrame, orders: Mapping[str, list[str]]) -> pd.DataFrame:
    def position(column: pd.Series) -> pd.Series:
        order = orders.get(str(column.name))
        return column if order is None else column.map({name: at for at, name in enumerate(order)})

    keys = [key for key in SORTED_BY if key in frame]
    return frame.sort_values(keys, key=position, kind="stable", ignore_index=True)
