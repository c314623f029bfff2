"""What format 1 stored, completed to today's columns as it is read."""

from typing import Any

import pyarrow as pa

from choicebench.harness.store.schema import SCHEMAS

Columns = dict[str, list[Any]]


def upgraded_table(name: str, table: pa.Table) -> pa.Table:
    """A table of format 1 in today's schema. What that format did not record is null."""
    columns = upgraded_columns(name, table.to_pydict())
    unknown = [None] * len(table)
    return pa.table({field.name: columns.get(field.name, unknown) for field in SCHEMAS[name]}, SCHEMAS[name])


def upgraded_columns(name: str, columns: Columns) -> Columns:
    """Add what follows from the columns of format 1, in a table or in a journal. Today's stay as they are."""
    added: Columns = {}
    if name == "cells":
        count = len(columns["cell_id"])
        added = {
            "lower_is_better": [False] * count,
            "ensemble": [False] * count,
            "warnings": ["[]"] * count,
            "search_version": [1] * count,
            "scoring_version": list(
                map(_scoring_version, columns["setting"], columns["dataset_kind"], strict=True)
            ),
        }
    elif name == "metrics":
        added = {
            "lower_is_better": [metric == "log_loss" for metric in columns["metric"]],
            "code_hash": [""] * len(columns["metric"]),
        }
    elif name == "blocks":
        added = {"weight": list(map(float, columns["tasks"]))}
    return added | columns


def _scoring_version(setting: str, dataset_kind: str) -> int:
    """Version 1 gave an F1 of 0 where nothing was chosen. Without such tasks, its scores are those of version 2."""
    may_choose_nothing = setting == "subset" and dataset_kind == "table"
    return 1 if may_choose_nothing else 2
