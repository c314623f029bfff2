"""How a batch is cut into pieces that fit a processor's cache, or a cell's share of a GPU."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from choicebench.learners.neural import devices
from choicebench.learners.neural.layers import PackedLinear, has_batch_norm
from choicebench.learners.neural.masks import CPU_PAIRS

MIN_FILL = 0.8  # on a CPU, a piece's smallest task causes at least this share of the work of its largest
GPU_MIN_FILL = 0.25  # a GPU's launches cost more than padding
CACHED_VALUES = 2**20  # outputs of one layer in a piece on a CPU, so that a few layers fit the cache
GPU_ROWS = 2**21  # objects or pairs that keep any card busy
NORMALISED_VALUES = 2**29  # outputs of all layers, up to which batch normalisation gets the whole batch
COPIES = 4  # of a layer's output that are held at once: for its norm, its activation and its gradient
PAIR_VALUES = 128  # held for each pair by a loss or a comparison that has no layers


class Span(NamedTuple):
    """The places in a batch that form one piece."""

    start: int
    stop: int
    size: int  # of its largest task
    padded: bool


class Cut(NamedTuple):
    """The most objects and pairs of a piece. A single task may have more; `by_rows` then cuts its pairs."""

    objects: int
    pairs: int
    power: int = 1  # the work on a task of m objects is m ** power
    min_fill: float = 0.0
    whole: bool = False  # whether the tasks of a batch affect each other, by batch normalisation

    @classmethod
    def of(
        cls,
        network: nn.Module,
        features: int,
        passes: int,
        pairwise: bool,
        device: torch.device,
        training: bool,
    ) -> Cut:
        """For a network whose layers see each object, or if `pairwise` each pair, `passes` times."""
        layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear | PackedLinear)]
        widths = [passes * layer.out_features for layer in layers] or [1]
        room, whole = devices.room(device), training and has_batch_norm(network)
        if whole:  # alike on all devices, or the scores would depend on the hardware
            room, rows, min_fill = COPIES * NORMALISED_VALUES, NORMALISED_VALUES, 0.0
        elif device.type == "cpu":
            rows, min_fill = min(max(CACHED_VALUES // max(widths), 2**11), CPU_PAIRS), MIN_FILL
        else:
            rows, min_fill = GPU_ROWS, GPU_MIN_FILL

        # Training keeps the outputs of all layers for the gradient.
        layer_values = COPIES * (sum(widths) if training else max(widths))
        input_values = COPIES * features
        if pairwise:
            pairs = min(rows, room // max(layer_values, PAIR_VALUES))
            return cls(max(1, room // (input_values + layer_values)), max(1, pairs), 2, min_fill, whole)
        objects = min(rows, room // (input_values + layer_values))
        return cls(max(1, objects), max(1, room // PAIR_VALUES), 1, min_fill, whole)

    def halved(self) -> Cut:
        """With half the memory."""
        return self._replace(objects=max(1, self.objects // 2), pairs=max(1, self.pairs // 2))

    def spans(self, sizes: np.ndarray) -> Iterator[Span]:
        """The pieces for tasks of these sizes, (places, lanes), which fall within each lane."""
        (places, lanes), largest, start = sizes.shape, sizes.max(axis=1), 0
        while start < places:
            size, left = int(largest[start]), places - start
            most = max(1, min(self.objects // size, self.pairs // size**2) // lanes)
            even = math.ceil(left / math.ceil(left / most))  # so that no small rest remains
            work = largest[start : start + even] ** self.power
            stop = start + int((work >= self.min_fill * work[0]).sum())
            yield Span(start, stop, size, bool(sizes[stop - 1].min() < size))
            start = stop
