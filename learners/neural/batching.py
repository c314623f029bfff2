"""Padded batches on a device, cut into pieces that fit the memory or cache and hold little padding.

A *lane* is the tasks that one member of a packed network works on. Any other network has one lane.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from choicebench.datasets.data import ChoiceData
from choicebench.learners.neural.cutting import Cut, Span
from choicebench.learners.neural.masks import pairs_at_once

BUCKET = 8  # batches whose tasks are dealt out by size

Lanes = list[np.ndarray]


class Batch(NamedTuple):
    """Tasks by falling size."""

    tasks: Tensor  # (places, lanes) positions in the data
    sizes: np.ndarray  # (places, lanes) on the host, so that cutting never waits for the device


class Piece(NamedTuple):
    """Tasks padded to one size, lane after lane."""

    x: Tensor  # (tasks, objects, columns), zero at padding
    mask: Tensor  # (tasks, objects), false at padding
    chosen: Tensor  # (tasks, objects), false at padding
    tasks: Tensor  # (tasks,) positions in the data
    entries: Tensor  # (tasks, objects) positions in the data; at padding, the one after the last


class DeviceTasks:
    """Choice data as tensors."""

    def __init__(self, data: ChoiceData, table: np.ndarray, device: torch.device, cut: Cut) -> None:
        self.sizes, self.n_entries, self.cut = data.sizes, data.n_entries, cut
        chosen = np.zeros(data.n_entries, dtype=bool) if data.chosen is None else data.chosen
        self.objects = torch.from_numpy(table).to(device)
        self.members = self._sent(np.append(data.members, 0))  # one entry more, for the padding
        self.chosen = self._sent(np.append(chosen, False))
        self.bounds = self._sent(np.column_stack([data.offsets[:-1], data.offsets[1:]]))
        self.weights = None  # with a mean of 1
        if data.weights is not None:
            self.weights = self._sent((data.weights / data.weights.mean()).astype(np.float32))
        self.slots = torch.arange(data.sizes.max(), device=device)
        self.present = torch.ones((), dtype=torch.bool, device=device)
        # Once glibc has freed a block this large, it keeps smaller ones instead of paging them in at each step.
        np.empty(30 * 2**20, dtype=np.uint8)

    def batches(self, lanes: Lanes, batch_size: int, rng: np.random.Generator) -> Iterator[Batch]:
        """One epoch in random order. A shorter lane starts over."""
        length = max(len(lane) for lane in lanes)
        orders = [np.resize(rng.permutation(lane), length) for lane in lanes]
        starts = np.arange(0, length, batch_size)
        if self.sizes.min() < self.sizes.max():
            # Tasks of like size share a batch, which then needs few pieces. Batch normalisation needs a mix.
            mixed = 1 if self.cut.whole else BUCKET
            buckets = np.arange(length) // (mixed * batch_size)
            orders = [order[np.lexsort((-self.sizes[order], buckets))] for order in orders]
            starts = rng.permutation(starts) if mixed > 1 else starts
        tasks, sizes = self._batch(orders)
        for start in starts:
            yield Batch(tasks[start : start + batch_size], sizes[start : start + batch_size])

    def whole(self, lanes: Lanes) -> Batch:
        """All tasks of the lanes. A shorter lane repeats its last task."""
        length = max(len(lane) for lane in lanes)
        orders = [lane[np.argsort(-self.sizes[lane], kind="stable")] for lane in lanes]
        return self._batch([np.pad(order, (0, length - len(order)), mode="edge") for order in orders])

    def pieces(self, batch: Batch) -> Iterator[Piece]:
        """The batch, piece by piece."""
        return (self.piece(batch.tasks, span) for span in self.cut.spans(batch.sizes))

    def piece(self, batch_tasks: Tensor, span: Span) -> Piece:
        """Gather one piece of a batch."""
        tasks = batch_tasks[span.start : span.stop].T.flatten()
        starts, stops = self.bounds.index_select(0, tasks).split(1, dim=1)
        entries = starts + self.slots[: span.size]
        mask = self.present.expand(entries.shape)  # as `is_unpadded` expects it
        if span.padded:
            mask = entries < stops
            entries.masked_fill_(~mask, self.n_entries)
        x = self.objects.index_select(0, self.members.take(entries).flatten()).unflatten(0, entries.shape)
        if span.padded:
            x *= mask[..., None]
        return Piece(x, mask, self.chosen.take(entries), tasks, entries)

    def per_entry(self, function: Callable[[Piece], Tensor], batch: Batch) -> np.ndarray:
        """(lanes, entries, ...) from a function that gives (tasks, objects, ...). NaN where a lane lacks the task."""
        return self.within_memory(partial(self._joined, function, batch))[:, :-1].cpu().double().numpy()

    def within_memory[T](self, work: Callable[[], T]) -> T:
        """The result of work on these tasks, with pieces half as large each time that the memory runs out."""
        while True:
            try:
                with pairs_at_once(self.cut.pairs):
                    return work()
            except torch.OutOfMemoryError:
                if self.cut.halved() == self.cut:
                    raise
                self.cut = self.cut.halved()

    @torch.no_grad()
    def _joined(self, function: Callable[[Piece], Tensor], batch: Batch) -> Tensor:
        lanes = batch.sizes.shape[1]
        lane = torch.arange(lanes, device=batch.tasks.device)[:, None]
        joined = None
        for piece in self.pieces(batch):
            values = function(piece)
            if joined is None:
                joined = values.new_full((lanes, self.n_entries + 1, *values.shape[2:]), torch.nan)
            joined[lane, piece.entries.view(lanes, -1)] = values.reshape(lanes, -1, *values.shape[2:])
        assert joined is not None
        return joined

    def _batch(self, orders: Lanes) -> Batch:
        tasks = np.stack(orders, axis=1)
        return Batch(self._sent(tasks), self.sizes[tasks])

    def _sent(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.objects.device)


def capped(data: ChoiceData, size: int, rng: np.random.Generator) -> ChoiceData:
    """Cut larger tasks to a random `size` of their objects. A singleton choice always stays."""
    keys = rng.random(data.n_entries) - (data.labels if data.setting == "singleton" else 0)
    rank = np.arange(data.n_entries) - np.repeat(data.offsets[:-1], data.sizes)
    return data.regroup(
        np.arange(len(data)), np.sort(data.argsort(keys)[rank < size]), np.minimum(data.sizes, size)
    )
