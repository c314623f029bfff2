"""All that a folder holds, current or superseded, in memory. What finished is dropped only to be run again."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from choicebench.harness.store.folder import SUPERSEDED, commit, read_stored
from choicebench.harness.store.journal import JournalReader
from choicebench.harness.store.replay import Replay
from choicebench.harness.store.rows import CellRow, Ending, Key, Searches, Trial, key_of
from choicebench.harness.store.schema import KEY, MEASURED, SCHEMAS


class Archive:
    """A folder's tables, brought up to date by its journal."""

    def __init__(self, folder: Path) -> None:
        """Read the tables and the journal. This writes nothing, so it is safe beside a running run."""
        events = list(JournalReader(folder).events())  # first: a commit moves events into the tables
        current = {name: read_stored(folder, name) for name in SCHEMAS}
        old = {name: read_stored(folder, f"{SUPERSEDED}/{name}") for name in SCHEMAS}
        self.plan = [CellRow(**row) for row in current["cells"].to_pylist()]
        cells = [CellRow(**row) for row in old["cells"].to_pylist()] + self.plan
        self.finished = {cell.cell_id: cell for cell in cells if cell.status != "waiting"}
        measured = {name: pa.concat_tables([old[name], current[name]]) for name in MEASURED}
        # Rows whose table of cells was deleted would be there twice once their cells have run again.
        self.measured = {name: _split(table, self.finished)[0] for name, table in measured.items()}
        self.searches: Searches = defaultdict(dict)
        for row in old["trials"].to_pylist() + current["trials"].to_pylist():
            self.searches[row["search_id"]][row["trial"]] = Trial(**row)

        replay = Replay(self.searches, keeps_measured=True)
        replay.apply(events)
        self._add_cells(replay)

    def status(self, cell_id: str) -> str:
        """Done, failed or waiting."""
        return self.finished[cell_id].status if cell_id in self.finished else "waiting"

    def forget(self, cell_ids: Collection[str]) -> None:
        """Make finished cells wait again. Their searches stay."""
        for cell_id in cell_ids:
            del self.finished[cell_id]
        self.measured = {name: _split(table, cell_ids)[1] for name, table in self.measured.items()}

    def forget_failures(self, cell_ids: Collection[str]) -> None:
        """Make these cells wait again if they or any of their trials failed, and drop those trials."""
        cells = [cell for cell in self.plan if cell.cell_id in cell_ids]
        spoiled = {
            cell.cell_id
            for cell in cells
            if self._failed_trials(cell) or self.status(cell.cell_id) == "failed"
        }
        self.forget(spoiled & self.finished.keys())
        for cell in cells:
            for trial in self._failed_trials(cell):
                del self.searches[cell.search_id][trial.trial]

    def adopt(self, other: Archive) -> list[str]:
        """Take over another folder's trials and done cells that the plan needs. Returns their files' paths."""
        files: list[str] = []
        for search in {cell.search_id for cell in self.plan} & other.searches.keys():
            # Whole searches only: a trial follows from those before it.
            if _progress(other.searches[search]) > _progress(self.searches[search]):
                self.searches[search] = other.searches[search]
                files += [trial.predictions_file for trial in other.searches[search].values()]
        planned = (cell.cell_id for cell in self.plan)
        ids = [cell for cell in planned if other.status(cell) == "done" and self.status(cell) != "done"]
        self.finished |= {cell: other.finished[cell] for cell in ids}
        for name, table in other.measured.items():
            self.measured[name] = pa.concat_tables([self.measured[name], _split(table, ids)[0]])
        files += [f"scores/{cell}.parquet" for cell in ids]
        return files + [model for cell in ids if (model := other.finished[cell].model)]

    def tables(self) -> dict[str, pa.Table]:
        """The planned cells' tables by name, and the rest under "superseded/"."""
        ids = {cell.cell_id for cell in self.plan}
        trials = [replace(trial, **vars(key_of(cell))) for cell in self.plan for trial in self._trials(cell)]
        shown = {(trial.search_id, trial.trial) for trial in trials}
        all_trials = chain.from_iterable(search.values() for search in self.searches.values())
        rows: dict[str, Sequence[Key]] = {
            "cells": [self._as_it_stands(cell) for cell in self.plan],
            "trials": trials,
            f"{SUPERSEDED}/cells": [cell for cell in self.finished.values() if cell.cell_id not in ids],
            f"{SUPERSEDED}/trials": [
                trial for trial in all_trials if (trial.search_id, trial.trial) not in shown
            ],
        }
        tables = {name: _table(part, SCHEMAS[Path(name).name]) for name, part in rows.items()}
        for name, table in self.measured.items():
            current, tables[f"{SUPERSEDED}/{name}"] = _split(table, ids)
            position = pc.index_in(current["cell_id"], tables["cells"]["cell_id"].combine_chunks())
            tables[name] = current.take(pc.sort_indices(position))  # the plan's order, not that of finishing
        return tables

    def save(self, folder: Path, config: str) -> None:
        """Replace the folder's tables and its resolved config."""
        commit(folder, self.tables(), config)

    def _trials(self, cell: CellRow) -> list[Trial]:
        stored = self.searches.get(cell.search_id, {})
        return [stored[number] for number in sorted(stored) if number < cell.trials]

    def _failed_trials(self, cell: CellRow) -> list[Trial]:
        return [trial for trial in self._trials(cell) if trial.status == "failed"]

    def _as_it_stands(self, planned: CellRow) -> CellRow:
        cell = self.finished.get(planned.cell_id) or planned.ended(Ending())
        # More folds change the scheme's words, but no finished cell.
        return replace(cell, split_scheme=planned.split_scheme, failed_trials=len(self._failed_trials(cell)))

    def _add_cells(self, replay: Replay) -> None:
        # An event for an unplanned or finished cell is a leftover of a commit that was cut short.
        cells = [
            cell for cell in self.plan if cell.cell_id in replay.endings and cell.cell_id not in self.finished
        ]
        self.finished |= {cell.cell_id: cell.ended(replay.endings[cell.cell_id]) for cell in cells}
        keys = _table(cells, pa.schema(KEY))
        for name, columns in MEASURED.items():
            parts = [replay.measured[cell.cell_id].get(name, {}) for cell in cells]
            counts = np.array([len(next(iter(part.values()), [])) for part in parts], dtype=int)
            table = keys.take(np.arange(len(parts)).repeat(counts))
            for column, kind in columns.items():
                values = chain.from_iterable(part.get(column, []) for part in parts)
                table = table.append_column(column, pa.array(values, kind))
            self.measured[name] = pa.concat_tables([self.measured[name], table])


def _table(rows: Iterable[Key], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_pylist(list(map(vars, rows)), schema)


def _progress(trials: dict[int, Trial]) -> tuple[int, int]:
    """How many scores a search has, and how many trials."""
    screened = sum(trial.screen_score is not None for trial in trials.values())
    fitted = sum(trial.validation_score is not None for trial in trials.values())
    return screened + fitted, len(trials)


def _split(table: pa.Table, cell_ids: Collection[str]) -> tuple[pa.Table, pa.Table]:
    inside = pc.is_in(table["cell_id"], pa.array(list(cell_ids), pa.string()))
    return table.filter(inside), table.filter(pc.invert(inside))
