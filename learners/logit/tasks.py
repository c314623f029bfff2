"""Training tasks with utilities that are linear in the weights, and their multinomial likelihood."""

from functools import cached_property

import numpy as np
from scipy import sparse

from choicebench.datasets import splits
from choicebench.datasets.data import ChoiceData
from choicebench.learners.logit.optimise import Parameters

BLOCK = 2**18  # numbers in a temporary array
WIDE = 256  # columns
SAFE_EXPONENT = 600  # float64 ends at exp(709)


class Tasks:
    """Works on the object table `x`, never on a row per entry: many tasks may share few, wide objects."""

    def __init__(self, data: ChoiceData, x: np.ndarray) -> None:
        self.data, self.x, self.width = data, x, x.shape[1]
        self.choices, self._task_index = np.flatnonzero(data.labels), data.task_index

    @cached_property
    def unit(self) -> np.ndarray:
        """(tasks,) the independent unit, a person or else the task."""
        return splits.units(self.data)

    def utilities(self, weights: np.ndarray) -> np.ndarray:
        """(..., entries) for weights (..., width)."""
        return (weights @ self.x.T).take(self.data.members, axis=-1)

    def columns(self, tasks: np.ndarray, entries: np.ndarray) -> np.ndarray:
        """(objects, tasks, width) what the weights multiply, for entries (objects, tasks)."""
        return self.x.take(self.data.members[entries], axis=0)

    def pull(self, slopes: np.ndarray, by_unit: bool) -> np.ndarray:
        """(units or 1, ..., width) a gradient by the weights, from one by the utilities (..., entries)."""
        rows, members = slopes.reshape(-1, self.data.n_entries), self.data.members
        if by_unit:
            gradient = np.stack([self.pool(weighted_sums(self.data, row, self.x), True) for row in rows], 1)
        else:
            gradient = (np.array([np.bincount(members, row, len(self.x)) for row in rows]) @ self.x)[None]
        return gradient.reshape(len(gradient), *slopes.shape[:-1], self.x.shape[1])

    def pool(self, per_task: np.ndarray, by_unit: bool) -> np.ndarray:
        """Sum (tasks, columns) to (units or 1, columns)."""
        if not by_unit:
            return per_task.sum(axis=0, keepdims=True)
        return per_task if self.data.groups is None else self._membership @ per_task

    def likelihood(self, parameters: Parameters, by_unit: bool) -> tuple[float, Parameters]:
        probabilities, chosen = self.softmax(self.utilities(parameters[0]))
        return chosen.sum(), [self.pull(self.data.labels - probabilities, by_unit)]

    def softmax(self, utilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities (..., entries), and the logarithms (..., tasks) of those of the choices."""
        shifted = utilities - utilities.take(self._choice_of_entry, axis=-1)
        if shifted.max() > SAFE_EXPONENT:  # rare, and the maximum of each task is slow to find
            shifted -= np.maximum.reduceat(shifted, self.data.offsets[:-1], axis=-1)[..., self._task_index]
        weights = np.exp(shifted)
        totals = (self._by_task @ weights.T).T
        weights /= totals.take(self._task_index, axis=-1)
        return weights, shifted.take(self.choices, axis=-1) - np.log(totals)

    def information(self, weights: np.ndarray) -> np.ndarray:
        """(width, width) minus the Hessian of the log-likelihood."""
        probabilities = self.softmax(self.utilities(weights))[0]
        if self.width == self.x.shape[1] > WIDE and 2 * len(self.x) < self.data.n_entries:
            # Second moments less squared means: some digits are lost, but a shared object is visited once.
            rows = self.x * np.sqrt(np.bincount(self.data.members, probabilities, len(self.x)))[:, None]
            means = weighted_sums(self.data, probabilities, self.x)
            return rows.T @ rows - means.T @ means
        total = np.zeros((self.width, self.width))
        for tasks, entries in self.data.by_size(max(2**11, BLOCK // max(1, self.width))):
            columns, shares = self.columns(tasks, entries.T), probabilities[entries.T]
            columns -= np.einsum("ot,otc->tc", shares, columns)
            columns *= np.sqrt(shares)[..., None]
            rows = columns.reshape(entries.size, self.width)
            total += rows.T @ rows
        return total

    @cached_property
    def initial_information(self) -> np.ndarray:
        """At zero weights, where it shows which columns the tasks can tell apart."""
        return self.information(np.zeros(self.width))

    @cached_property
    def _choice_of_entry(self) -> np.ndarray:
        return self.choices[self._task_index]

    @cached_property
    def _by_task(self) -> sparse.csr_array:
        """(tasks, entries) sums over small tasks three times as fast as `reduceat`."""
        entries = self.data.n_entries
        return sparse.csr_array((np.ones(entries), np.arange(entries), self.data.offsets))

    @cached_property
    def _membership(self) -> sparse.csc_array:
        return sparse.csc_array((np.ones(len(self.data)), self.unit, np.arange(len(self.data) + 1)))


def weighted_sums(data: ChoiceData, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
    """(tasks, columns) each task's rows of the object table `x`, added with weights (entries,)."""
    return sparse.csr_array((weights, data.members, data.offsets), shape=(len(data), len(x))) @ x


def task_means(data: ChoiceData, x: np.ndarray) -> np.ndarray:
    return weighted_sums(data, np.repeat(1 / data.sizes, data.sizes), x)


def spread_within_tasks(data: ChoiceData, x: np.ndarray) -> np.ndarray:
    """(columns,) the root mean square distance of an object from the mean of its task."""
    total = np.zeros(x.shape[1])
    for _, entries in data.by_size(BLOCK // max(1, x.shape[1])):
        rows = x.take(data.members[entries.T], axis=0)
        rows -= rows.mean(axis=0)
        total += np.einsum("otc,otc->c", rows, rows)
    return np.sqrt(total / data.n_entries)


def log_sum_exp(values: np.ndarray, axis: int) -> np.ndarray:
    """For finite values, where it is several times as fast as SciPy's."""
    top = values.max(axis=axis, keepdims=True)
    return np.log(np.exp(values - top).sum(axis=axis)) + top.squeeze(axis)
