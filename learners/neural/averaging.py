"""A running average of the weights, which is less noisy than the latest ones."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

STATISTICS = ("running_mean", "running_var")


class Average:
    """Averages over about the last `share` of the steps so far. With a share of 0 it does nothing."""

    def __init__(self, modules: nn.Module, share: float) -> None:
        self.share = share
        self.weights = _learned(modules) if share else []
        self.means = [weight.clone() for weight in self.weights]

    def update(self, step: int) -> None:
        """Take in the weights after the step of this number, from 1."""
        if self.share:
            torch._foreach_lerp_(self.means, self.weights, min(1, 1 / (self.share * step)))

    def swap(self) -> None:
        """Exchange the weights with their average."""
        for weight, mean in zip(self.weights, self.means, strict=True):
            latest = weight.clone()
            weight.copy_(mean)
            mean.copy_(latest)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Within this block the modules have the averaged weights."""
        self.swap()
        yield
        self.swap()


def _learned(modules: nn.Module) -> list[Tensor]:
    """The weights, and the statistics of batch normalisation, which must suit them."""
    statistics = [buffer for name, buffer in modules.named_buffers() if name.endswith(STATISTICS)]
    return [part.detach() for part in [*modules.parameters(), *statistics] if part.is_floating_point()]
