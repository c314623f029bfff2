"""Say in words what was understood of a dataset or a file."""

import textwrap
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.errors import InputError
from choicebench.datasets.tables.advice import Unsettled
from choicebench.datasets.tables.cells import is_text
from choicebench.datasets.tables.columns import Columns
from choicebench.datasets.tables.files import with_defaults
from choicebench.datasets.tables.guess import CODE, guess_roles
from choicebench.datasets.tables.options import Options
from choicebench.datasets.tables.reading import naming, open_columns, read_tasks

MAX_LISTED = 60  # features, columns or objects
MAX_ENTRIES = 2**24  # cells of features from which the statistics come
GUESS_ROWS = 50_000


def describe(data: ChoiceData) -> str:
    """The tasks, their choices, how they will be split, each feature, and the loader's notes."""
    lines = [f"{len(data):,} tasks of {_span(data.sizes)} objects, {data.n_entries:,} in all."]
    if data.chosen is None:
        lines.append("No choices.")
    else:
        lines.append(
            f"{data.setting.title()} choice, with {_span(data.sum_by_task(data.chosen))} chosen per task."
        )
    if data.weights is not None:
        lines.append(f"Weights from {data.weights.min():.6g} to {data.weights.max():.6g}.")
    if data.groups is not None:
        lines.append(f"{len(np.unique(data.groups)):,} groups of tasks.")
    if data.times is not None:
        lines.append("Splits go by time: tests and validation use later tasks than training.")
    elif data.parts is not None:
        lines.append(f"Splits follow the data's own folds: {data.parts.max() + 1}.")
    elif data.groups is not None:
        lines.append("Splits keep each group together.")
    if data.sample:
        lines.append(f"A sample: {data.sample}.")
    notes = [textwrap.fill(note, 110, initial_indent="- ", subsequent_indent="  ") for note in data.notes]
    return "\n\n".join(filter(None, ["\n".join(lines), _objects(data), _features(data), "\n".join(notes)]))


def describe_file(path: str | Path, **options: Any) -> str:
    """What `read_table` makes of a file. Where roles are left open: its columns, and the likely options."""
    options = {name: value for name, value in options.items() if value is not None}
    with naming(path):
        given = with_defaults(path, Options.of(options))
    if given.choice and (given.task or given.alternatives):
        return f"{describe(read_tasks(path, given, seed=0))}\n\nConfig entry:\n{_entry(path, options)}"
    with naming(path):
        columns = open_columns(path, replace(given, features=None))
        head = replace(columns.sheet, frame=columns.sheet.frame.head(GUESS_ROWS))
        guessed = {} if given.alternatives else guess_roles(Columns(head, given))
    likely = {name: value for name, value in guessed.items() if value} | options
    summary = f"{len(columns.sheet.frame):,} rows, {len(columns.sheet.names)} columns."
    return "\n\n".join(
        [" ".join([summary, *columns.sheet.notes]), _columns(columns), _proposal(path, likely)]
    )


def _proposal(path: str | Path, likely: dict[str, Any]) -> str:
    if "choice" not in likely or not likely.keys() & {"task", "alternatives"}:
        roles = {"choice": "COLUMN"} | (
            {} if "alternatives" in likely else {"task": "COLUMN", "object": "COLUMN"}
        )
        return (
            "The roles are not evident. Fill them in; if each row is a whole task, list its `alternatives` "
            f"in place of `task` and `object`:\n{_entry(path, roles | likely)}"
        )
    if isinstance(codes := likely.get("alternatives"), dict) and CODE in codes.values():
        outcome = f"Replace each {CODE} by that alternative's value in '{likely['choice']}'."
    else:
        likely, outcome = _try_out(path, likely)
    return f"Likely config entry, to be checked:\n{_entry(path, likely)}\n\n{outcome}"


def _try_out(path: str | Path, likely: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """The options, with the safe side of each doubt that reading raises, and what they give."""
    doubts: list[str] = []
    while True:
        try:
            data = read_tasks(path, Options.of(likely), seed=0)
        except InputError as error:
            if not isinstance(error, Unsettled) or likely | error.safe == likely:
                return likely, "\n\n".join([*doubts, f"It cannot be read that way yet. {error}"])
            likely = likely | error.safe
            doubts.append(f"The entry takes the safe side here. {str(error).removeprefix(f'{path}: ')}")
        else:
            return likely, "\n\n".join([*doubts, f"Read that way:\n{describe(data)}"])


def _entry(path: str | Path, options: dict[str, Any]) -> str:
    import yaml

    ordered = {option.name: options[option.name] for option in fields(Options) if option.name in options}
    entry = {"name": Path(path).name.split(".")[0].lower(), "path": str(path), **ordered}
    text = yaml.safe_dump([entry], default_flow_style=None, sort_keys=False, allow_unicode=True, width=104)
    return textwrap.indent(text.rstrip(), "  ")


def _columns(columns: Columns) -> str:
    rows = []
    for name in columns.names:
        try:
            column = columns[name]
        except InputError as error:
            rows.append([name, "unclear", "", "", str(error)])
            continue
        kind = (
            "text" if is_text(column) else {"b": "true/false", "M": "time"}.get(column.dtype.kind, "number")
        )
        values = pd.Series(column.dropna().unique())
        few = len(values) <= 8 or kind == "text"
        shown = (
            _first(values.sort_values().astype("str").tolist())
            if few
            else f"{values.min()} to {values.max()}"
        )
        rows.append([name, kind, f"{len(values):,}", _share(column.isna().mean()), shown])
    return _table(["column", "type", "distinct", "missing", "values"], rows)


def _objects(data: ChoiceData) -> str:
    if data.object_ids is None or data.chosen is None or len(pd.unique(data.object_ids)) > MAX_LISTED // 3:
        return ""
    counts = pd.Series(data.chosen).groupby(data.object_ids[data.members]).agg(["size", "sum"])
    rows = [[str(name), f"{offered:,}", f"{chosen:,}"] for name, offered, chosen in counts.itertuples()]
    return _table(["object", "offered", "chosen"], rows)


def _features(data: ChoiceData) -> str:
    data = data.take(np.arange(0, len(data), data.n_entries * data.n_features // MAX_ENTRIES + 1))
    first = data.members[data.offsets[:-1]][data.task_index]
    rows = []
    for name, column in list(zip(data.feature_names, data.objects.T, strict=True))[:MAX_LISTED]:
        values = column[data.members]
        present = values[~np.isnan(values)]
        if name in data.categories:
            shown = _first(list(data.categories[name]))
        else:
            shown = (
                f"{present.min():.6g} to {present.max():.6g}, mean {present.mean():.6g}"
                if len(present)
                else ""
            )
        varies = "task" if np.array_equal(values, column[first], equal_nan=True) else "object"
        kind = "category" if name in data.categories else "number"
        rows.append([name, kind, varies, _share(1 - len(present) / len(values)), shown])
    table = _table(["feature", "type", "describes", "missing", "values"], rows)
    return table if data.n_features == len(rows) else f"{table}\nand {data.n_features - len(rows):,} more"


def _table(header: list[str], rows: list[list[str]]) -> str:
    cells = [
        ["".join(c if c.isprintable() else " " for c in cell) for cell in row] for row in [header, *rows]
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)


def _span(counts: np.ndarray) -> str:
    return f"{counts.min():,}" if counts.min() == counts.max() else f"{counts.min():,} to {counts.max():,}"


def _share(share: float) -> str:
    return f"{max(share, 0.001):.1%}" if share else ""


def _first(values: list[str]) -> str:
    text = ", ".join(values[:60])
    return text if len(text) <= 60 else f"{text[:57]}..."
