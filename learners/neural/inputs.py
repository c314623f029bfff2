"""From encoded choice data to the table of objects that a network reads."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.errors import InputError
from choicebench.learners.neural.embeddings import (
    BinsBySize,
    Embedding,
    Levels,
    PiecewiseLinear,
    embedding_knots,
)

MAX_CODE = 2**24  # the whole numbers that float32 holds exactly
SCREENED_TASKS = 100  # on which most columns show at once that they vary within a task


@dataclass(frozen=True)
class Inputs:
    """What the training data says of its columns. In the table, the numbers come before the categories."""

    mean: np.ndarray  # of each number
    scale: np.ndarray
    curved: list[int]  # the numbers that get piecewise-linear functions...
    knots: np.ndarray  # ...with these standardised knots
    levels: dict[str, int] = field(default_factory=dict)  # how many each category has
    covariates: list[int] = field(default_factory=list)  # columns that are constant within every task

    @classmethod
    def of(cls, data: ChoiceData, bins: int | BinsBySize, find_covariates: bool) -> Self:
        """Measure the training data."""
        levels = {name: len(data.categories[name]) for name in data.feature_names if name in data.categories}
        if sum(levels.values()) > MAX_CODE:
            raise InputError(f"A network takes {MAX_CODE:,} levels at most. Leave out the largest category.")
        is_number = _is_number(data)
        complete = replace(data, objects=np.nan_to_num(data.objects)) if levels else data
        mean, scale = (moment[is_number] for moment in complete.moments())
        curved, knots = embedding_knots(_numbers(data), bins)
        knots = (knots - mean[curved, None]) / scale[curved, None]
        inputs = cls(mean, scale, curved, knots, levels)
        if find_covariates:
            return replace(inputs, covariates=_constant_within_tasks(data, inputs.table(data)))
        return inputs

    def table(self, data: ChoiceData) -> np.ndarray:
        """(objects, columns) in float32: standardised numbers, then codes that run on through all categories."""
        table = np.empty(data.objects.shape, dtype=np.float32)
        numbers = table[:, : len(self.mean)]
        # Centring comes first, so that large values keep their digits.
        np.subtract(_numbers(data), self.mean, out=numbers, casting="same_kind")
        numbers /= self.scale.astype(np.float32)
        first_code = 1
        for column, (name, count) in enumerate(self.levels.items(), start=len(self.mean)):
            table[:, column] = np.nan_to_num(data.objects[:, data.feature_names.index(name)] + first_code)
            first_code += count
        return table

    def embedding(self, channels: int, units: int, members: int) -> Embedding:
        """A new module that turns rows of the table into features."""
        curves = PiecewiseLinear(self.curved, self.knots, channels, members) if self.curved else None
        levels = Levels(sum(self.levels.values()), units, members) if self.levels else None
        return Embedding(len(self.mean), curves, levels)

    def is_covariate(self, channels: int, units: int) -> np.ndarray:
        """(features,) true for those of the embedding's features that stem from a covariate."""
        numbers = np.arange(len(self.mean))
        categories = len(self.mean) + np.arange(len(self.levels))
        sources = np.concatenate([numbers, np.repeat(self.curved, channels), np.repeat(categories, units)])
        return np.isin(sources, self.covariates)


def _is_number(data: ChoiceData) -> np.ndarray:
    return np.array([name not in data.categories for name in data.feature_names], dtype=bool)


def _numbers(data: ChoiceData) -> np.ndarray:
    return data.objects[:, _is_number(data)] if data.categories else data.objects


def _constant_within_tasks(data: ChoiceData, table: np.ndarray) -> list[int]:
    firsts = data.members[data.offsets[:-1]].repeat(data.sizes)
    few = slice(data.offsets[min(SCREENED_TASKS, len(data))])
    candidates = np.flatnonzero((table[data.members[few]] == table[firsts[few]]).all(axis=0))
    return [
        int(column) for column in candidates if (table[data.members, column] == table[firsts, column]).all()
    ]
