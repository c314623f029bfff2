"""Make features numeric and complete, with statistics from the training data alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.errors import InputError
from choicebench.learners.level_effects import level_effects, with_held_out_effects

MAX_LEVELS = 100  # a category with more is *large*: indicators would take rows times levels of memory
MAX_SAMPLE = 100_000  # objects from which a median is taken, if it fills no gap in training
DOES_NOT_APPLY = " does not apply"  # ends the name of such an indicator


@dataclass(frozen=True)
class Encoder:
    """How each feature becomes columns of numbers.

    - A category becomes indicators `name=level`.
    - A large category stays one column of codes, for a learner that `takes_levels`. For others it becomes
      `name effect`, how much a level attracts choices, and binary digits that tell all levels apart.
    - A gap gets the median, and an indicator `name is missing`.
    - A feature that is empty wherever some alternative is offered does not apply to that alternative. It is 0
      there, or the base level, with an indicator `name does not apply`.
    """

    medians: dict[str, float]  # of every numeric feature
    gaps: list[str]  # numeric features with missing values in training
    levels: dict[str, list[str]]  # per category that is not large, the levels with an indicator
    bases: dict[str, str] | None = None  # and the one without, if any; None in files that did not keep it
    inapplicable: dict[str, list[str]] = field(default_factory=dict)  # the alternatives that lack a feature
    large: dict[str, list[str]] = field(default_factory=dict)  # per large category, its sorted levels
    effects: dict[str, np.ndarray] = field(default_factory=dict)  # of those levels; empty if codes are kept

    @classmethod
    def fit(cls, data: ChoiceData, keep_levels: bool = False) -> Encoder:
        """Take the statistics from training tasks.

        Args:
            data: The tasks, as they were read or encoded already.
            keep_levels: Whether a large category stays a column of codes, NaN where unseen or missing.
        """
        medians, gaps, levels, bases, inapplicable, large, effects = {}, [], {}, {}, {}, {}, {}
        uses = np.bincount(data.members, data.task_weights.repeat(data.sizes), len(data.objects))
        for name, column in zip(data.feature_names, data.objects.T, strict=True):
            empty = np.isnan(column)
            seen = _levels_in(data, name) if name in data.categories else []
            if len(seen) > MAX_LEVELS:
                large[name] = seen
                if not keep_levels:
                    effects[name] = level_effects(data, _codes(data, name, seen)[data.members], len(seen))
                continue

            lacking = _alternatives_without(data, empty)
            if lacking:
                inapplicable[name] = lacking
            has_gaps = (empty & ~_is_among(data, lacking)).any()
            if name not in data.categories:
                step = 1 if has_gaps else len(column) // MAX_SAMPLE + 1
                medians[name] = _median(column[::step], uses[::step])
                if has_gaps:
                    gaps.append(name)
            elif has_gaps or len(seen) < 2:  # gaps serve as the base
                levels[name] = seen
            else:
                bases[name], levels[name] = seen[0], seen[1:]
        return cls(medians, gaps, levels, bases, inapplicable, large, effects)

    @property
    def categories(self) -> list[str]:
        """The features that must come as categories."""
        return [*self.levels, *self.large]

    @property
    def inputs(self) -> list[str]:
        """All features that the data must have."""
        return [*self.medians, *self.categories]

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The names of the encoded columns. Columns of codes come last."""
        names = [*self.medians, *(f"{name} is missing" for name in self.gaps)]
        for name, levels in self.levels.items():
            names += [f"{name}={level}" for level in levels]
        names += [name + DOES_NOT_APPLY for name in self._marked]
        for name, levels in self.large.items():
            if name in self.effects:
                names += [f"{name} effect", *(f"{name} digit {place + 1}" for place in _places(levels))]
            else:
                names.append(name)
        return tuple(names)

    def transform(self, data: ChoiceData) -> ChoiceData:
        """Encode tasks. Features are matched by name. Data that is encoded already passes unchanged."""
        names = self.feature_names
        kept = {name: tuple(levels) for name, levels in self.large.items() if name not in self.effects}
        numbers = data.objects[:, : len(names) - len(kept)]
        if data.feature_names == names and data.categories == kept and np.isfinite(numbers).all():
            return data
        self._check(data)
        objects = np.empty((len(data.objects), len(names)), dtype=data.objects.dtype)
        for target, column in zip(objects.T, self._columns(data), strict=True):
            target[:] = column
        return replace(data, objects=objects, feature_names=names, categories=kept)

    def transform_training(self, data: ChoiceData, seed: int) -> ChoiceData:
        """Encode the tasks that `fit` saw, so that no task's own choice enters its features."""
        encoded = self.transform(data)
        if not self.effects:
            return encoded
        codes = {f"{name} effect": _codes(data, name, self.large[name]) for name in self.effects}
        return with_held_out_effects(encoded, codes, seed)

    def unseen_levels(self, data: ChoiceData) -> dict[str, list[str]]:
        """Per category that has any, the sorted levels of these tasks that training did not have."""
        found = {}
        for name, levels in (self.levels | self.large).items():
            if name not in data.categories:
                continue
            known = {*levels, (self.bases or {}).get(name)}
            unseen = [level for level in _levels_in(data, name) if level not in known]
            may_be_the_base = self.bases is None and len(unseen) == 1
            if unseen and not may_be_the_base:
                found[name] = unseen
        return found

    def unexpected_gaps(self, data: ChoiceData) -> dict[str, int]:
        """Per numeric feature that had no gaps in training and has some here, how many get the median."""
        counts = {
            name: int(np.sum(np.isnan(_column(data, name)) & ~self._not_applying(data, name)))
            for name in self.medians
            if name not in self.gaps
        }
        return {name: count for name, count in counts.items() if count}

    @property
    def _marked(self) -> list[str]:
        """Features that the same alternatives lack share the indicator of the first of them."""
        first: dict[tuple[str, ...], str] = {}
        for name, alternatives in self.inapplicable.items():
            first.setdefault(tuple(alternatives), name)
        return list(first.values())

    def _columns(self, data: ChoiceData) -> Iterator[np.ndarray]:
        """(objects,) for each of `feature_names`."""
        for name, median in self.medians.items():
            column = _column(data, name)
            yield np.where(self._not_applying(data, name), 0, np.where(np.isnan(column), median, column))
        for name in self.gaps:
            yield np.isnan(_column(data, name)) & ~self._not_applying(data, name)
        for name, levels in self.levels.items():
            codes = _codes(data, name, levels)
            yield from (codes == code for code in range(len(levels)))
        for name in self._marked:
            yield self._not_applying(data, name)
        for name, levels in self.large.items():
            codes = _codes(data, name, levels)
            if name in self.effects:
                yield np.append(self.effects[name], 0)[codes]
                yield from ((codes + 1) >> place & 1 for place in _places(levels))
            else:
                yield np.where(codes < 0, np.nan, codes)

    def _not_applying(self, data: ChoiceData, name: str) -> np.ndarray:
        """(objects,) true where the feature is empty because it does not apply."""
        if name not in self.inapplicable:
            return np.zeros(len(data.objects), dtype=bool)
        empty = np.isnan(_column(data, name))
        return empty if data.object_ids is None else empty & _is_among(data, self.inapplicable[name])

    def _check(self, data: ChoiceData) -> None:
        categories = set(self.categories)
        for name in self.inputs:
            if name not in data.feature_names:
                raise InputError(f"The model was fitted with the feature '{name}', which this data lacks.")
            column = _column(data, name)
            if np.isinf(column).any():
                raise InputError(f"The feature '{name}' has infinite values. Mend them or leave them empty.")
            if (name in categories) != (name in data.categories) and not np.isnan(column).all():
                was, now = ("text", "numbers") if name in categories else ("numbers", "text")
                raise InputError(
                    f"The feature '{name}' held {was} when the model was fitted, but holds {now} here."
                )


def _column(data: ChoiceData, name: str) -> np.ndarray:
    return data.objects[:, data.feature_names.index(name)]


def _levels_in(data: ChoiceData, name: str) -> list[str]:
    """The sorted levels that the objects have. `data.categories` may list more, such as a test part's."""
    column = _column(data, name)
    return sorted(data.categories[name][code] for code in np.unique(column[~np.isnan(column)].astype(int)))


def _codes(data: ChoiceData, name: str, levels: Sequence[str]) -> np.ndarray:
    """(objects,) the position of each object's level among `levels`, or -1."""
    position = {level: code for code, level in enumerate(levels)}
    renumbered = np.array([*(position.get(level, -1) for level in data.categories.get(name, ())), -1])
    return renumbered[np.nan_to_num(_column(data, name), nan=-1).astype(int)]


def _places(levels: Sequence[str]) -> range:
    """The binary digits that number the levels from 1. Zero stands for an unseen one."""
    return range(len(levels).bit_length())


def _alternatives_without(data: ChoiceData, empty: np.ndarray) -> list[str]:
    """The alternatives whose every object is `empty`. Ids that are many or unique name no alternatives."""
    if data.object_ids is None or not empty.any() or empty.all():
        return []
    names, alternative = np.unique(data.object_ids, return_inverse=True)
    if len(names) > MAX_LEVELS or len(names) == data.n_entries:
        return []
    return [str(name) for name in names[np.bincount(alternative, ~empty) == 0]]


def _is_among(data: ChoiceData, alternatives: list[str]) -> np.ndarray:
    if data.object_ids is None or not alternatives:
        return np.zeros(len(data.objects), dtype=bool)
    return np.isin(data.object_ids.astype(str), alternatives)


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    """The median of the values that are present, as if each were repeated by its weight. Without any, 0."""
    counted = ~np.isnan(values) & (weights > 0)
    values, weights = values[counted], weights[counted]
    if not len(values):
        return 0.0
    if weights.min() == weights.max():  # a plain sort is several times as fast, and faster than `np.median`
        return float(np.sort(values)[[(len(values) - 1) // 2, len(values) // 2]].mean())
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    middles = [np.searchsorted(below, below[-1] / 2, side=side) for side in ("left", "right")]
    return float(values[order[middles]].mean())
