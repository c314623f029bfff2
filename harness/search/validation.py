"""A search's inner splits, and its trials' predictions for the tasks that they hold out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from choicebench.datasets import splits
from choicebench.datasets.base import Dataset
from choicebench.datasets.data import ChoiceData
from choicebench.datasets.errors import InputError
from choicebench.harness.search.budget import INNER_FOLDS, InnerSplits
from choicebench.learners.metrics import Prediction


@dataclass(frozen=True)
class Validation:
    """The inner splits of one training part."""

    train: ChoiceData
    positions: list[splits.Split]

    @classmethod
    def of(cls, dataset: Dataset, train: ChoiceData, wanted: InnerSplits, seed: int) -> Validation:
        """As many distinct splits as are wanted, or as the groups and times allow."""
        has_own_splits = train.times is not None or (train.parts is not None and np.ptp(train.parts) > 0)
        found: dict[bytes, splits.Split] = {}
        for repeat in range(wanted.count):
            try:
                if wanted.are_folds and not has_own_splits:
                    kept, held_out = splits.cross_validation(train, INNER_FOLDS, seed, repeat)
                else:
                    kept, held_out = dataset.inner_split(train, wanted.share, seed, repeat)
            except InputError:
                if not found:
                    raise
                break
            found[held_out.tobytes()] = kept, held_out
        return cls(train, list(found.values()))

    @cached_property
    def parts(self) -> list[tuple[ChoiceData, ChoiceData]]:
        """Each split's tasks to fit on, and to score."""
        return [(self.train.take(kept), self.train.take(held_out)) for kept, held_out in self.positions]

    @cached_property
    def tasks(self) -> ChoiceData:
        """The held-out tasks of all splits, one split after the other."""
        return self.train.take(self._held_out)

    @cached_property
    def units(self) -> np.ndarray:
        """For each of `tasks`, its independent unit. A task that several splits hold out counts once."""
        return np.unique(splits.units(self.train)[self._held_out], return_inverse=True)[1]

    def joined(self, parts: list[Prediction]) -> Prediction:
        """One prediction for `tasks`, from one for each split."""
        return Prediction(
            self.tasks,
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.chosen for part in parts]),
            np.concatenate([part.logits for part in parts]),
        )

    def restored(self, content: bytes) -> Prediction | None:
        """The reverse of `as_file`. None for a damaged file, whose fits can be repeated."""
        try:
            table = pq.read_table(pa.BufferReader(content))
        except pa.ArrowException, OSError:
            return None
        if len(table) != self.tasks.n_entries:
            return None
        scores, chosen, logits = (table[name].to_numpy() for name in ("score", "predicted", "logit"))
        return Prediction(self.tasks, scores, chosen, logits)

    def as_file(self, prediction: Prediction) -> bytes:
        """Parquet, with a row for each entry of `tasks`."""
        split = np.repeat(np.arange(len(self.positions)), [len(held_out) for _, held_out in self.positions])
        columns = {
            "split": split.repeat(self.tasks.sizes),
            "task": self._held_out.repeat(self.tasks.sizes),
            "score": prediction.scores,
            "logit": prediction.logits,
            "predicted": prediction.chosen,
            "chosen": self.tasks.labels,
        }
        sink = pa.BufferOutputStream()
        pq.write_table(pa.table(columns), sink, compression="zstd", use_dictionary=["split", "task"])
        return sink.getvalue().to_pybytes()

    @cached_property
    def _held_out(self) -> np.ndarray:
        return np.concatenate([held_out for _, held_out in self.positions])
