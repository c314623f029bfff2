"""Done cells whose files were deleted or cut short. They count as waiting, and a run makes their files again."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq
from safetensors import SafetensorError, safe_open

from choicebench.harness.store.folder import read_stored
from choicebench.harness.store.rows import CellRow
from choicebench.harness.store.schema import MEASURED

if TYPE_CHECKING:  # `status` starts quicker without it
    from choicebench.harness.store.archive import Archive

Losses = dict[str, list[str]]  # the ids of the cells that lack each file, by its path within the folder
FIX = "Restore what is lost, or repeat the run's command, which fits those cells again."


@dataclass(frozen=True)
class Inventory:
    """The done cells, and what there is of them."""

    done: list[CellRow]
    measured: dict[str, set[str]]  # by table, the ids of the cells with rows in it
    searches: set[str]  # the ids of those with trials

    @classmethod
    def of(cls, archive: Archive) -> Inventory:
        """Of the archive's plan."""
        done = [
            archive.finished[cell.cell_id] for cell in archive.plan if archive.status(cell.cell_id) == "done"
        ]
        measured = {name: _distinct(table, "cell_id") for name, table in archive.measured.items()}
        return cls(done, measured, {search for search, trials in archive.searches.items() if trials})

    @classmethod
    def stored(cls, folder: Path) -> Inventory:
        """Of a folder's tables, without its journal. This reads far less than an archive."""
        cells = [CellRow(**row) for row in read_stored(folder, "cells").to_pylist()]
        measured = {name: _distinct(read_stored(folder, name, ["cell_id"]), "cell_id") for name in MEASURED}
        searches = _distinct(read_stored(folder, "trials", ["search_id"]), "search_id")
        return cls([cell for cell in cells if cell.status == "done"], measured, searches)

    def lost_rows(self) -> Losses:
        """The tables that lack rows which done cells had."""
        losses = defaultdict(list)
        for cell in self.done:
            lacking = [name for name in _tables_of(cell) if cell.cell_id not in self.measured[name]]
            if cell.best_trial is not None and cell.search_id not in self.searches:
                lacking.append("trials")
            for name in lacking:
                losses[f"{name}.parquet"].append(cell.cell_id)
        return losses

    def lost_files(self, folder: Path, keep: Collection[str]) -> Losses:
        """`lost_rows`, and the models and per-task scores that cannot be opened."""
        losses = self.lost_rows()
        for cell in self.done:
            names = [cell.model] if cell.model else []
            if "scores" in keep and cell.test_tasks:
                names.append(f"scores/{cell.cell_id}.parquet")
            for name in names:
                if not _opens(folder / name):
                    losses[name].append(cell.cell_id)
        return losses


def cells_of(losses: Losses) -> set[str]:
    """The ids of the cells that lack anything."""
    return set().union(*losses.values())


def describe(losses: Losses, folder: Path) -> str:
    """One sentence that names the first file."""
    first, *others = losses
    files = f"{folder / first} and {len(others)} more files are" if others else f"{folder / first} is"
    return f"{files} missing or incomplete, which affects {len(cells_of(losses))} of the stored cells."


def _distinct(table: pa.Table, column: str) -> set[str]:
    return set(table[column].to_pylist())


def _tables_of(cell: CellRow) -> list[str]:
    if cell.tables is not None:
        return json.loads(cell.tables)
    return ["metrics"] if cell.test_tasks else []  # format 1 did not list them


def _opens(path: Path) -> bool:
    """Both formats state their length, so a file that was cut short does not open."""
    try:
        if path.suffix == ".parquet":
            pq.read_metadata(path)
        else:
            safe_open(path, "numpy")
    except OSError, pa.ArrowException, SafetensorError:
        return False
    return True
