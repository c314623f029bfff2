"""A constant for each level of a large category, and for each of many alternatives, as sparse columns."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from choicebench.datasets.data import ChoiceData
from choicebench.learners.logit.alternatives import positions


@dataclass(frozen=True)
class Levels:
    """The columns come in *families*: one for each category, then one for the alternatives."""

    codes: dict[str, np.ndarray] = field(default_factory=dict)  # per category, the sorted codes with a column
    alternatives: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, data: ChoiceData, alternatives: list[str] | None = None) -> Levels:
        """A column for every level of the categories that the encoder has kept as codes."""
        codes = {name: np.arange(len(levels)) for name, levels in data.categories.items()}
        return cls(codes, alternatives or [])

    @property
    def counts(self) -> list[int]:
        """The number of columns in each family."""
        return [*map(len, self.codes.values()), len(self.alternatives)]

    @property
    def width(self) -> int:
        """The number of columns."""
        return sum(self.counts)

    @property
    def family(self) -> np.ndarray:
        """(width,) each column's family."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def names(self, data: ChoiceData) -> list[str]:
        """What each column's coefficient is called."""
        names = []
        for name, codes in self.codes.items():
            names += [f"{name}={data.categories[name][code]}" for code in codes]
        return names + [f"asc {name}" for name in self.alternatives]

    def only(self, kept: np.ndarray) -> Levels:
        """Some of the columns, by a mask (width,)."""
        *by_category, named = np.split(kept, np.cumsum(self.counts)[:-1])
        codes = {name: own[mask] for (name, own), mask in zip(self.codes.items(), by_category, strict=True)}
        return Levels(codes, [self.alternatives[index] for index in np.flatnonzero(named)])

    def indicators(self, data: ChoiceData) -> sparse.csr_array:
        """(objects, width) with no entry for a level that is missing or has no column."""
        parts = []
        for name, codes in self.codes.items():
            column = data.objects[:, data.feature_names.index(name)]
            position = np.where(np.isin(column, codes), np.searchsorted(codes, column), len(codes))
            parts.append(_one_hot(position, len(codes)))
        parts.append(_one_hot(positions(data, self.alternatives), len(self.alternatives)))
        return sparse.hstack(parts, format="csr")


def numeric_features(data: ChoiceData) -> list[int]:
    """The positions of the features that do not hold codes."""
    return [index for index, name in enumerate(data.feature_names) if name not in data.categories]


def _one_hot(position: np.ndarray, count: int) -> sparse.csr_array:
    """(objects, count), empty where the position is `count`."""
    found = position < count
    starts = np.append(0, np.cumsum(found))
    return sparse.csr_array((np.ones(starts[-1]), position[found], starts), shape=(len(position), count))
