"""One step of gradient descent."""

from functools import partial
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from choicebench.learners.base import is_built_in
from choicebench.learners.neural import replay, soap
from choicebench.learners.neural.batching import DeviceTasks
from choicebench.learners.neural.cutting import Span
from choicebench.learners.neural.layers import PackedLinear
from choicebench.learners.neural.schedule import Step

if TYPE_CHECKING:
    from choicebench.learners.neural.learner import NeuralLearner


class Descent:
    """Updates a learner's weights, and sums the loss, without waiting for their device."""

    def __init__(self, learner: NeuralLearner) -> None:
        self.learner = learner
        self.parameters = [weight for weight in learner.modules().parameters() if weight.requires_grad]
        self.rate = self.parameters[0].new_zeros(())  # a tensor, so that a replayed step sees it change
        matrices = _rotatable(learner.network_) if learner.optimizer == "soap" else []
        self.soap = soap.Soap(matrices, learner.weight_decay) if matrices else None
        self.optimizer = self._optimizer(without=set(matrices))
        self.summed_loss, self.summed_steps = self.parameters[0].new_zeros(()), 0
        # A plugin's code may branch on values, which a replay would miss without a word.
        self.may_replay = replay.is_wanted() and self.rate.is_cuda and is_built_in(type(learner))
        self.replays = replay.Replays()
        self.source: DeviceTasks | None = None

    def take(self, step: Step) -> None:
        """Update the weights by the gradient of one batch."""
        self.rate.fill_(step.rate)
        step.source.within_memory(partial(self._attempt, step))
        self.summed_steps += 1
        if self.soap:
            self.soap.refresh(self.optimizer, step.number)

    def mean_loss(self) -> float:
        """Over the steps since the last call. This waits for the device."""
        mean = self.summed_loss.item() / (self.summed_steps * self.learner.n_members)
        self.summed_loss.zero_()
        self.summed_steps = 0
        return mean

    def _attempt(self, step: Step) -> None:
        if self.source is not step.source:  # graphs read the tensors that they were recorded with
            self.source, self.replays = step.source, replay.Replays()
        spans = tuple(step.source.cut.spans(step.batch.sizes))
        update = partial(self._update, step.source, spans, step.share)
        try:
            if self.may_replay:
                self.replays.run(spans, update, step.batch.tasks)
            else:
                update(step.batch.tasks)
        except torch.OutOfMemoryError:
            self._clear_gradients()
            self.replays = replay.Replays()
            raise

    def _update(self, source: DeviceTasks, spans: tuple[Span, ...], share: Tensor, tasks: Tensor) -> None:
        learner, sums = self.learner, []
        for span in spans:
            piece = source.piece(tasks, span)
            losses = learner.loss(learner.embedding_(piece.x), piece.mask, piece.chosen)
            if source.weights is not None:
                if losses.shape != piece.tasks.shape:
                    raise ValueError(
                        f"To be weighted, loss() must give one value per task, not {losses.shape}."
                    )
                losses = losses * source.weights[piece.tasks]
            total = losses.sum()
            total.backward(share)
            sums.append(total.detach())
        for part in sums:  # only now, as an attempt may run out of memory midway
            self.summed_loss.addcmul_(part, share)

        gradients = [weight.grad for weight in self.parameters if weight.grad is not None]
        if learner.penalty:
            self._penalise(learner.penalty)
        if learner.clip_norm:
            excess = nn.utils.get_total_norm(gradients, foreach=True) / (
                learner.clip_norm * learner.n_members**0.5
            )
            torch._foreach_div_(gradients, excess.clamp_(min=1))
        for group in self.optimizer.param_groups:  # torch warns if this is set at any other time
            group["capturable"] = self.rate.is_cuda and torch.cuda.is_current_stream_capturing()
        if self.soap:
            self.soap.step(self.optimizer, self.rate)
        else:
            self.optimizer.step()
        self._clear_gradients()

    def _penalise(self, penalty: float) -> None:
        """Add the gradient of penalty * sum(W^2), which spares biases."""
        for weight in self.parameters:
            if weight.dim() > 1 and weight.grad is not None:
                weight.grad.add_(weight.detach(), alpha=2 * penalty)

    def _clear_gradients(self) -> None:
        for weight in [*self.parameters, *(self.soap.rotated if self.soap else ())]:
            weight.grad = None

    def _optimizer(self, without: set[Tensor]) -> torch.optim.Optimizer:
        learner = self.learner
        if learner.optimizer == "sgd":
            nesterov = learner.momentum > 0
            return torch.optim.SGD(
                self.parameters, self.rate, learner.momentum, nesterov=nesterov, fused=True
            )
        weights = [weight for weight in self.parameters if weight.dim() > 1 and weight not in without]
        spared: list[Tensor] = [bias for bias in self.parameters if bias.dim() <= 1]
        if self.soap:
            spared += self.soap.rotated
        groups = [
            {"params": weights, "weight_decay": learner.weight_decay},
            {"params": spared, "weight_decay": 0.0},
        ]
        betas = soap.BETAS if learner.optimizer == "soap" else (0.9, 0.99)
        return torch.optim.AdamW(groups, self.rate, betas, fused=True)


def _rotatable(network: nn.Module) -> list[Tensor]:
    """The weight matrices that are learned, also those of packed layers."""
    packed = {layer.weight for layer in network.modules() if isinstance(layer, PackedLinear)}
    learned = [weight for weight in network.parameters() if weight.requires_grad]
    return [weight for weight in learned if weight.dim() == 2 or weight in packed]
