"""The thesis's generalised linear model: a logistic regression that judges each object alone."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.errors import InputError
from choicebench.learners.logit.design import INTERCEPT, Design, Terms
from choicebench.learners.logit.levels import Levels, numeric_features
from choicebench.learners.logit.linear import INTERCEPT_VALUE, Linear
from choicebench.learners.logit.optimise import Parameters
from choicebench.learners.logit.tasks import Tasks


class BinaryTasks(Tasks):
    """Each object is chosen or not by itself, with the sigmoid of its utility."""

    @property
    def observations(self) -> int:
        """The number of entries."""
        return self.data.n_entries

    def probabilities(self, utilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities (entries,), and the logarithms (tasks,) of those of the chosen sets."""
        surprise = np.logaddexp(0, np.where(self.data.labels, -utilities, utilities))
        return expit(utilities), -self.data.sum_by_task(surprise)

    @property
    def indifference(self) -> np.ndarray:
        """(entries,) even odds."""
        return np.full(self.data.n_entries, 0.5)

    def spread(self) -> np.ndarray:
        """Ones: all variation counts, and the columns are standardised."""
        return np.ones(self.n_dense)

    def dense_information(self, probabilities: np.ndarray) -> np.ndarray:
        """(dense, dense) a block of `information`."""
        rows = self.x * np.sqrt(self._variances(probabilities))
        return rows.T @ rows

    def mixed_information(self, probabilities: np.ndarray) -> np.ndarray:
        """(levels, dense) a block of `information`."""
        return (self.levels * self._variances(probabilities)).T @ self.x

    def level_information(self, probabilities: np.ndarray) -> sparse.csr_array:
        """(levels, levels) a block of `information`."""
        assert self.levels is not None
        return (self.levels * self._variances(probabilities)).T @ self.levels

    def level_curvatures(self, probabilities: np.ndarray) -> np.ndarray:
        """(levels,) the diagonal of `level_information`."""
        assert self.levels is not None
        return self._variances(probabilities)[:, 0] @ self.levels

    def _variances(self, probabilities: np.ndarray) -> np.ndarray:
        return self.by_object(probabilities * (1 - probabilities))[:, None]


class GenLinear(Linear):
    """Logistic regression on each object alone.

    P(chosen) = sigmoid(w . x + b). The thesis's code minimises a hinge loss instead."""

    version = 1
    settings = ("subset",)
    uses_context = False
    tasks_kind = BinaryTasks

    def predict_scores(self, data: ChoiceData) -> np.ndarray:
        """The logits."""
        return self.design_.utilities(data, self.parameters_[0])[data.members]

    def _fit(self, data: ChoiceData) -> None:
        if INTERCEPT in self._fixed:
            raise InputError(f"{INTERCEPT} cannot be `fixed`. Fix the coefficients of features only.")
        tasks = self._prepare(data, Terms(numeric_features(data), intercept=True), Levels.of(data))
        design, last = self.design_, tasks.n_dense - 1

        def report(parameters: Parameters) -> dict[str, float]:
            weights, slopes = parameters[0], self._in_units(parameters[0])
            del slopes[INTERCEPT]
            shift = weights[: tasks.n_dense] @ (design.mean / design.scale)
            return {INTERCEPT: INTERCEPT_VALUE * weights[last] - shift} | slopes

        self._estimate(tasks, self._linear_model(tasks, self._coefficients(tasks), report))

    @property
    def _observation(self) -> str:
        return "object"

    def _design_of_format_1(self, state: dict[str, Any]) -> Design:
        terms = Terms(list(range(len(state["mean_"]))), intercept=True)
        return Design.all_free(
            terms, np.append(state["mean_"], 0), np.append(state["scale_"], 1 / INTERCEPT_VALUE)
        )
