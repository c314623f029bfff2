"""Seeds, and splits by task that respect groups and time."""

import hashlib

import numpy as np

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.errors import InputError

Split = tuple[np.ndarray, np.ndarray]  # positions of the kept tasks and of the held-out tasks


def derive_seed(seed: int, *labels: str | int) -> int:
    """An independent seed for each purpose, the same on every machine."""
    text = "/".join(map(str, (seed, *labels)))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4]) >> 1


def stream(seed: int, *labels: str | int) -> np.random.Generator:
    """Random numbers for one purpose."""
    return np.random.default_rng(derive_seed(seed, *labels))


def units(data: ChoiceData) -> np.ndarray:
    """(tasks,) a number from 0 for each task's independent unit: its group, or else the task itself."""
    return np.arange(len(data)) if data.groups is None else np.unique(data.groups, return_inverse=True)[1]


def holdout(data: ChoiceData, fraction: float, seed: int) -> Split:
    """Hold out a share of the tasks: the latest if the data has times, else whole groups at random."""
    if data.times is None:
        rank = _shuffled_units(data, seed)
        return by_mask(rank < max(1, round(fraction * (rank.max() + 1))))
    later = data.times[data.times > data.times.min()]
    if not len(later):
        raise InputError("Cannot split by time: all tasks have the same time.")
    return by_mask(data.times >= np.sort(later)[-min(len(later), max(1, round(fraction * len(data))))])


def cross_validation(data: ChoiceData, parts: int, seed: int, fold: int) -> Split:
    """One fold of a seeded partition that keeps groups whole. Folds beyond `parts` come from new partitions."""
    rank = _shuffled_units(data, derive_seed(seed, fold // parts))
    return by_mask(rank % parts == fold % parts)


def inner_folds(data: ChoiceData, count: int, seed: int) -> np.ndarray:
    """(tasks,) each task's fold, from 0. Groups stay whole, unless there are fewer of them than folds.

    Data with times but no groups is cut into periods, as neighbours in time tend to resemble each other.
    """
    if data.groups is None and data.times is not None:
        return np.argsort(np.argsort(data.times, kind="stable")) * min(count, len(data)) // len(data)
    if units(data).max() + 1 < count:
        return np.random.default_rng(seed).permutation(len(data)) % count
    return _shuffled_units(data, seed) % count


def first_tasks(data: ChoiceData, among: np.ndarray, count: int, seed: int) -> np.ndarray:
    """So many of some tasks: the latest, or else group after group at random. A larger count only adds tasks."""
    rank = _shuffled_units(data, seed) if data.times is None else -data.times
    order = np.argsort(rank[among], kind="stable")[:count]
    return np.sort(among[order])


def official(data: ChoiceData, fold: int) -> Split:
    """Test on the part of that number."""
    assert data.parts is not None
    count = int(data.parts.max()) + 1
    if fold >= count:
        raise InputError(f"The data has {count} official folds. Set `folds` to {count} or fewer.")
    return by_mask(data.parts == fold)


def by_mask(held_out: np.ndarray) -> Split:
    """The split that holds out these tasks. Neither side may be empty."""
    if held_out.all() or not held_out.any():
        raise InputError(f"Cannot split {len(held_out)} tasks: there are too few tasks or groups.")
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def _shuffled_units(data: ChoiceData, seed: int) -> np.ndarray:
    unit = units(data)
    return np.random.default_rng(seed).permutation(unit.max() + 1)[unit]
