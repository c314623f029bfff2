"""Cases in which adding an object raises another's probability. No mixture of utilities allows one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from choicebench.datasets.data import ChoiceData
from choicebench.harness.context.columns import Columns, text
from choicebench.harness.context.offer_sets import OfferSets
from choicebench.harness.store.rows import LiftRow
from choicebench.learners.metrics import Prediction
from choicebench.learners.model import Model

MAX_PAIRS = 300_000  # of objects, in all the reduced tasks that are scored
KEPT = 20  # cases of each cell
SHOWN_FEATURES = 4
SHOWN_RIVALS = 3


def lift_rows(model: Model, whole: Prediction, pool: ChoiceData, columns: Columns) -> Iterator[LiftRow]:
    """The clearest cases among the test tasks of `whole`. `pool`, all tasks of the data, gives the observed shares."""
    test = whole.data
    offer_sets = OfferSets(pool, columns)
    removals = _removals(test, offer_sets, np.unique(pool.sizes))
    if removals.empty:
        return
    cases = _scored(model, whole, removals)
    # Tasks that offer the same differ only in their choosers, so they make one case.
    cases["raised_kind"] = offer_sets.kinds(test)[cases["raised"]]
    same = cases.groupby(["smaller", "larger", "raised_kind"], sort=False)
    cases[["before", "after"]] = same[["before", "after"]].transform("mean")
    cases = cases.drop_duplicates(["smaller", "larger", "raised_kind"])
    cases["rise"] = cases["after"] - cases["before"]

    for case in cases[cases["rise"] > 0].nlargest(KEPT, "rise").to_dict("records"):
        entries = range(test.offsets[case["task"]], test.offsets[case["task"] + 1])
        rivals = [_name(test, columns, at) for at in entries if at not in (case["added"], case["raised"])]
        share_before, tasks_before = offer_sets.observed(case["smaller"], case["raised_kind"])
        share_after, tasks_after = offer_sets.observed(case["larger"], case["raised_kind"])
        yield LiftRow(
            added=_name(test, columns, case["added"]),
            raised=_name(test, columns, case["raised"]),
            beside="; ".join(sorted(rivals)) if len(rivals) <= SHOWN_RIVALS else f"{len(rivals)} others",
            before=case["before"],
            after=case["after"],
            is_extrapolated=case["support"] == 0,
            observed_before=share_before,
            observed_after=share_after,
            tasks_before=tasks_before,
            tasks_after=tasks_after,
        )


def _removals(test: ChoiceData, offer_sets: OfferSets, seen_sizes: np.ndarray) -> pd.DataFrame:
    """Entries to take out of their tasks: those for which the data says most of the task that is left."""
    task = test.task_index
    removals = pd.DataFrame({"task": task, "added": np.arange(test.n_entries), "left": test.sizes[task] - 1})
    removals["larger"], removals["smaller"] = offer_sets.with_and_without(test)
    recurs = offer_sets.recur(removals["larger"].to_numpy()) & offer_sets.recur(
        removals["smaller"].to_numpy()
    )
    removals["support"] = np.select([recurs, removals["left"].isin(seen_sizes)], [2, 1], default=0)
    removals = removals[removals["left"] >= (2 if test.setting == "singleton" else 1)]
    removals = removals[removals["support"] == removals["support"].max()]
    return removals[(removals["left"] ** 2).cumsum() <= MAX_PAIRS].reset_index(drop=True)


def _scored(model: Model, whole: Prediction, removals: pd.DataFrame) -> pd.DataFrame:
    """A row for each removal and each entry that stays, with its probability without and with the other."""
    tasks, left = removals["task"].to_numpy(), removals["left"].to_numpy()
    test = whole.data.unlabelled()
    entries = test.entries_of(tasks)
    staying = entries[entries != removals["added"].to_numpy().repeat(left + 1)]
    cases = removals.loc[removals.index.repeat(left)].reset_index(drop=True)
    return cases.assign(
        raised=staying,
        before=model.prediction(test.regroup(tasks, staying, left)).probabilities,
        after=whole.probabilities[staying],
    )


def _name(data: ChoiceData, columns: Columns, entry: int) -> str:
    """An object's id, and its features if they are few. Failing both, its row in the task."""
    member, task = data.members[entry], np.searchsorted(data.offsets, entry, side="right") - 1
    names = [*columns.categories, *columns.numbers]
    features = ""
    if len(names) <= SHOWN_FEATURES:
        values = [data.objects[member, data.feature_names.index(name)] for name in names]
        features = ", ".join(f"{name} {text(data, name, at)}" for name, at in zip(names, values, strict=True))
    if data.object_ids is None and features:
        return features
    item = (
        f"object {entry - data.offsets[task] + 1}"
        if data.object_ids is None
        else str(data.object_ids[member])
    )
    if features:
        return f"{item} ({features})"
    return f"{item} of task {data.task_ids[task]}" if names and data.task_ids is not None else item
