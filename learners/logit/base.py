"""What the logit models share: standardised columns, constants per alternative, and the linear utility."""

import numpy as np

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.errors import InputError, unknown
from choicebench.datasets.splits import stream
from choicebench.learners.logit.alternatives import alternatives, positions
from choicebench.learners.logit.estimator import Estimator
from choicebench.learners.logit.inference import Directions
from choicebench.learners.logit.optimise import Block
from choicebench.learners.logit.tasks import BLOCK, Tasks, spread_within_tasks


class Logit(Estimator):
    """The columns are the features, then an indicator `asc NAME` for each alternative but the base."""

    settings = ("singleton",)
    uses_context = True  # with nests or mixed tastes, a third object can change the order of two others

    constants: bool = False
    base: str | int | None = None  # the alternative without a constant; naming it turns constants on

    def _tasks(self, data: ChoiceData) -> Tasks:
        """Fix the columns. Their unit is their spread within tasks, the only variation that a logit sees."""
        self.constants_ = self._alternatives_with_constants(data)
        self.columns_ = [*data.feature_names, *(f"asc {name}" for name in self.constants_)]
        self._check_width(len(self.columns_))
        if taken := set(data.feature_names) & set(self.columns_[data.n_features :]):
            raise InputError(f"The feature '{min(taken)}' has the name of a constant. Rename it.")
        mean, scale = data.moments()
        self.mean_ = np.append(mean, np.zeros(len(self.constants_)))
        self.scale_ = np.append(scale, np.ones(len(self.constants_)))
        x = self._table(data.objects, positions(data, self.constants_))
        spread = spread_within_tasks(data, x)
        self.varies_ = spread > 1e-10
        spread[~self.varies_] = 1
        self.scale_ *= spread
        x /= spread
        return Tasks(data, x)

    def _coefficients(self, tasks: Tasks) -> Block:
        """The linear coefficients, a Newton step from zero. Notes which of them the tasks identify."""
        directions = Directions.of(tasks.initial_information, self._ridge)
        self.identified_ = directions.identified
        slope = tasks.pull(tasks.data.labels - np.repeat(1 / tasks.data.sizes, tasks.data.sizes), False)[0]
        return Block(directions.basis @ (slope @ directions.basis), directions.basis)

    def _multinomial(self, tasks: Tasks) -> Block:
        """The linear coefficients at the multinomial logit's maximum, where the larger models start."""
        block = self._coefficients(tasks)
        return Block(self._maximise(tasks.likelihood, [block], len(tasks.data))[0], block.basis)

    def _in_units(self, weights: np.ndarray, further: dict[str, float] | None = None) -> dict[str, float]:
        """The columns' coefficients by name, followed by a model's `further` estimates."""
        values = np.where(self.identified_[: len(weights)], weights / self.scale_, np.nan)
        named = dict(zip(self.columns_, values.tolist(), strict=True))
        if taken := named.keys() & (further or {}):
            raise InputError(f"The feature '{min(taken)}' has the name of another estimate. Rename it.")
        return named | (further or {})

    def _scattered(self, coefficients: Block, count: int, tasks: int) -> np.ndarray:
        """(count, columns) random weights, under which the utilities within a task differ by about 1."""
        assert coefficients.basis is not None
        rank = coefficients.basis.shape[1]
        noise = stream(self.seed, "start").normal(size=(count, rank))
        return noise @ coefficients.basis.T * np.sqrt(tasks / max(1, rank))

    def _project(self, data: ChoiceData, weights: np.ndarray) -> np.ndarray:
        """(..., objects) the object table times weights (..., columns), a few rows at a time."""
        position, step = positions(data, self.constants_), BLOCK // len(self.columns_)
        blocks = (slice(start, start + step) for start in range(0, len(data.objects), step))
        return np.concatenate([weights @ self._table(data.objects[at], position[at]).T for at in blocks], -1)

    def _table(self, objects: np.ndarray, position: np.ndarray) -> np.ndarray:
        x = np.hstack([objects, position[:, None] == np.arange(len(self.constants_))], dtype=np.float64)
        x -= self.mean_
        x /= self.scale_
        return x

    def _alternatives_with_constants(self, data: ChoiceData) -> list[str]:
        if not self.constants and self.base is None:
            return []
        names = alternatives(data)
        base = names[0] if self.base is None else str(self.base)
        if base not in names:
            raise unknown("`base` alternative", base, names[:100])
        return [name for name in names if name != base]
