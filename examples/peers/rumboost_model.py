"""RUMBoost (Salvadé and Hillel 2024) as a plugin."""

from typing import Self

import lightgbm
import numpy as np
import pandas as pd
from rumboost.rumboost import rum_train
from wide import Layout, Wide

from choicebench.datasets import ChoiceData
from choicebench.learners import Learner


class RUMBoost(Learner):
    """A sum of boosted stumps for each slot, with the paper's rate and early stopping.

    The paper also constrains the sign of each effect, which takes knowledge of the dataset.
    """

    settings = ("singleton",)
    probabilistic = True

    rounds: int = 3000  # at most

    def fit(self, data: ChoiceData, validation: ChoiceData) -> Self:
        """The package takes every alternative as available, so availability is given as a feature."""
        self.layout_ = Layout.of(data)
        training, held_out = (_table(self.layout_.wide(part)) for part in (data, validation))
        names = training.data.columns
        structure = [
            {"columns": [name for name in names if name.startswith((f"slot{slot}_", "shared_"))]}
            for slot in range(self.layout_.slots)
        ]
        options = {
            "objective": "multiclass",
            "num_classes": self.layout_.slots,
            "learning_rate": 0.1,
            "max_depth": 1,
            "early_stopping_round": 100,
            "seed": self.seed,
            "verbosity": -1,
        }
        self.model_ = rum_train(options, training, structure, self.rounds, valid_sets=[held_out])
        return self

    def predict_scores(self, data: ChoiceData) -> np.ndarray:
        """The utilities after the best round."""
        wide = self.layout_.wide(data)
        utilities = self.model_.predict(
            _table(wide), num_iteration=self.model_.best_iteration, utilities=True
        )
        return utilities[wide.entries]


def _table(wide: Wide) -> lightgbm.Dataset:
    parts = [pd.DataFrame(wide.shared).add_prefix("shared_")]
    for slot in range(wide.own.shape[1]):
        own = np.column_stack([wide.own[:, slot], wide.available[:, slot]])
        parts.append(pd.DataFrame(own).add_prefix(f"slot{slot}_"))
    table = pd.concat(parts, axis=1)
    return lightgbm.Dataset(table, wide.choices, free_raw_data=False, params={"verbosity": -1})
