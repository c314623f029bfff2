"""What a twin's cell stores for the picture of the effect, so that a report needs no model and no data."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.folds import Fold
from choicebench.datasets.splits import stream
from choicebench.harness.context.columns import Columns
from choicebench.harness.context.lifts import lift_rows
from choicebench.harness.context.offers import offer_rows
from choicebench.harness.context.situations import situation_rows
from choicebench.harness.context.twins import CONTEXT, TASTES
from choicebench.learners.model import Model

MAX_ENTRIES = 100_000  # of either part; a random sample of the tasks stands for more
MAX_PAIRS = 10_000_000  # of objects within those tasks


def picture_rows(twin: str, model: Model, fold: Fold) -> dict[str, Iterable[tuple[Any, ...]]]:
    """The rows of the tables `situations`, `lifts` and `offers`."""
    if twin == TASTES:
        return {}
    train, test = (_sample(fold.pool, part) for part in (fold.train_tasks, fold.test_tasks))
    columns, prediction = Columns.of(train), model.prediction(test)
    situations = situation_rows(test, columns, prediction.probabilities)
    if twin != CONTEXT:
        return {"situations": situations}
    return {
        "situations": situations,
        "lifts": lift_rows(model, prediction, fold.pool, columns),
        "offers": offer_rows(train, test, columns),
    }


def _sample(pool: ChoiceData, tasks: np.ndarray) -> ChoiceData:
    """In random order, and the same for every twin."""
    tasks = stream(0, "picture").permutation(tasks)
    sizes = pool.sizes[tasks]
    fitting = (sizes.cumsum() <= MAX_ENTRIES) & ((sizes**2).cumsum() <= MAX_PAIRS)
    return pool.take(tasks[: max(1, fitting.sum())])
