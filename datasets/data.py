"""The one container for choice data.

An *entry* is one object's place in one task. Choices, scores and predictions are flat arrays with one value
per entry, task after task.
"""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from choicebench.datasets.errors import InputError

Setting = Literal["singleton", "subset"]
TASK_FIELDS = ("task_ids", "groups", "times", "parts", "weights")
ARRAY_FIELDS = ("objects", "members", "offsets", "chosen", "object_ids", "grades", *TASK_FIELDS)


@dataclass(frozen=True, eq=False, repr=False)
class ChoiceData:
    """Tasks of varying size that index into one table of objects. Ids are numbers or NumPy strings."""

    objects: np.ndarray  # (objects, features) floats; NaN is a missing value
    members: np.ndarray  # (entries,) rows of `objects`
    offsets: np.ndarray  # (tasks + 1,) task t owns the entries offsets[t]:offsets[t + 1]
    chosen: np.ndarray | None  # (entries,) booleans; None where the choices are unknown or hidden
    setting: Setting
    feature_names: tuple[str, ...] = ()
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # these columns hold level codes
    object_ids: np.ndarray | None = None  # (objects,) such as the alternative's name
    task_ids: np.ndarray | None = None  # (tasks,)
    groups: np.ndarray | None = None  # (tasks,) such as the person; splits keep a group together
    times: np.ndarray | None = None  # (tasks,) numbers; splits then hold out the latest tasks
    parts: np.ndarray | None = None  # (tasks,) the official fold, from 0, that tests on the task
    grades: np.ndarray | None = None  # (objects,) a ranking that labels sub-tasks; hidden with the choices
    sample: str = ""  # how this differs from the published dataset of its name, if it does
    notes: tuple[str, ...] = ()  # what the loader dropped, filled in or inferred
    weights: np.ndarray | None = None  # (tasks,) a task of weight 2 counts like two copies of it
    reading: Mapping[str, Any] = field(default_factory=dict)  # table options that read new files alike

    def __post_init__(self) -> None:
        if self.objects.ndim != 2:
            raise InputError(f"`objects` must have the shape (objects, features), not {self.objects.shape}.")
        for name in ARRAY_FIELDS:
            if (array := getattr(self, name)) is not None:
                view = array.view()
                view.flags.writeable = False  # learners and trials share these arrays
                object.__setattr__(self, name, view)
        if not self.feature_names:
            object.__setattr__(self, "feature_names", tuple(f"x{i + 1}" for i in range(self.n_features)))
        if len(self.feature_names) != self.n_features:
            raise InputError(f"Got {len(self.feature_names)} names for {self.n_features} features.")
        if self.offsets[0] != 0 or self.offsets[-1] != len(self.members) or (self.sizes < 1).any():
            raise InputError("`offsets` must rise from 0 to the number of entries: no task may be empty.")
        if self.weights is not None:
            usable = np.isfinite(self.weights) & (self.weights > 0)
            if self.weights.shape != (len(self),) or not usable.all():
                raise InputError(f"`weights` must hold a number above 0 for each of the {len(self)} tasks.")
        if self.chosen is None:
            return
        if self.chosen.shape != self.members.shape or self.chosen.dtype != bool:
            raise InputError(f"`chosen` must hold one boolean for each of the {len(self.members)} entries.")
        if self.setting == "singleton" and (self.sum_by_task(self.chosen) != 1).any():
            raise InputError("Singleton data needs exactly one chosen object in every task.")

    @classmethod
    def from_arrays(
        cls, x: np.ndarray, chosen: np.ndarray | None, setting: Setting, **extra: Any
    ) -> ChoiceData:
        """Tasks of equal size: `x` is (tasks, objects, features) and `chosen` (tasks, objects)."""
        tasks, size, features = x.shape
        objects = x.reshape(-1, features).astype(np.result_type(x, np.float32), copy=False)
        return cls.from_members(
            objects, np.arange(tasks * size).reshape(tasks, size), chosen, setting, **extra
        )

    @classmethod
    def from_members(
        cls,
        objects: np.ndarray,
        members: np.ndarray,
        chosen: np.ndarray | None,
        setting: Setting,
        **extra: Any,
    ) -> ChoiceData:
        """Tasks of equal size that share objects: `members` and `chosen` are (tasks, objects)."""
        offsets = np.arange(len(members) + 1) * members.shape[1]
        flat = None if chosen is None else chosen.ravel().astype(bool)
        return cls(objects, members.ravel(), offsets, flat, setting, **extra)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        shape = f"{len(self)} tasks, {self.n_entries} entries, {self.n_features} features"
        return f"ChoiceData({self.setting}, {shape})"

    @property
    def n_entries(self) -> int:
        """The number of objects in all tasks together."""
        return len(self.members)

    @property
    def n_features(self) -> int:
        """The number of columns."""
        return self.objects.shape[1]

    @cached_property
    def sizes(self) -> np.ndarray:
        """(tasks,) the number of objects in each task."""
        return np.diff(self.offsets)

    @property
    def task_weights(self) -> np.ndarray:
        """(tasks,) `weights`, or ones if the data has none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def task_index(self) -> np.ndarray:
        """(entries,) the position of each entry's task."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def features(self) -> np.ndarray:
        """(entries, features). A copy, which is large where many tasks share few objects."""
        return self.objects[self.members]

    @property
    def labels(self) -> np.ndarray:
        """`chosen`, for code that cannot do without it."""
        if self.chosen is None:
            raise InputError("This data has no choices. They are needed to fit and hidden while predicting.")
        return self.chosen

    def sum_by_task(self, values: np.ndarray) -> np.ndarray:
        """Sum (entries, ...) to (tasks, ...)."""
        return np.add.reduceat(values, self.offsets[:-1], dtype=np.result_type(values, np.int64))

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's mean and standard deviation over the entries. A constant one gets deviation 1."""
        per_entry = None if self.weights is None else self.weights.repeat(self.sizes)
        uses = np.bincount(self.members, per_entry, minlength=len(self.objects))
        weights = uses / uses.sum()
        step = max(1, 2**20 // self.n_features)
        blocks = [slice(start, start + step) for start in range(0, len(self.objects), step)]
        mean = np.sum([weights[rows] @ self.objects[rows] for rows in blocks], axis=0)
        scale = np.sqrt(np.sum([weights[rows] @ (self.objects[rows] - mean) ** 2 for rows in blocks], axis=0))
        return mean, np.where(scale > 1e-11 * np.abs(mean), scale, 1.0)

    def padded(self, tasks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The entries of some tasks and their mask, both (tasks, objects). Padding repeats the last entry."""
        sizes = self.sizes[tasks, None]
        slots = np.arange(sizes.max())
        return self.offsets[tasks, None] + np.minimum(slots, sizes - 1), slots < sizes

    def by_size(self, max_entries: int = 2**20) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """All tasks in unpadded blocks of equal size: their positions, and entries as (tasks, objects)."""
        order = np.argsort(self.sizes, kind="stable")
        for tasks in np.split(order, np.flatnonzero(np.diff(self.sizes[order])) + 1):
            size = self.sizes[tasks[0]]
            step = max(1, max_entries // size)
            for start in range(0, len(tasks), step):
                block = tasks[start : start + step]
                yield block, self.offsets[block, None] + np.arange(size)

    def argsort(self, keys: np.ndarray) -> np.ndarray:
        """(entries,) every task's entries by rising key; ties keep their order."""
        order = np.empty(self.n_entries, dtype=np.int64)
        for _, entries in self.by_size():
            within_task = np.argsort(keys[entries], axis=1, kind="stable")
            order[entries] = entries[:, :1] + within_task
        return order

    def entries_of(self, tasks: np.ndarray) -> np.ndarray:
        """The entries of some tasks, flat and in the order given."""
        sizes = self.sizes[tasks]
        return np.repeat(self.offsets[tasks] - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())

    def take(self, tasks: np.ndarray) -> ChoiceData:
        """Some tasks, by position or by a boolean mask."""
        tasks = np.arange(len(self))[tasks]
        return self.regroup(tasks, self.entries_of(tasks), self.sizes[tasks])

    def regroup(self, tasks: np.ndarray, entries: np.ndarray, sizes: np.ndarray) -> ChoiceData:
        """New tasks: the i-th has the next `sizes[i]` of `entries`, and the ids of task `tasks[i]`.

        Objects that no task uses are dropped, so that a training part holds no trace of the test part.
        """
        members = self.members[entries]
        used = np.zeros(len(self.objects), dtype=bool)
        used[members] = True
        per_task = {
            name: getattr(self, name)[tasks] for name in TASK_FIELDS if getattr(self, name) is not None
        }
        return replace(
            self,
            objects=self.objects if used.all() else self.objects[used],
            object_ids=None if self.object_ids is None else self.object_ids[used],
            grades=None if self.grades is None else self.grades[used],
            members=(np.cumsum(used) - 1)[members],
            offsets=np.concatenate([[0], np.cumsum(sizes)]),
            chosen=None if self.chosen is None else self.chosen[entries],
            **per_task,
        )

    def shuffled(self, rng: np.random.Generator) -> ChoiceData:
        """The same tasks with their objects in random order, so that ties cannot profit from the order."""
        order = self.argsort(rng.random(self.n_entries))
        return replace(
            self, members=self.members[order], chosen=None if self.chosen is None else self.chosen[order]
        )

    def unlabelled(self) -> ChoiceData:
        """The same tasks without their choices, or their weights, which can follow from the choices."""
        if self.chosen is None and self.weights is None:
            return self
        return replace(self, chosen=None, grades=None, weights=None)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that a learner or a split can see."""
        digest = hashlib.sha256(
            repr((self.setting, self.feature_names, sorted(self.categories.items()))).encode()
        )
        for name in ARRAY_FIELDS:
            if (array := getattr(self, name)) is not None:
                digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
                digest.update(np.ascontiguousarray(array).view(np.uint8).data)
        return digest.hexdigest()[:16]
