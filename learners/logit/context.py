"""The linear context logit of Tomlinson and Benson (KDD 2021), and its test against the multinomial logit."""

from itertools import product
from typing import Any, Self

import numpy as np

from choicebench.datasets.data import ChoiceData
from choicebench.learners.logit.base import Logit
from choicebench.learners.logit.likelihood_ratio import likelihood_ratio
from choicebench.learners.logit.optimise import Parameters
from choicebench.learners.logit.tasks import Tasks, by_task, task_means
from choicebench.learners.space import Integer, tunable


class ContextLogit(Logit):
    """A logit whose coefficients shift with the task's mean object.

    The utility is (w + A m) . x, where m is the task's mean object less the mean over the training tasks.

    With more than `rank` features, A acts on that many principal components of m.
    """

    version = 1

    rank: int = tunable(16, Integer(2, 24))
    test: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(1, "rank")

    def predict_scores(self, data: ChoiceData) -> np.ndarray:
        """The utilities."""
        design = self.design_
        weights, effects = _parts(self.parameters_[0], len(design.free), len(self.axes_))
        axes = np.pad(self.axes_, [(0, 0), (0, design.levels.width)])
        terms = design.project(data, np.vstack([weights, axes]))
        context = (task_means(data, terms[1:].T) - self.centre_) * self.gain_
        own = terms[0] + design.offsets(data)
        return own[data.members] + _context_utilities(data, terms[1:], context, effects)

    def details(self) -> dict[str, Any]:
        """With the likelihood-ratio test, where it holds."""
        return super().details() | ({"context_test": self.context_test_} if self.context_test_ else {})

    def _twin(self, **changes: Any) -> Self:
        return super()._twin(test=False, **changes)

    def _fit(self, data: ChoiceData) -> None:
        plain, design = self._tasks(data), self.design_
        # Features of the task itself, such as income, would pass differences in taste off as context.
        features = np.flatnonzero(self.varies_ & (design.free < len(design.terms.features)))
        tasks = self._with_context(plain, features)
        coefficients = self._coefficients(tasks)
        self.identified_, identified_effects = _parts(self.identified_, plain.n_dense, len(self.axes_))
        named = [self.columns_[column] for column in features] if len(features) <= self.rank else []
        names = [f"{trait} x mean {context}" for trait, context in product(named, named)]

        def report(parameters: Parameters) -> dict[str, float]:
            weights, effects = _parts(parameters[0], plain.n_dense, len(self.axes_))
            if not names:
                return self._in_units(weights)
            units = np.outer(1 / design.scale[features], self.gain_ / design.scale[features]).ravel()
            values = np.where(identified_effects, effects * units, np.nan)
            return self._in_units(weights, dict(zip(names, values.tolist(), strict=True)))

        self._estimate(tasks, self._linear_model(tasks, coefficients, report))
        self.context_test_ = likelihood_ratio(plain, tasks) if self.test else None

    def _with_context(self, plain: Tasks, features: np.ndarray) -> ContextTasks:
        """Fix the axes that A acts on, and the units of the context along them."""
        means = task_means(plain.data, plain.x)
        if len(features) <= self.rank:
            self.axes_ = np.eye(plain.n_dense)[features]
        else:
            self.axes_ = _components(means, plain.importance, features, self.rank)
        self._check_width(plain.n_dense + len(self.axes_) ** 2)
        context = means @ self.axes_.T
        self.centre_ = plain.importance @ context / len(context)
        spread = np.sqrt(plain.importance @ (context - self.centre_) ** 2 / len(context))
        self.gain_ = np.divide(1, spread, where=spread > 1e-10, out=np.zeros_like(spread))
        return ContextTasks(plain, plain.x @ self.axes_.T, (context - self.centre_) * self.gain_)


class ContextTasks(Tasks):
    """Adds a dense column for each product of an object's trait and its task's context, without storing them."""

    def __init__(self, plain: Tasks, traits: np.ndarray, context: np.ndarray) -> None:
        super().__init__(plain.data, plain.x, plain.levels, plain.offsets)
        self.traits, self.context = traits, context  # (objects, rank) and (tasks, rank)
        self.n_dense += traits.shape[1] ** 2

    def utilities(self, weights: np.ndarray) -> np.ndarray:
        """(entries,) for weights (width,)."""
        effects = weights[self.x.shape[1] : self.n_dense]
        return super().utilities(weights) + _context_utilities(
            self.data, self.traits.T, self.context, effects
        )

    def columns(self, tasks: np.ndarray, entries: np.ndarray) -> np.ndarray:
        """(objects, tasks, dense) with the products."""
        products = self.traits[self.data.members[entries]][..., None] * self.context[tasks, None]
        return np.concatenate([super().columns(tasks, entries), products.reshape(*entries.shape, -1)], axis=2)

    def pull(self, slopes: np.ndarray, by_unit: bool) -> np.ndarray:
        """(units or 1, width) for slopes (entries,)."""
        sums = by_task(self.data, slopes) @ self.traits
        if by_unit:
            effects = self.pool((sums[..., None] * self.context[:, None]).reshape(len(sums), -1), True)
        else:
            effects = ((sums.T * self.importance) @ self.context).reshape(1, -1)
        dense, of_levels = np.split(super().pull(slopes, by_unit), [self.x.shape[1]], axis=1)
        return np.hstack([dense, effects, of_levels])


def _parts(values: np.ndarray, dense: int, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """The values of the design's columns, and those of A, which lie between its dense columns and its levels."""
    effects = slice(dense, dense + rank**2)
    return np.delete(values, effects), values[effects]


def _context_utilities(
    data: ChoiceData, traits: np.ndarray, context: np.ndarray, effects: np.ndarray
) -> np.ndarray:
    """(entries,) for traits (rank, objects) and contexts (tasks, rank)."""
    tastes, utilities = effects.reshape(len(traits), len(traits)) @ context.T, np.zeros(data.n_entries)
    for trait, taste in zip(traits, tastes, strict=True):
        utilities += trait[data.members] * taste.repeat(data.sizes)
    return utilities


def _components(means: np.ndarray, importance: np.ndarray, features: np.ndarray, count: int) -> np.ndarray:
    """(count, columns) the directions, among some features, in which the task means vary most."""
    rows = means[:, features]
    rows -= importance @ rows / len(rows)
    rows *= np.sqrt(importance)[:, None]
    axes = np.zeros((count, means.shape[1]))
    axes[:, features] = np.linalg.eigh(rows.T @ rows)[1][:, : -count - 1 : -1].T
    return axes
