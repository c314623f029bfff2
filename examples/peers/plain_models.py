"""What a researcher would try first, with LightGBM and scikit-learn alone."""

from typing import Self

import lightgbm
import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import OneHotEncoder
from wide import Layout, Wide

from choicebench.datasets import ChoiceData
from choicebench.learners import Learner


class PlainLightGBM(Learner):
    """A classifier with LightGBM's defaults and early stopping: one row for each task, one class for each slot."""

    settings = ("singleton",)
    probabilistic = True
    takes_weights = True

    def fit(self, data: ChoiceData, validation: ChoiceData) -> Self:
        """Stop after 50 trees without a gain."""
        self.layout_ = Layout.of(data)
        training, held_out = self._table(data), self._table(validation)
        options = {
            "objective": "multiclass",
            "num_class": self.layout_.slots,
            "early_stopping_round": 50,
            "seed": self.seed,
            "verbosity": -1,
        }
        self.booster_ = lightgbm.train(options, training, 2000, valid_sets=[held_out])
        return self

    def predict_scores(self, data: ChoiceData) -> np.ndarray:
        """The classes' logits."""
        wide = self.layout_.wide(data)
        return np.asarray(self.booster_.predict(_rows(wide), raw_score=True))[wide.entries]

    def _table(self, data: ChoiceData) -> lightgbm.Dataset:
        wide = self.layout_.wide(data)
        return lightgbm.Dataset(_rows(wide), wide.choices, weight=data.weights)


class ItemLogistic(Learner):
    """A logistic regression on the features, a term for each item, and the task's size."""

    settings = ("subset",)
    probabilistic = True
    takes_levels = True

    def fit(self, data: ChoiceData, validation: ChoiceData) -> Self:
        """The penalty is the best of five on `validation`."""
        self.is_item_ = np.isin(data.feature_names, list(data.categories))
        self.mean_, self.scale_ = (moment[~self.is_item_] for moment in data.moments())
        self.indicators_ = OneHotEncoder(handle_unknown="ignore").fit(self._levels(data))
        design, held_out = self._design(data), self._design(validation)
        fits = [
            LogisticRegression(C=c, max_iter=1000).fit(design, data.labels, _weights(data))
            for c in (0.001, 0.01, 0.1, 1, 10)
        ]
        losses = [
            log_loss(validation.labels, fit.predict_proba(held_out), sample_weight=_weights(validation))
            for fit in fits
        ]
        self.model_ = fits[np.argmin(losses)]
        return self

    def predict_scores(self, data: ChoiceData) -> np.ndarray:
        """The logits."""
        return self.model_.decision_function(self._design(data))

    def _levels(self, data: ChoiceData) -> np.ndarray:
        return np.column_stack([data.features[:, self.is_item_], data.sizes[data.task_index]])

    def _design(self, data: ChoiceData) -> sparse.csr_array:
        """The size enters as its logarithm, and with an indicator for each value."""
        numbers = (data.features[:, ~self.is_item_] - self.mean_) / self.scale_
        log_size = np.log(data.sizes[data.task_index])[:, None]
        return sparse.hstack([self.indicators_.transform(self._levels(data)), numbers, log_size]).tocsr()


def _rows(wide: Wide) -> np.ndarray:
    return np.hstack([wide.shared, wide.own.reshape(len(wide.own), -1), wide.available])


def _weights(data: ChoiceData) -> np.ndarray:
    """The log-loss counts each task alike, whatever its size."""
    return (data.sizes.mean() / data.sizes)[data.task_index]
