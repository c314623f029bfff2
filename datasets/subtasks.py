"""The thesis's ways to cut large tasks into small ones for training."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.errors import InputError


def listing_subtasks(data: ChoiceData, size: int, rng: np.random.Generator, extra: int = 2) -> ChoiceData:
    """For search results: n // size + extra sub-tasks of a task of n >= size objects, none of a smaller one.

    Each has 1 to size - 1 chosen objects, unless its task has only chosen ones or none.
    """

    def positives(chosen: np.ndarray) -> np.ndarray:
        return rng.integers(1, np.clip(chosen, 1, size - 1) + 1)

    counts = np.where(data.sizes >= size, data.sizes // size + extra, 0)
    return _sample(_as_parents(data, size), counts, size, rng, positives)


def graded_subtasks(data: ChoiceData, size: int, rng: np.random.Generator) -> ChoiceData:
    """For ranked lists: deal a task into n // size sub-tasks, each choosing its own best-graded object."""
    data = _as_parents(data, size).shuffled(rng)
    counts = data.sizes // size
    place = np.arange(data.n_entries) - np.repeat(data.offsets[:-1], data.sizes)
    entries = np.flatnonzero(place < np.repeat(counts * size, data.sizes))
    assert data.grades is not None
    best = data.grades[data.members[entries]].reshape(-1, size).argmax(axis=1, keepdims=True)
    parents = np.repeat(np.arange(len(data)), counts)
    dealt = data.unlabelled().regroup(parents, entries, np.full(len(parents), size))
    return replace(dealt, chosen=(np.arange(size) == best).ravel())


def feta_subtasks(data: ChoiceData, size: int, rng: np.random.Generator) -> ChoiceData:
    """For FETA-Net: n // size sub-tasks of each task, all chosen if the task has `size` or more chosen."""
    if data.sizes.max() <= size:
        return data

    def positives(chosen: np.ndarray) -> np.ndarray:
        return np.where(chosen >= size, size, rng.integers(1, np.maximum(chosen, 1) + 1))

    return _sample(data, data.sizes // size, size, rng, positives)


def _as_parents(data: ChoiceData, size: int) -> ChoiceData:
    """Sub-tasks of one task will form a group, so that no split parts them."""
    if data.sizes.max() < size:
        raise InputError(f"No training task has the {size} objects that a sub-task needs.")
    return replace(data, groups=np.arange(len(data))) if data.groups is None else data


def _sample(
    data: ChoiceData,
    counts: np.ndarray,
    size: int,
    rng: np.random.Generator,
    draw_positives: Callable[[np.ndarray], np.ndarray],
) -> ChoiceData:
    parents = np.repeat(np.arange(len(data)), counts)
    chosen = data.sum_by_task(data.labels)[parents]
    others = data.sizes[parents] - chosen
    positives = np.where(others == 0, size, np.minimum(draw_positives(chosen), chosen))
    chosen_first = data.argsort(~data.labels)
    starts = data.offsets[parents, None]

    slots = np.arange(size)
    from_chosen = _draw(rng, chosen, size, replace=positives == size)
    from_others = chosen[:, None] + _draw(rng, others, size, replace=others < size)
    after_chosen = slots - positives[:, None]
    from_others = np.take_along_axis(from_others, np.maximum(after_chosen, 0), axis=1)
    picks = np.where(slots < positives[:, None], from_chosen, from_others)
    entries = rng.permuted(chosen_first[starts + picks], axis=1)
    return data.regroup(parents, entries.ravel(), np.full(len(parents), size))


def _draw(rng: np.random.Generator, available: np.ndarray, size: int, replace: np.ndarray) -> np.ndarray:
    """(rows, size) numbers below `available`. Unless `replace`, a row's first `available` are distinct."""
    picks = np.zeros((len(available), size), dtype=np.int64)
    for slot in range(size):
        fresh = rng.integers(np.maximum(available - slot, 1))
        for taken in np.sort(picks[:, :slot], axis=1).T:  # step over the numbers drawn so far
            fresh += fresh >= taken
        picks[:, slot] = np.where(replace, rng.integers(np.maximum(available, 1)), fresh)
    return picks
