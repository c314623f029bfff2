"""Padded batches on a device, cut into pieces that fit the processor's cache and hold little padding."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from choicebench.datasets.data import ChoiceData
from choicebench.learners.neural.layers import CPU_PAIRS, has_batch_norm

MIN_FILL = 0.8  # a piece's smallest task causes at least this share of the work of its largest
MAX_ACTIVATIONS = 2**28  # outputs of linear layers in a piece, 1 GB; training holds about three times that
CPU_VALUES = 2**20  # outputs of one layer in a piece, so that a few layers fit the cache
BUCKET = 8  # batches whose tasks are dealt out by size


class Piece(NamedTuple):
    x: Tensor  # (tasks, objects, features), zero at padding
    mask: Tensor  # (tasks, objects)
    chosen: Tensor  # (tasks, objects), false at padding
    entries: Tensor  # (tasks, objects) positions in the data


class Cut(NamedTuple):
    """How batches are cut into pieces."""

    rows: int  # objects, or pairs of them, in a piece
    power: int  # a task of m objects has m ** power rows
    min_fill: float

    @classmethod
    def of(
        cls, network: nn.Module, pairwise: bool, device: torch.device, training: bool, passes: int = 1
    ) -> "Cut":
        power = 2 if pairwise else 1
        widths = [
            passes * layer.out_features for layer in network.modules() if isinstance(layer, nn.Linear)
        ] or [1]
        # A GPU's launches cost more than padding, and batch normalisation needs whole batches.
        if device.type == "cuda" or (training and has_batch_norm(network)):
            return cls(min(2**20, MAX_ACTIVATIONS // sum(widths)), power, 0)
        return cls(min(max(CPU_VALUES // max(widths), 2**11), CPU_PAIRS), power, MIN_FILL)


class DeviceTasks:
    """Choice data as tensors. Pieces are cut on the host from sizes alone, so they never wait for the device."""

    def __init__(self, data: ChoiceData, objects: np.ndarray, device: torch.device, cut: Cut) -> None:
        self.sizes, self.cut = data.sizes, cut
        chosen = np.zeros(data.n_entries, dtype=bool) if data.chosen is None else data.chosen
        self.objects = torch.from_numpy(objects).to(device)
        self.members, self.chosen, self.starts, self.counts = (
            torch.tensor(array, device=device) for array in (data.members, chosen, data.offsets, data.sizes)
        )
        # Once glibc has freed a block this large, it keeps smaller ones instead of paging them in at each step.
        np.empty(30 * 2**20, dtype=np.uint8)

    def batches(self, batch_size: int, rng: np.random.Generator) -> Iterator[tuple[int, Iterator[Piece]]]:
        """One epoch. Per batch: the number to divide its summed loss by, and its pieces."""
        order = rng.permutation(len(self.sizes))
        starts = np.arange(0, len(order), batch_size)
        # Tasks of like size share a batch, which then needs few pieces.
        mixed = BUCKET if self.cut.min_fill and self.sizes.min() < self.sizes.max() else 1
        order = order[np.lexsort((-self.sizes[order], np.arange(len(order)) // (mixed * batch_size)))]
        on_device = torch.from_numpy(order).to(self.objects.device)
        for start in rng.permutation(starts) if mixed > 1 else starts:
            span = slice(start, start + batch_size)
            yield min(batch_size, len(order)), self._pieces(on_device[span], self.sizes[order[span]])

    def pieces(self) -> Iterator[Piece]:
        """All tasks."""
        order = np.argsort(-self.sizes, kind="stable")
        return self._pieces(torch.from_numpy(order).to(self.objects.device), self.sizes[order])

    def _pieces(self, tasks: Tensor, falling_sizes: np.ndarray) -> Iterator[Piece]:
        (rows, power, min_fill), start = self.cut, 0
        while start < len(tasks):
            size = int(falling_sizes[start])
            work = falling_sizes[start : start + max(1, rows // size**power)] ** power
            stop = start + int((work >= min_fill * work[0]).sum())
            yield self._piece(tasks[start:stop], size, padded=falling_sizes[stop - 1] < size)
            start = stop

    def _piece(self, tasks: Tensor, size: int, padded: bool) -> Piece:
        slots = torch.arange(size, device=tasks.device)
        mask = slots < self.counts[tasks, None] if padded else (slots[0] == 0).expand(len(tasks), size)
        entries = self.starts[tasks, None] + (slots * mask if padded else slots)
        x = self.objects.index_select(0, self.members.take(entries).flatten()).view(len(tasks), size, -1)
        chosen = self.chosen.take(entries)
        return (
            Piece(x * mask[..., None], mask, chosen & mask, entries)
            if padded
            else Piece(x, mask, chosen, entries)
        )


def capped(data: ChoiceData, size: int, rng: np.random.Generator) -> ChoiceData:
    """Cut larger tasks to a random `size` of their objects. A singleton choice always stays."""
    keys = rng.random(data.n_entries) - (data.labels if data.setting == "singleton" else 0)
    rank = np.arange(data.n_entries) - np.repeat(data.offsets[:-1], data.sizes)
    return data.regroup(
        np.arange(len(data)), np.sort(data.argsort(keys)[rank < size]), np.minimum(data.sizes, size)
    )
