"""The one training loop, for every network, setting and device."""

import math
from typing import TYPE_CHECKING

from choicebench.datasets.data import ChoiceData
from choicebench.learners.neural.averaging import Average
from choicebench.learners.neural.descent import Descent
from choicebench.learners.neural.monitor import Curve, Monitor
from choicebench.learners.neural.schedule import steps

if TYPE_CHECKING:
    from choicebench.learners.neural.learner import NeuralLearner


def train(learner: NeuralLearner, data: ChoiceData, validation: ChoiceData | None) -> tuple[Curve, int]:
    """Fit the learner's modules in place. Returns the learning curve and the step whose weights are kept."""
    modules, descent = learner.modules(), Descent(learner)
    monitor = None if validation is None else Monitor(learner, validation)
    average = Average(modules, learner.averaged_share)
    modules.train()
    for step in steps(learner, data):
        descent.take(step)
        average.update(step.number)
        if not step.validate:
            continue
        loss = descent.mean_loss()
        if not math.isfinite(loss):
            raise FloatingPointError(f"Training diverged in epoch {step.epoch}.")
        if monitor:
            with average.applied():
                monitor.validate(step, loss)
            if monitor.since_best == learner.validations_to_wait:
                break
            modules.train()
    modules.eval()
    average.swap()
    if monitor is None:
        return [], step.number
    return monitor.curve, monitor.settle()
