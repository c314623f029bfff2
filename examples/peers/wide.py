"""Tasks in the layout that most choice packages take: a fixed slot for each alternative."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from choicebench.datasets import ChoiceData, InputError

MAX_NAMED = 12  # more ids than these are items, which take the slot of their place in the task


@dataclass(frozen=True)
class Wide:
    """Standardised features, and zeros in an empty slot."""

    own: np.ndarray  # (tasks, slots, features that differ within a task)
    shared: np.ndarray  # (tasks, the other features)
    available: np.ndarray  # (tasks, slots)
    choices: np.ndarray  # (tasks,) the chosen slot; 0 if the tasks have no labels
    entries: tuple[np.ndarray, np.ndarray]  # indexes a (tasks, slots) array in the order of the entries


@dataclass(frozen=True)
class Layout:
    """What the training tasks say of the slots and the columns."""

    names: np.ndarray  # of the slots; empty if the objects are not named alternatives
    slots: int
    is_own: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, data: ChoiceData) -> Self:
        """Measure the training tasks."""
        names = np.unique([] if data.object_ids is None else data.object_ids.astype(str))
        if len(names) > MAX_NAMED:
            names = names[:0]
        firsts = data.features[data.offsets[:-1]][data.task_index]
        is_own = (data.features != firsts).any(axis=0)
        return cls(names, len(names) or int(data.sizes.max()), is_own, *data.moments())

    def wide(self, data: ChoiceData) -> Wide:
        """Lay out any tasks."""
        entries = data.task_index, self._slots(data)
        features = ((data.features - self.mean) / self.scale).astype(np.float32)
        own = np.zeros((len(data), self.slots, self.is_own.sum()), dtype=np.float32)
        own[entries] = features[:, self.is_own]
        available = np.zeros((len(data), self.slots), dtype=np.float32)
        available[entries] = 1
        if available.sum() < data.n_entries:
            raise InputError("A task offers an alternative twice, but it has only one slot.")
        choices = np.zeros(len(data), dtype=int) if data.chosen is None else entries[1][data.chosen]
        return Wide(own, features[data.offsets[:-1]][:, ~self.is_own], available, choices, entries)

    def _slots(self, data: ChoiceData) -> np.ndarray:
        if data.object_ids is None or not len(self.names):
            if data.sizes.max() > self.slots:
                raise InputError(f"A task has more than the {self.slots} objects that training had.")
            return np.arange(data.n_entries) - data.offsets[data.task_index]
        ids = data.object_ids.astype(str)[data.members]
        if not np.isin(ids, self.names).all():
            raise InputError("A task offers an alternative that training did not have.")
        return np.searchsorted(self.names, ids)
