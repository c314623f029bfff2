"""Put a table's columns together as `ChoiceData`, in an order that does not depend on that of its rows."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.errors import InputError
from choicebench.datasets.tables import ids
from choicebench.datasets.tables.columns import Columns
from choicebench.datasets.tables.features import (
    Features,
    feature_matrix,
    is_category,
    is_named,
    select_features,
    term_features,
)
from choicebench.datasets.tables.options import Options
from choicebench.datasets.tables.padding import EVIDENT, find_blanks
from choicebench.datasets.tables.selection import Selection, passing_rows, select_rows
from choicebench.datasets.tables.sheet import Names, refuse
from choicebench.datasets.tables.split_columns import task_parts, task_times


@dataclass(frozen=True)
class Reading:
    """A table's tasks, with one entry for each row of `data.objects`, in the same order."""

    data: ChoiceData  # for counts and shares, subset choice of the objects that were ever chosen
    options: Options  # with all that was inferred, so that they read another table alike
    rows: np.ndarray  # (entries,) positions among the columns' rows; for an added entry, its task's last
    added: np.ndarray  # (entries,) the mask of the outside alternatives that have no row
    totals: np.ndarray | None  # (entries,) counts or shares


@dataclass(frozen=True)
class Entries:
    """The kept rows, followed by an outside alternative for each task that needs one."""

    rows: np.ndarray
    added: np.ndarray
    task: np.ndarray  # codes from 0
    objects: pd.Series  # empty names, if the table has none


def assemble(columns: Columns, settled: bool = False) -> Reading:
    """Read the tasks. If the options are `settled` by an earlier table, nothing is inferred about features."""
    options, notes = columns.options, list(columns.sheet.notes)
    if not options.task and not options.alternatives:
        raise InputError(
            "Set `task` to the column that says which rows belong together, or, if each row is a whole task, "
            "list the `alternatives`."
        )
    _check_names(columns)
    passing = passing_rows(columns)
    tasks = ids.task_labels(columns, passing)
    task = pd.factorize(tasks, use_na_sentinel=False)[0]
    if settled:
        features = {name: _as_before(columns, name) for name in options.features or []}
    else:
        features = select_features(columns, task, passing, notes)
    selection = select_rows(columns, tasks, passing, find_blanks(columns, features, task), notes)
    entries = _entries(columns, task, selection.kept)
    features = {name: _of_entries(columns, name, column, entries) for name, column in features.items()}
    if not settled:
        options = _settle(columns, features, selection)

    categories = Names(options.categorical)
    if options.outside_name:
        features = _zero_for(is_named(entries.objects, options.outside_name), features, categories)
    strict = bool(options.choice) and not settled
    terms = term_features(columns, options, entries.rows, entries.objects, strict)
    for name in features.keys() & terms.keys():
        raise InputError(f"The feature '{name}' is also made by `constants` or `interactions`. Remove one.")
    matrix, levels = feature_matrix(features | terms, categories)
    amounts = _amounts(options, selection, entries)

    order, offsets = _canonical_order(
        columns, entries, tasks, [*matrix.T, amounts] if options.choice else [*matrix.T]
    )
    rows, amounts = entries.rows[order], amounts[order]
    are_totals = selection.answers is not None and selection.answers.are_totals
    object_ids = ids.id_array(entries.objects) if options.object_column else _unnamed(entries, matrix)
    data = ChoiceData(
        np.ascontiguousarray(matrix[order]),
        np.arange(len(rows)),
        offsets,
        amounts > 0 if options.choice else None,
        "subset" if are_totals else selection.setting,
        (*features, *terms),
        levels,
        object_ids=None if object_ids is None else object_ids[order],
        task_ids=ids.id_array(tasks.iloc[rows[offsets[:-1]]]),
        notes=tuple(notes),
        **_task_fields(columns, selection.kept, rows, offsets),
    )
    return Reading(data, options, rows, entries.added[order], amounts if are_totals else None)


def _check_names(columns: Columns) -> None:
    """Every column that the options name must be there. Two layouts that lack some need a plugin."""
    options = columns.options
    declared = list(options.attributes) if options.choice else []
    for name in [
        *options.roles,
        *(options.features or []),
        *options.exclude,
        *options.categorical,
        *declared,
    ]:
        try:
            columns.origins(name)
        except InputError as error:
            numbered = [other for other in columns.sheet.names if name in other and re.search(r"\d", other)]
            if name == options.choice and len(numbered) > 1:
                hint = "If a row holds several tasks, unstack it in a dataset plugin"
            elif name in (options.features or []) and "Choose from" in str(error) and options.choice:
                hint = "If it is in another table, join them in a dataset plugin"
            else:
                raise
            raise InputError(f"{error} {hint}, as docs/tables.md shows.") from None


def _as_before(columns: Columns, name: str) -> pd.Series:
    column = columns[name]
    if name in columns.categorical or column.dtype.kind in "biuf":
        return column
    numbers = pd.to_numeric(column.astype("str"), errors="coerce")
    bad = column.notna() & numbers.isna()
    refuse(bad, column, "the model was fitted on numbers here, not on text such as {}.")
    return numbers


def _entries(columns: Columns, task: np.ndarray, kept: np.ndarray) -> Entries:
    options, rows = columns.options, np.flatnonzero(kept)
    if options.object_column:
        objects = ids.required(columns, options.object_column, kept).iloc[rows]
    else:
        objects = pd.Series("", columns.rows[rows])
    extra = rows[:0]
    if options.outside_name:
        has_it = np.isin(task[rows], task[rows][is_named(objects, options.outside_name)])
        extra = pd.Series(rows[~has_it]).groupby(task[rows[~has_it]]).max().to_numpy()
        outside = pd.Series(options.outside_name, columns.rows[extra], name=objects.name)
        objects = pd.concat([objects.astype("str"), outside])
    added = np.arange(len(objects)) >= len(rows)
    rows = np.concatenate([rows, extra])
    return Entries(rows, added, pd.factorize(task[rows])[0], objects)


def _of_entries(columns: Columns, name: str, column: pd.Series, entries: Entries) -> pd.Series:
    if not entries.added.any():
        return column if len(entries.rows) == len(column) else column.iloc[entries.rows]
    if name in Names([columns.options.object_column or ""]):
        return entries.objects
    column = column.iloc[entries.rows]
    return (column.astype("boolean") if column.dtype == bool else column).mask(entries.added)


def _zero_for(outside: np.ndarray, features: Features, categories: Names) -> Features:
    """The outside alternative's utility is its constant."""
    numbers = {name: column.astype(float) for name, column in features.items() if name not in categories}
    return features | {name: column.mask(outside & column.isna(), 0.0) for name, column in numbers.items()}


def _unnamed(entries: Entries, matrix: np.ndarray) -> np.ndarray | None:
    """Without ids, only a "none" option is told apart, so that its empty cells are not taken for gaps."""
    is_none, tasks = entries.added, entries.task.max() + 1
    if not is_none.any() and tasks >= EVIDENT:
        empties = (np.isnan(column) for column in matrix.T)
        once_a_task = (empty for empty in empties if (np.bincount(entries.task, empty) == 1).all())
        is_none = next(once_a_task, is_none)
    return np.where(is_none, "none", "other") if is_none.any() else None


def _settle(columns: Columns, features: Features, selection: Selection) -> Options:
    """The options, with all that this table has decided."""
    options = columns.options
    categorical = [name for name, column in features.items() if is_category(columns, name, column)]
    constants = list(options.constants)
    outside = options.outside_name
    if (
        outside
        and f"asc_{outside}" not in options.terms
        and str(options.object_column) not in Names(features)
    ):
        constants.append(outside)
    attributes: dict[str, Any] = {
        name: {alternative: sources.get(alternative) for alternative in columns.alternatives}
        for name, sources in columns.attributes.items()
        if columns.was_read(name)
    }
    marks: set[Any] = columns.cells.marks
    return replace(
        options,
        setting=selection.setting,
        choice_type=selection.answers.kind if selection.answers else None,
        features=list(features),
        categorical=list(dict.fromkeys([*categorical, *options.categorical])),
        constants=constants,
        padding=selection.padding,
        attributes=attributes,
        decimal=options.decimal or (next(iter(marks)) if len(marks) == 1 else None),
    )


def _amounts(options: Options, selection: Selection, entries: Entries) -> np.ndarray:
    """How often each entry was chosen. The outside alternative gets what the others leave."""
    if (answers := selection.answers) is None:
        return np.zeros(len(entries.rows))
    amounts = np.where(entries.added, 0.0, answers.amounts[entries.rows])
    if not options.outside_name:
        return amounts
    if answers.kind == "counts" and entries.added.any():
        raise InputError(
            "Counts do not say how many chose nothing. Derive shares, by dividing them by the size of the "
            "market, and set `choice_type: shares`."
        )
    left = (1 - np.bincount(entries.task, amounts)).round(12).clip(min=0)
    return amounts + is_named(entries.objects, options.outside_name) * left[entries.task]


def _canonical_order(
    columns: Columns, entries: Entries, tasks: pd.Series, content: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Sort tasks and objects by id, or by content where they have none. Returns the order and the offsets."""

    def ranks(labels: pd.Series) -> np.ndarray:
        return pd.factorize(labels.iloc[entries.rows], sort=True)[0]

    options = columns.options
    task = ranks(tasks)
    keys = [pd.factorize(entries.objects, sort=True)[0]] if options.object_column else content
    if not options.task:
        roles = (options.group, options.time, options.fold, options.weight)
        frame = pd.DataFrame(
            dict(enumerate([*keys, *content, *(ranks(columns[name]) for name in roles if name)])), copy=False
        )
        hashes = pd.util.hash_pandas_object(frame, index=False).groupby(task).sum().to_numpy()
        task = np.argsort(np.argsort(hashes, kind="stable"))[task]
    order = np.lexsort([*keys, task])
    if options.object_column:
        refuse(
            np.append(False, (np.diff(task[order]) == 0) & (np.diff(keys[0][order]) == 0)),
            entries.objects.iloc[order],
            "{} occurs twice in its task. Delete the copy, or list more columns under `task`.",
        )
    return order, np.concatenate([[0], np.cumsum(np.bincount(task))])


def _task_fields(columns: Columns, kept: np.ndarray, rows: np.ndarray, offsets: np.ndarray) -> dict[str, Any]:
    """The tasks' `groups`, `times`, `parts` and `weights`. `rows` are the `kept` ones, task by task."""
    options = columns.options
    found: dict[str, Any] = {}
    if options.group:
        groups = ids.required(columns, options.group, kept).iloc[rows]
        found["groups"] = ids.id_array(ids.per_task(groups, offsets))
    if options.time:
        found["times"] = task_times(columns[options.time].iloc[rows], offsets)
    if options.fold:
        folds = ids.per_task(ids.required(columns, options.fold, kept).iloc[rows], offsets)
        found["parts"] = task_parts(folds, found.get("groups"))
    if options.weight:
        first_rows = rows[offsets[:-1]]
        found["weights"] = pd.to_numeric(columns[options.weight].iloc[first_rows]).to_numpy(float)
    return found
