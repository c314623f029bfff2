"""Data reaches workers through Ray's object store, which holds only what running and next cells need."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import ray

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.folds import Fold
from choicebench.harness.job.inputs import LocalInputs, draw_tasks, other_sizes
from choicebench.harness.planning.cells import Cell, FoldKey
from choicebench.harness.planning.plan import Plan


class SharedFold(NamedTuple):
    """A fold in the object store. Folds of one pool share it, so a node gets one copy."""

    pool_key: str
    pool: ray.ObjectRef[ChoiceData]
    split: ray.ObjectRef[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class SharedInputs:
    """One cell's data on a worker. It holds references only."""

    folds: dict[FoldKey, SharedFold]
    sized: dict[int, ray.ObjectRef[ChoiceData]]

    def fold(self, key: FoldKey) -> Fold:
        """The cell's own fold, or that of its shared search."""
        shared = self.folds[key]
        return Fold(ray.get(shared.pool), *ray.get(shared.split))

    def tasks_of_size(self, cell: Cell, size: int) -> ChoiceData:
        """Workers draw other task sizes themselves, unless that takes the driver's files."""
        return ray.get(self.sized[size]) if size in self.sized else draw_tasks(cell, size, [])


class Supply:
    """The driver's side. Ray frees an object once neither this nor a worker refers to it."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._local = plan, LocalInputs(plan)
        self._held: dict[FoldKey, SharedFold] = {}

    def inputs(self, cell: Cell) -> SharedInputs:
        """Put into the object store what it lacks for a cell that is about to start."""
        folds = {key: self._fold(key) for key in (cell.data, cell.search_data)}
        needs_files = self._plan.folds(cell.data.dataset, cell.data.seed).sources
        sizes = other_sizes(cell) if needs_files else []
        return SharedInputs(folds, {size: ray.put(self._local.tasks_of_size(cell, size)) for size in sizes})

    def keep_only(self, cells: Iterable[Cell]) -> None:
        """Let go of the folds that none of these cells needs."""
        needed = {key for cell in cells for key in (cell.data, cell.search_data)}
        self._held = {key: fold for key, fold in self._held.items() if key in needed}

    def _fold(self, key: FoldKey) -> SharedFold:
        if key not in self._held:
            fold = self._local.fold(key)
            pool_key = self._plan.folds(key.dataset, key.seed).pool_key(key.fold)
            pools = {held.pool_key: held.pool for held in self._held.values()}
            pool = pools[pool_key] if pool_key in pools else ray.put(fold.pool)
            self._held[key] = SharedFold(pool_key, pool, ray.put((fold.train_tasks, fold.test_tasks)))
        return self._held[key]
