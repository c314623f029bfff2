"""Fit the parts on the same folds, and weigh them by their out-of-fold logits."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from choicebench.datasets import ChoiceData, splits
from choicebench.learners.auto import parts
from choicebench.learners.auto.side_by_side import attributes_to_show, named_alternatives, side_by_side
from choicebench.learners.auto.stack import Logits, log_loss, stack_weights, stacked
from choicebench.learners.auto.trees import FOLDS
from choicebench.learners.base import Learner
from choicebench.learners.model import Model

MIN_TASKS_FOR_RULES = 1000  # the specialists need so many, to learn a rule and to show that they have
CLEARLY = 0.9  # a log-loss below this share of another is clearly better; people's choices show no such gaps
NETWORK, TWIN = "choice-net", "choice-net without context"
TREES, SIDE_BY_SIDE = "trees", "trees side by side"


class Auto(Learner):
    """A stack of a logit, networks and trees, with and without context. It needs no search."""

    version = 2
    takes_weights: ClassVar[bool] = True
    takes_levels: ClassVar[bool] = True
    cross_fits: ClassVar[bool] = True
    uses_context = True
    probabilistic = True

    effort: float = 1.0  # scales the networks' steps and the most trees allowed

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(1e-9, "effort")

    def fit(self, data: ChoiceData) -> Self:
        """Start with the networks. They show whether the choices follow a rule, or are noisy as people's are."""
        self.models_: dict[str, list[Model]] = {}
        alternatives = named_alternatives(data)
        self.attributes_ = attributes_to_show(data, alternatives)
        network, twin = parts.networks(data, self.effort)
        logits = {NETWORK: self._cross_fit(NETWORK, network, data), TWIN: self._cross_fit(TWIN, twin, data)}
        if _context_is_decisive(data, logits) and self._fit_rule(data, logits[NETWORK]):
            return self

        if linear := parts.logit(data, alternatives):
            logits["logit"] = self._cross_fit("logit", linear, data)
        for name in (TREES, SIDE_BY_SIDE if self.attributes_ else "trees without context"):
            seen = self._as_seen_by(name, data)
            logits[name] = self._cross_fit(name, parts.trees(seen, self.effort, context=name == TREES), seen)
        self.out_of_fold_ = self._weigh(data, logits)
        return self

    def predict_scores(self, data: ChoiceData) -> np.ndarray:
        """(entries,) the weighted sum of the parts' logits, each the mean over its folds."""
        logits = {}
        for name, models in self.models_.items():
            seen = self._as_seen_by(name, data)
            logits[name] = np.mean([model.logits(seen) for model in models], axis=0)
        return stacked(data, logits, self.weights_)

    def details(self) -> dict[str, Any]:
        """The parts' weights, and the log-loss of each and of the stack on tasks that they did not train on."""
        return {"mix": self.weights_, "held_out_log_loss": self.losses_}

    def work(self, tasks: int, objects: float) -> float:
        """About three times that of its main network."""
        return 3 * self.effort * parts.ChoiceNet().work(tasks, objects)

    def _model(self, learner: Learner) -> Model:
        return Model(replace(learner, seed=self.seed, metric="log_loss", decision="threshold"))

    def _as_seen_by(self, name: str, data: ChoiceData) -> ChoiceData:
        return side_by_side(data, self.attributes_) if name == SIDE_BY_SIDE else data

    def _cross_fit(self, name: str, learner: Learner, data: ChoiceData) -> np.ndarray:
        """Fit a part once without each fold, unless it does so itself. Returns its out-of-fold logits."""
        if learner.cross_fits:
            model = self._model(learner).fit(data)
            self.models_[name] = [model]
            return model.learner.out_of_fold_
        folds = splits.inner_folds(data, FOLDS, self.seed)
        self.models_[name], logits = [], np.empty(data.n_entries)
        for fold in np.unique(folds):
            left_out = folds == fold
            held_out = data.take(left_out)
            kept = held_out if left_out.all() else data.take(~left_out)  # a single task has no folds
            model = self._model(learner).fit(kept, held_out)
            self.models_[name].append(model)
            logits[left_out.repeat(data.sizes)] = model.logits(held_out)
        return logits

    def _fit_rule(self, data: ChoiceData, network_logits: np.ndarray) -> bool:
        """Try the specialists on one split, as they are slow. If they clearly win, they make the stack."""
        left_out = splits.inner_folds(data, 2 * FOLDS, self.seed) == 0
        kept, held_out, entries = data.take(~left_out), data.take(left_out), left_out.repeat(data.sizes)
        models = {
            name: self._model(learner).fit(kept, held_out)
            for name, learner in parts.specialists(data, self.effort).items()
        }
        logits = {name: model.logits(held_out) for name, model in models.items()}
        best = min(log_loss(held_out, own) for own in logits.values())
        if best > CLEARLY * log_loss(held_out, network_logits[entries]):
            return False
        self.models_ = {NETWORK: self.models_[NETWORK]} | {name: [model] for name, model in models.items()}
        self.out_of_fold_ = np.full(data.n_entries, np.nan)
        self.out_of_fold_[entries] = self._weigh(held_out, {NETWORK: network_logits[entries]} | logits)
        return True

    def _weigh(self, data: ChoiceData, logits: Logits) -> np.ndarray:
        """Fix the weights, drop the parts without any, and return the stack's logits."""
        self.weights_ = stack_weights(data, logits)
        together = stacked(data, logits, self.weights_)
        self.losses_ = {name: log_loss(data, own) for name, own in (logits | {"stack": together}).items()}
        self.models_ = {name: models for name, models in self.models_.items() if self.weights_[name] > 0}
        return together


def _context_is_decisive(data: ChoiceData, logits: Logits) -> bool:
    """Whether the rivals, beyond their number, explain clearly more than each object alone does."""
    if len(data) < MIN_TASKS_FOR_RULES:
        return False
    alone = {TWIN: logits[TWIN]}
    baseline = log_loss(data, stacked(data, alone, stack_weights(data, alone)))
    return log_loss(data, logits[NETWORK]) < CLEARLY * baseline
