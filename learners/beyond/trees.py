"""Gradient-boosted trees, by LightGBM."""

from typing import Any, Literal, Self

import lightgbm
import numpy as np
from scipy.stats import rankdata

from choicebench.datasets import ChoiceData, InputError
from choicebench.learners import Categorical, Integer, Learner, Real, tunable
from choicebench.learners.beyond.forest import Forest
from choicebench.learners.metrics import log_softmax

MAX_COMPARED_FEATURES = 256  # wider data gets no differences and ranks, which would triple its size
MAX_COLUMNS_PER_TREE = 256
BLOCK = 2**20  # feature values that are worked on at a time
BATCH = 3 * BLOCK  # and that are scored at a time: short columns would spend the time on calls


class BoostedTrees(Learner):
    """Boosted trees on each object's features and on how they compare with the rest of its task."""

    version = 2
    takes_weights = True

    context: bool = True  # whether to add the within-task features
    ranking: Literal["softmax", "lambdarank"] = "softmax"  # the objective for singleton choice
    trees: int = 1000  # at most
    patience: int = 50  # stop after this many trees without a better validation loss
    learning_rate: float = tunable(0.05, Real(0.01, 0.3, log=True))
    leaves: int = tunable(31, Integer(4, 255, log=True))
    min_leaf_objects: int = tunable(40, Integer(5, 200, log=True))
    column_share: float = tunable(0.6, Real(0.2, 1.0))
    penalty: float = tunable(1.0, Real(0.01, 100, log=True))  # on the squared leaf values
    random_splits: bool = tunable(False, Categorical(False, True))  # as in extremely randomised trees

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(0, "penalty")
        self.require_at_least(1e-9, "learning_rate", "column_share")
        self.require_at_least(1, "trees", "patience", "min_leaf_objects")
        self.require_at_least(2, "leaves")
        if self.column_share > 1:
            raise InputError(f"`column_share` must be at most 1, not {self.column_share}.")

    @property
    def uses_context(self) -> bool:
        """Only through the within-task features."""
        return self.context

    @property
    def probabilistic(self) -> bool:
        """LambdaRank's scores are not logits."""
        return self.setting_ == "subset" or self.ranking == "softmax"

    def fit(self, data: ChoiceData, validation: ChoiceData | None = None) -> Self:
        """Add trees until the loss on the validation tasks stops falling."""
        if validation is None:
            data, validation = self.hold_out(data)
        self.scale_ = data.moments()[1]
        options = self._options() | {"early_stopping_round": self.patience}
        training = self._table(data, options)
        held_out = self._table(validation, options, bins_of=training)
        options["feature_fraction"] = self._column_share(training)

        importance = entry_weights(data)

        def softmax_gradients(scores: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
            shares = np.exp(log_softmax(data, scores))
            return importance * (shares - data.labels), importance * shares * (1 - shares)

        def softmax_loss(scores: np.ndarray, _: Any) -> tuple[str, float, bool]:
            losses = -log_softmax(validation, scores)[validation.labels]
            return "log_loss", np.average(losses, weights=validation.weights), False

        if data.setting == "subset":
            options |= {"objective": "binary"}
        elif self.ranking == "lambdarank":
            options |= {"objective": "lambdarank", "eval_at": [10]}
        else:
            options |= {"objective": softmax_gradients, "metric": "None"}
        booster = lightgbm.train(
            options,
            training,
            self.trees,
            valid_sets=[held_out],
            feval=softmax_loss if callable(options["objective"]) else None,
        )
        self.model_, self.trees_ = booster.model_to_string(), booster.num_trees()
        return self

    def predict_scores(self, data: ChoiceData) -> np.ndarray:
        """The sum of the trees."""
        forest = self._forest()
        if not self.context:
            return forest.scores(data.objects)[data.members]
        batch = data.offsets[:-1] // (BATCH // data.n_features)
        batches = np.split(np.arange(len(data)), np.flatnonzero(np.diff(batch)) + 1)
        return np.concatenate([forest.scores(self._rows(data.take(tasks))) for tasks in batches])

    def details(self) -> dict[str, Any]:
        """How many trees were kept."""
        return {"trees": self.trees_}

    def work(self, tasks: int, objects: float) -> float:
        """Grows with the trees allowed."""
        return tasks * objects * self.trees / 50

    def _options(self) -> dict[str, Any]:
        return {
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": self.min_leaf_objects,
            "lambda_l2": self.penalty,
            "extra_trees": self.random_splits,
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,  # else LightGBM picks a layout by timing both
            "num_threads": 0,  # as many as OpenMP is allowed
            "feature_pre_filter": False,
            "verbosity": -1,
        }

    def _column_share(self, table: lightgbm.Dataset) -> float:
        return min(self.column_share, MAX_COLUMNS_PER_TREE / table.num_feature())

    def _forest(self) -> Forest:
        return Forest(self.model_)

    def _rows(self, data: ChoiceData) -> np.ndarray:
        """(entries, columns) what the trees see."""
        if not self.context:
            return data.features
        width = within_task_features(data.objects[None, :1], self.scale_).shape[2]
        rows = np.empty((data.n_entries, width), dtype=data.objects.dtype)
        for _, entries in data.by_size(max_entries=BLOCK // data.n_features):
            members = data.members[entries]
            rows[entries] = within_task_features(data.objects[members], self.scale_)
        return rows

    def _table(
        self, data: ChoiceData, options: dict[str, Any], bins_of: lightgbm.Dataset | None = None
    ) -> lightgbm.Dataset:
        labels = data.labels.astype(np.float32)
        return lightgbm.Dataset(
            self._rows(data), labels, bins_of, entry_weights(data), group=data.sizes, params=options
        ).construct()


def entry_weights(data: ChoiceData) -> np.ndarray:
    """(entries,) each entry's factor in the loss, about 1 for weights of any scale."""
    factors = data.task_weights / data.task_weights.mean()
    if data.setting == "subset":  # metrics count a task by its weight, whatever its size
        factors = factors * data.sizes.mean() / data.sizes
    return factors.repeat(data.sizes)


def within_task_features(x: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Extend (tasks, objects, features) by offsets from the mean, ranks, distance from it and task size."""
    size = x.shape[1]
    # A split can turn on the last digit, so the mean must depend neither on the order nor on a shared offset.
    raised = x - x.min(axis=1, keepdims=True)
    offset = raised - np.sort(raised, axis=1).mean(axis=1, keepdims=True)
    distance = np.linalg.norm(offset / scale, axis=2, keepdims=True)
    compared = [offset, (rankdata(x, axis=1) - 0.5) / size] if x.shape[2] <= MAX_COMPARED_FEATURES else []
    return np.concatenate([x, *compared, distance, np.full_like(distance, size)], axis=2, dtype=x.dtype)
