"""Training tasks with utilities that are linear in the weights, and their multinomial likelihood."""

from collections.abc import Iterator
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
    """Works on the object table, never on a row per entry: many tasks may share few, wide objects.

    Sums over tasks count each by its `importance`, its weight over the mean weight. So the optimiser's
    tolerance means the same for weights of any scale.
    """

    def __init__(
        self,
        data: ChoiceData,
        x: np.ndarray,
        levels: sparse.csr_array | None = None,
        offsets: np.ndarray | float = 0.0,
    ) -> None:
        """The columns are the dense `x`, then the sparse `levels`. These and `offsets` have a row per object."""
        self.data, self.x, self.levels, self.offsets = data, x, levels, offsets
        self.n_dense = x.shape[1]
        self.n_levels = 0 if levels is None else levels.shape[1]
        self.mean_weight = float(data.task_weights.mean())
        self.importance = data.task_weights / self.mean_weight
        self.choices, self._task_index = np.flatnonzero(data.labels), data.task_index
        self._latest: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}

    @property
    def width(self) -> int:
        """The number of weights."""
        return self.n_dense + self.n_levels

    @property
    def observations(self) -> int:
        """The number of terms in the likelihood."""
        return len(self.data)

    @property
    def copies(self) -> float:
        """How many tasks an average one stands for, against a penalty. Weights never make data count for less."""
        return max(self.mean_weight, 1.0)

    @cached_property
    def unit(self) -> np.ndarray:
        """(tasks,) the independent unit, a person or else the task."""
        return splits.units(self.data)

    def importance_of(self, owner: np.ndarray) -> np.ndarray:
        """(owners,) the mean importance of the tasks of each `owner` (tasks,)."""
        return np.bincount(owner, self.importance) / np.bincount(owner)

    def project(self, weights: np.ndarray) -> np.ndarray:
        """(..., objects) the columns times weights (..., width)."""
        products = weights[..., : self.x.shape[1]] @ self.x.T
        if self.levels is not None:
            products += weights[..., self.n_dense :] @ self.levels.T
        return products

    def utilities(self, weights: np.ndarray) -> np.ndarray:
        """(..., entries) for weights (..., width)."""
        return (self.project(weights) + self.offsets).take(self.data.members, axis=-1)

    def columns(self, tasks: np.ndarray, entries: np.ndarray) -> np.ndarray:
        """(objects, tasks, dense) what the dense weights multiply, for entries (objects, tasks)."""
        return self.x.take(self.data.members[entries], axis=0)

    def pull(self, slopes: np.ndarray, by_unit: bool) -> np.ndarray:
        """(units or 1, ..., width) a gradient by the weights, from one by the utilities (..., entries)."""
        rows = slopes.reshape(-1, self.data.n_entries)
        tables = [self.x] if self.levels is None else [self.x, self.levels]
        if by_unit:
            parts = [np.stack([self._by_unit(row, table) for row in rows], axis=1) for table in tables]
        else:
            by_object = np.array([self.by_object(row) for row in rows])
            parts = [(by_object @ table)[None] for table in tables]
        gradient = parts[0] if self.levels is None else np.concatenate(parts, axis=2)
        return gradient.reshape(len(gradient), *slopes.shape[:-1], gradient.shape[2])

    def pool(self, per_task: np.ndarray, by_unit: bool) -> np.ndarray:
        """Sum (tasks, columns) by importance to (units or 1, columns)."""
        if not by_unit:
            return (self.importance @ per_task)[None]
        if self.data.groups is None and self.data.weights is None:
            return per_task
        return self._membership @ per_task

    def by_object(self, per_entry: np.ndarray) -> np.ndarray:
        """Sum (entries,) by importance to (objects,)."""
        if self.data.weights is not None:
            per_entry = per_entry * self.importance[self._task_index]
        return np.bincount(self.data.members, per_entry, len(self.x))

    def likelihood(self, parameters: Parameters, by_unit: bool) -> tuple[float, Parameters]:
        """A `Likelihood` of one block, the weights."""
        probabilities, logs = self.at(parameters[0])
        return self.importance @ logs, [self.pull(self.data.labels - probabilities, by_unit)]

    def at(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`probabilities` for weights (width,). The latest are kept: slope and curvature both need them."""
        if (key := weights.tobytes()) not in self._latest:
            self._latest = {key: self.probabilities(self.utilities(weights))}
        return self._latest[key]

    def probabilities(self, utilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities (..., entries), and the logarithms (..., tasks) of those of the choices."""
        shifted = utilities - utilities.take(self._choice_of_entry, axis=-1)
        if shifted.max() > SAFE_EXPONENT:  # rare, and the maximum of each task is slow to find
            shifted -= np.maximum.reduceat(shifted, self.data.offsets[:-1], axis=-1)[..., self._task_index]
        odds = np.exp(shifted)
        totals = self.data.sum_by_task(odds.T).T
        odds /= totals.take(self._task_index, axis=-1)
        return odds, shifted.take(self.choices, axis=-1) - np.log(totals)

    @property
    def indifference(self) -> np.ndarray:
        """(entries,) the probabilities at zero utility. The information there shows what the tasks identify."""
        return np.repeat(1 / self.data.sizes, self.data.sizes)

    def spread(self) -> np.ndarray:
        """(dense,) the root mean square distance of an object from its task's mean, which is all that counts."""
        total = np.zeros(self.n_dense)
        for tasks, entries in self._blocks:
            columns = self.columns(tasks, entries)
            columns -= columns.mean(axis=0)
            total += self.importance[tasks] @ np.einsum("otc,otc->tc", columns, columns)
        return np.sqrt(total / (self.importance @ self.data.sizes))

    def information(self, probabilities: np.ndarray) -> np.ndarray:
        """(width, width) minus the Hessian of the log-likelihood, where it has these probabilities."""
        dense = self.dense_information(probabilities)
        if self.levels is None:
            return dense
        between = self.mixed_information(probabilities)
        return np.block([[dense, between.T], [between, self.level_information(probabilities).toarray()]])

    def dense_information(self, probabilities: np.ndarray) -> np.ndarray:
        """(dense, dense) a block of `information`."""
        if self.n_dense == self.x.shape[1] > WIDE and 2 * len(self.x) < self.data.n_entries:
            # Second moments less squared means: some digits are lost, but a shared object is visited once.
            rows = self.x * np.sqrt(self.by_object(probabilities))[:, None]
            means = self._averaging(probabilities) @ self.x
            return rows.T @ rows - means.T @ means
        total = np.zeros((self.n_dense, self.n_dense))
        for _, _, rows in self._deviations(probabilities):
            total += rows.T @ rows
        return total

    def mixed_information(self, probabilities: np.ndarray) -> np.ndarray:
        """(levels, dense) a block of `information`."""
        assert self.levels is not None
        total = np.zeros((self.n_levels, self.n_dense))
        for entries, roots, rows in self._deviations(probabilities):
            total += self.levels[self.data.members[entries]].T @ (rows * roots[:, None])
        return total

    def level_information(self, probabilities: np.ndarray) -> sparse.csr_array:
        """(levels, levels) a block of `information`."""
        assert self.levels is not None
        means = self._averaging(probabilities) @ self.levels
        return self.levels.T @ (self.levels * self.by_object(probabilities)[:, None]) - means.T @ means

    def level_curvatures(self, probabilities: np.ndarray) -> np.ndarray:
        """(levels,) the diagonal of `level_information`, in memory that grows with the entries alone."""
        assert self.levels is not None
        means = self._averaging(probabilities) @ self.levels
        return self.by_object(probabilities) @ self.levels - (means**2).sum(axis=0)

    def _averaging(self, probabilities: np.ndarray) -> sparse.csr_array:
        """(tasks, objects) which gives each task's expected row, times the root of its importance."""
        return by_task(self.data, probabilities * np.sqrt(self.importance)[self._task_index])

    def _deviations(self, probabilities: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Per block: its entries, the root of their mass, and that times their centred columns."""
        for tasks, entries in self._blocks:
            columns, shares = self.columns(tasks, entries), probabilities[entries]
            columns -= np.einsum("ot,otc->tc", shares, columns)
            roots = np.sqrt(shares * self.importance[tasks])
            columns *= roots[..., None]
            yield entries.ravel(), roots.ravel(), columns.reshape(entries.size, self.n_dense)

    def _by_unit(self, slopes: np.ndarray, table: np.ndarray | sparse.csr_array) -> np.ndarray:
        sums = self.pool(by_task(self.data, slopes) @ table, True)
        return sums.toarray() if isinstance(sums, sparse.sparray) else sums

    @cached_property
    def _blocks(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Tasks of equal size, few enough to hold their columns, and their entries (objects, tasks)."""
        blocks = self.data.by_size(max(2**11, BLOCK // max(1, self.n_dense)))
        return [(tasks, np.ascontiguousarray(entries.T)) for tasks, entries in blocks]

    @cached_property
    def _choice_of_entry(self) -> np.ndarray:
        return self.choices[self._task_index]

    @cached_property
    def _membership(self) -> sparse.csc_array:
        return sparse.csc_array((self.importance, self.unit, np.arange(len(self.data) + 1)))


def by_task(data: ChoiceData, factors: np.ndarray) -> sparse.csr_array:
    """(tasks, objects) which adds up each task's rows of an object table, with factors (entries,)."""
    return sparse.csr_array((factors, data.members, data.offsets), shape=(len(data), len(data.objects)))


def task_means(data: ChoiceData, x: np.ndarray) -> np.ndarray:
    """(tasks, columns) the mean of each task's rows of the object table `x`."""
    return by_task(data, np.repeat(1 / data.sizes, data.sizes)) @ x


def log_sum_exp(values: np.ndarray, axis: int) -> np.ndarray:
    """For finite values, where it is several times as fast as SciPy's."""
    top = values.max(axis=axis, keepdims=True)
    return np.log(np.exp(values - top).sum(axis=axis)) + top.squeeze(axis)
