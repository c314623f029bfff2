"""Chapter 5's number problems: the choice depends on how often each digit occurs in the task."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from choicebench.datasets.base import Generated
from choicebench.datasets.data import ChoiceData, Setting
from choicebench.datasets.errors import InputError
from choicebench.datasets.generated.geometric import one_hot_best
from choicebench.datasets.real.digit_images import MNIST
from choicebench.datasets.real.origins import Source
from choicebench.datasets.real.published import FromFiles, departures
from choicebench.datasets.real.sampling import distinct_integers, distinct_objects, redraw_until
from choicebench.datasets.splits import stream

DIGITS = 10


@dataclass(frozen=True, kw_only=True)
class MnistSets(Generated, FromFiles):
    """Tasks of distinct images from one pool. They carry no ids, which would lead back to the digits."""

    packages: ClassVar[tuple[str, ...]] = ("torch",)
    setting: ClassVar[Setting] = "subset"

    def source(self) -> Source:
        """The four IDX files, or the test set and a sample."""
        return MNIST

    def draw(self, sources: list[Path], seed: int, tasks: int, objects: int) -> ChoiceData:
        """Tasks of images, each described by the CNN's features."""
        from choicebench.datasets.real.digit_features import encoded_digits  # torch takes seconds to load

        pool = encoded_digits(sources)
        features, digits = pool["features"], pool["digits"]
        members = self.pick(stream(seed, type(self).__name__, tasks, objects), digits, tasks, objects)
        chosen = self.choose(occurrences(digits[members]), features, members, seed)
        reduced = departures(images=(len(digits), 60_000), **{"for the CNN": (int(pool["trained"]), 10_000)})
        return ChoiceData.from_members(features, members, chosen, self.setting, sample="; ".join(reduced))

    def pick(self, rng: np.random.Generator, digits: np.ndarray, tasks: int, objects: int) -> np.ndarray:
        """(tasks, objects) images of the pool."""
        return redraw_until(
            lambda members: self.accept(occurrences(digits[members])),
            lambda count: distinct_objects(rng, len(digits), count, objects),
            tasks,
        )

    def accept(self, counts: np.ndarray) -> np.ndarray:
        """(tasks,) which draws make a task, given how often each object's digit occurs."""
        return np.ones(len(counts), dtype=bool)

    def choose(self, counts: np.ndarray, features: np.ndarray, members: np.ndarray, seed: int) -> np.ndarray:
        """(tasks, objects) the choices, given how often each object's digit occurs and the pool's features."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Mode(MnistSets):
    """Choose all images of the most frequent digits (MNIST)."""

    def choose(self, counts: np.ndarray, features: np.ndarray, members: np.ndarray, seed: int) -> np.ndarray:
        """Every digit that ties for the most frequent counts."""
        return counts == counts.max(axis=1, keepdims=True)


@dataclass(frozen=True, kw_only=True)
class ModeSingleton(Mode):
    """Choose the image of the most frequent digit that points farthest from a hidden direction (MNIST)."""

    setting: ClassVar[Setting] = "singleton"

    def accept(self, counts: np.ndarray) -> np.ndarray:
        """One digit must be more frequent than all others."""
        most = counts.max(axis=1)
        return (counts == most[:, None]).sum(axis=1) == most

    def choose(self, counts: np.ndarray, features: np.ndarray, members: np.ndarray, seed: int) -> np.ndarray:
        """The hidden direction depends on the seed alone."""
        direction = stream(seed, "mode direction").standard_normal(features.shape[1:])
        cosines = features @ direction / np.maximum(np.linalg.norm(features, axis=1), 1e-12)
        modal = super().choose(counts, features, members, seed)
        return one_hot_best(np.where(modal, -cosines[members], -np.inf))


@dataclass(frozen=True, kw_only=True)
class Unique(MnistSets):
    """Choose the images whose digit occurs only once (MNIST)."""

    def accept(self, counts: np.ndarray) -> np.ndarray:
        """At least two digits must be unique. The thesis does not say so, but its figures need it."""
        return (counts == 1).sum(axis=1) >= 2

    def choose(self, counts: np.ndarray, features: np.ndarray, members: np.ndarray, seed: int) -> np.ndarray:
        """The images whose digit occurs once."""
        return counts == 1


@dataclass(frozen=True, kw_only=True)
class UniqueSingleton(Unique):
    """Choose the one image whose digit occurs only once (MNIST)."""

    setting: ClassVar[Setting] = "singleton"

    def pick(self, rng: np.random.Generator, digits: np.ndarray, tasks: int, objects: int) -> np.ndarray:
        """Draw the digits first, since few random tasks have exactly one unique digit."""
        available = np.bincount(digits, minlength=DIGITS)
        if available.min() < objects - 1:
            raise InputError(f"A digit has only {available.min()} images. Lower `objects` from {objects}.")
        wanted, ends = one_unique_digit(rng, tasks, objects), np.cumsum(available)
        ranks = distinct_integers(rng, (ends - available)[wanted], ends[wanted])
        return np.argsort(digits, kind="stable")[ranks]


@dataclass(frozen=True, kw_only=True)
class UniqueOneHot(Generated):
    """Choose the one digit that occurs only once, with one-hot digits as objects."""

    def draw(self, sources: list[Path], seed: int, tasks: int, objects: int) -> ChoiceData:
        """Tasks that share the ten one-hot objects."""
        digits = one_unique_digit(stream(seed, "unique-onehot", tasks, objects), tasks, objects)
        table = np.eye(DIGITS, dtype=np.float32)
        return ChoiceData.from_members(table, digits, occurrences(digits) == 1, "singleton")


def occurrences(digits: np.ndarray) -> np.ndarray:
    """(tasks, objects) how often each object's digit occurs in its task."""
    cells = np.arange(len(digits))[:, None] * DIGITS + digits
    return np.bincount(cells.ravel())[cells]


def one_unique_digit(rng: np.random.Generator, tasks: int, objects: int) -> np.ndarray:
    """(tasks, objects) one uniform digit, and pairs of the others; the last pair may grow to three."""
    if objects == 2:
        raise InputError("No task of 2 digits has exactly one that is unique. Change `objects`.")
    pairs = (objects - 1) // 2
    unique = rng.integers(DIGITS, size=(tasks, 1))
    others = (unique + rng.integers(1, DIGITS, size=(tasks, pairs))) % DIGITS
    repeated = others[:, np.minimum(np.arange(objects - 1) // 2, pairs - 1)]
    return rng.permuted(np.hstack([unique, repeated]), axis=1)
