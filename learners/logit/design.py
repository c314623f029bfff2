"""The columns that a linear utility multiplies: what they hold, and their units."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from choicebench.datasets.data import ChoiceData
from choicebench.learners.logit.alternatives import positions
from choicebench.learners.logit.levels import Levels
from choicebench.learners.logit.tasks import BLOCK

INTERCEPT = "(intercept)"


@dataclass(frozen=True)
class Terms:
    """Dense columns in the user's units: features, constants, covariates times constants, and an intercept."""

    features: list[int]  # positions among the data's features
    alternatives: list[str] = field(default_factory=list)  # those with a constant
    covariates: list[int] = field(
        default_factory=list
    )  # positions of the features that are crossed with them
    intercept: bool = False

    @property
    def width(self) -> int:
        """The number of terms."""
        return len(self.features) + len(self.alternatives) * (1 + len(self.covariates)) + self.intercept

    def names(self, data: ChoiceData) -> list[str]:
        """What each term's coefficient is called."""
        names = [data.feature_names[index] for index in self.features]
        names += [f"asc {name}" for name in self.alternatives]
        for index in self.covariates:
            names += [f"{data.feature_names[index]} x {name}" for name in self.alternatives]
        if self.intercept:
            names.append(INTERCEPT)
        return names

    def blocks(self, data: ChoiceData) -> Iterator[tuple[slice, np.ndarray]]:
        """A few objects at a time: their rows of the object table, and their terms (objects, width)."""
        position, step = positions(data, self.alternatives), BLOCK // max(1, self.width)
        for start in range(0, len(data.objects), step):
            rows = slice(start, start + step)
            objects, constants = data.objects[rows], position[rows, None] == np.arange(len(self.alternatives))
            parts = [objects.take(self.features, axis=1), constants]
            parts += [objects[:, [index]] * constants for index in self.covariates]
            if self.intercept:
                parts.append(np.ones((len(objects), 1)))
            yield rows, np.hstack(parts, dtype=np.float64)


@dataclass(frozen=True)
class Design:
    """The columns with a weight: the free terms, standardised, and then the levels."""

    terms: Terms
    free: np.ndarray  # the positions of the terms with a weight
    mean: np.ndarray  # (free,)
    scale: np.ndarray  # (free,)
    fixed: np.ndarray  # (terms,) the coefficients that the user has set, and zeros
    levels: Levels = field(default_factory=Levels)

    @classmethod
    def all_free(cls, terms: Terms, mean: np.ndarray, scale: np.ndarray) -> Design:
        """A weight for every term, and no levels."""
        return cls(terms, np.arange(terms.width), mean, scale, np.zeros(terms.width))

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.free) + self.levels.width

    def table(self, data: ChoiceData) -> np.ndarray:
        """(objects, free) the dense columns."""
        x = np.empty((len(data.objects), len(self.free)))
        for rows, terms in self.terms.blocks(data):
            x[rows] = self._standardised(terms)
        return x

    def offsets(self, data: ChoiceData) -> np.ndarray | float:
        """(objects,) the utility from the fixed coefficients."""
        if not self.fixed.any():
            return 0.0
        return np.concatenate([terms @ self.fixed for _, terms in self.terms.blocks(data)])

    def project(self, data: ChoiceData, weights: np.ndarray) -> np.ndarray:
        """(..., objects) the columns times weights (..., width), without ever holding them all."""
        dense, of_levels = np.split(weights, [len(self.free)], axis=-1)
        parts = [dense @ self._standardised(terms).T for _, terms in self.terms.blocks(data)]
        products = np.concatenate(parts, axis=-1)
        if self.levels.width:
            products += of_levels @ self.levels.indicators(data).T
        return products

    def utilities(self, data: ChoiceData, weights: np.ndarray) -> np.ndarray:
        """(..., objects) as `project`, with the offsets."""
        return self.project(data, weights) + self.offsets(data)

    def _standardised(self, terms: np.ndarray) -> np.ndarray:
        x = terms if len(self.free) == self.terms.width else terms.take(self.free, axis=1)
        x -= self.mean
        x /= self.scale
        return x
