"""The steps of a fit: which tasks each takes, at which learning rate, and when to validate."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.splits import stream
from choicebench.learners.neural import devices
from choicebench.learners.neural.batching import Batch, DeviceTasks, capped

if TYPE_CHECKING:
    from choicebench.learners.neural.learner import NeuralLearner

WARM_UP = 0.1  # share of the steps over which the one-cycle rate rises


class Step(NamedTuple):
    """One update of the weights."""

    number: int  # from 1
    epoch: int  # from 1
    rate: float
    source: DeviceTasks
    batch: Batch
    share: Tensor  # of a task in the loss: that in a full batch, so that all tasks count alike
    validate: bool  # afterwards


def steps(learner: NeuralLearner, data: ChoiceData) -> Iterator[Step]:
    """All steps of a fit on these tasks."""
    rng = stream(learner.seed, "batches")
    data = learner.training_tasks(data, rng)
    lanes = learner.training_lanes(data)
    tasks = max(len(lane) for lane in lanes)
    epochs, batch_size = learner.budget(tasks)
    per_epoch = math.ceil(tasks / batch_size)
    total, number = max(1, round(epochs * per_epoch * learner.effort)), 0
    oversized = data.sizes.max() > learner.max_objects
    share = torch.full((), 1 / min(batch_size, tasks), device=devices.chosen(learner.device))
    for epoch in range(math.ceil(total / per_epoch)):
        if oversized:
            source = learner.on_device(capped(data, learner.max_objects, rng), training=True)
        elif epoch == 0:
            source = learner.on_device(data, training=True)
        for batch in source.batches(lanes, batch_size, rng):
            rate = learning_rate(learner, epoch, (number + 0.5) / total)
            number += 1
            validate = number % (learner.validate_every or per_epoch) == 0 or number == total
            yield Step(number, epoch + 1, rate, source, batch, share, validate)
            if number == total:
                return


def learning_rate(learner: NeuralLearner, epoch: int, progress: float) -> float:
    """The rate in an epoch, counted from 0, when the share `progress` of all steps is done."""
    if learner.schedule == "constant":
        return learner.learning_rate
    if learner.schedule == "step":
        return learner.learning_rate * learner.drop ** ((epoch + 1) // learner.drop_period)
    if progress < WARM_UP:
        return learner.learning_rate * (0.04 + 0.96 * progress / WARM_UP)
    return learner.learning_rate * (1 + math.cos(math.pi * (progress - WARM_UP) / (1 - WARM_UP))) / 2
