"""Validation during a fit, and the choice of the weights to keep."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.splits import stream
from choicebench.learners.metrics import LOG_LOSS
from choicebench.learners.model import held_out_prediction
from choicebench.learners.neural.batching import capped
from choicebench.learners.neural.schedule import Step

if TYPE_CHECKING:
    from choicebench.learners.neural.learner import NeuralLearner

MIN_TASKS_FOR_METRIC = 500  # on fewer validation tasks, the loss picks the best epoch more steadily
BLOWN_UP_FACTOR, BLOWN_UP_MARGIN = 2, 0.02  # by which a held-out log-loss then exceeds the lowest so far
HOPELESS = 10  # times the log-loss of guessing

Curve = list[dict[str, float]]  # step, epoch, loss, validation


class Checkpoint(NamedTuple):
    """How the weights did at one validation."""

    step: int
    merit: float  # larger is better
    log_loss: float  # on the held-out tasks
    training_loss: float


class Monitor:
    """Scores the held-out tasks as training goes, and remembers the weights to keep."""

    def __init__(self, learner: NeuralLearner, validation: ChoiceData) -> None:
        if validation.sizes.max() > learner.max_objects:
            validation = capped(validation, learner.max_objects, stream(learner.seed, "validation"))
        self.learner, self.data = learner, validation
        self.source = learner.on_device(validation)
        self.batch = self.source.whole(learner.validation_lanes(validation))
        self.curve: Curve = []
        self.checkpoints: list[Checkpoint] = []
        self.best, self.lowest_log_loss = 0, math.inf  # `best` is a position in `checkpoints`
        self.best_weights: dict[str, Tensor] = {}

    @property
    def since_best(self) -> int:
        """The number of validations."""
        return len(self.checkpoints) - 1 - self.best

    def validate(self, step: Step, training_loss: float) -> None:
        """Extend the curve, and remember the weights if they are the best so far."""
        learner = self.learner
        scores = learner.held_out_scores(self.source, self.batch)
        if not np.isfinite(scores).all():
            raise FloatingPointError(f"Training diverged in epoch {step.epoch}.")
        prediction = held_out_prediction(learner, self.data, scores)
        value, log_loss = learner.metric_.value(prediction), LOG_LOSS.value(prediction)
        self.curve.append(
            {"step": step.number, "epoch": step.epoch, "loss": training_loss, "validation": value}
        )

        checkpoint = Checkpoint(step.number, self._merit(value, log_loss), log_loss, training_loss)
        self.checkpoints.append(checkpoint)
        self.lowest_log_loss = min(self.lowest_log_loss, log_loss)
        if self._rank(checkpoint) >= self._rank(self.checkpoints[self.best]) or not self.best_weights:
            self.best = len(self.checkpoints) - 1
            self.best_weights = {name: part.clone() for name, part in learner.modules().state_dict().items()}

    def settle(self) -> int:
        """Leave the learner with the weights to keep, and return their step."""
        kept = self.checkpoints[self.best if self.learner.keep == "best" else -1]
        guessing = math.log(self.data.sizes.max() + 1 if self.data.setting == "singleton" else 2)
        if min(kept.log_loss, kept.training_loss) > HOPELESS * guessing:
            raise FloatingPointError(f"Training diverged: the log-loss is {kept.log_loss:.3g}.")
        if self.learner.keep == "best":
            self.learner.modules().load_state_dict(self.best_weights)
        return kept.step

    def _rank(self, checkpoint: Checkpoint) -> tuple[bool, float]:
        """Accuracy can stay high while the logits explode. Such weights rank below all others."""
        sound = checkpoint.log_loss <= BLOWN_UP_FACTOR * self.lowest_log_loss + BLOWN_UP_MARGIN
        return sound, checkpoint.merit

    def _merit(self, value: float, log_loss: float) -> float:
        learner = self.learner
        if learner.n_members == 1 and len(self.data) >= MIN_TASKS_FOR_METRIC and not math.isnan(value):
            return learner.metric_.merit(value)
        return -log_loss if learner.probabilistic else -self.source.within_memory(self._own_loss)

    @torch.no_grad()
    def _own_loss(self) -> float:
        losses = self.source.objects.new_empty(len(self.data))
        for piece in self.source.pieces(self.batch):
            features = self.learner.embedding_(piece.x)
            losses[piece.tasks] = self.learner.loss(features, piece.mask, piece.chosen)
        return float(np.average(losses.cpu().numpy(), weights=self.data.task_weights))
