"""Learned features: piecewise-linear functions of numbers, and a vector for each level of a large category.

Each member of a packed network has its own, or it would learn from the tasks that it leaves out.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

MAX_EMBEDDED_FEATURES = 64  # wider data is left as it is: the embedding would multiply its cost
MAX_BINS = 1024
LEVEL_SPREAD = 0.02  # levels start nearly alike, so that a rare one stays an average one


class BinsBySize(NamedTuple):
    """How the size of the data decides the number of bins."""

    objects_per_bin: int  # of each embedded feature
    most: int


class Embedding(nn.Module):
    """From rows of `[numbers, level codes]` to `[numbers, their learned functions, the levels' vectors]`."""

    def __init__(self, numbers: int, curves: PiecewiseLinear | None, levels: Levels | None) -> None:
        super().__init__()
        self.numbers, self.curves, self.levels = numbers, curves, levels

    def forward(self, x: Tensor) -> Tensor:
        """`x` is (tasks, objects, columns)."""
        numbers = x[..., : self.numbers]
        parts = [numbers]
        if self.curves is not None:
            parts.append(self.curves(numbers))
        if self.levels is not None:
            parts.append(self.levels(x[..., self.numbers :]))
        return torch.cat(parts, dim=-1) if len(parts) > 1 else x


class Levels(nn.Module):
    """A vector for each of the codes from 1 to `count`. Code 0, an unknown level, gets zeros."""

    offsets: Tensor

    def __init__(self, count: int, units: int, members: int = 1) -> None:
        super().__init__()
        self.register_buffer("offsets", count * torch.arange(members)[:, None], persistent=False)
        self.vectors = nn.Parameter(LEVEL_SPREAD * torch.randn(1 + members * count, units))
        nn.init.zeros_(self.vectors[0])

    def forward(self, codes: Tensor) -> Tensor:
        """(tasks, objects, categories * units) for (tasks, objects, categories)."""
        rows = codes.long()
        if len(self.offsets) > 1:
            rows = rows.reshape(len(self.offsets), -1)
            rows = (rows + self.offsets) * (rows > 0)
        return nn.functional.embedding(rows, self.vectors, padding_idx=0).view(*codes.shape[:-1], -1)


class PiecewiseLinear(nn.Module):
    """Learned piecewise-linear functions of some columns, which start at zero."""

    columns: Tensor
    knots: Tensor
    splines: Tensor

    def __init__(self, columns: list[int], knots: np.ndarray, channels: int, members: int = 1) -> None:
        super().__init__()
        self.channels, self.members = channels, members
        self.register_buffer("columns", torch.tensor(columns), persistent=False)
        self.register_buffer("knots", torch.tensor(knots, dtype=torch.float32).contiguous(), persistent=False)
        self.register_buffer("splines", _splines(knots.shape[1] - 1), persistent=False)
        self.weights = nn.Parameter(torch.zeros(len(columns), members * channels, len(self.splines)))

    def forward(self, x: Tensor) -> Tensor:
        """(tasks, objects, columns * channels) for (tasks, objects, features)."""
        # Objects lie along the last axis throughout, where gathering and its gradient are fastest.
        inputs = x.flatten(end_dim=-2).T.index_select(0, self.columns)
        upper = torch.searchsorted(self.knots, inputs).clamp(1, self.knots.shape[1] - 1)
        lower = upper - 1
        low, high = self.knots.gather(1, lower), self.knots.gather(1, upper)
        share = ((inputs - low) / (high - low).clamp(min=1e-12)).clamp(0, 1)

        shape = (len(self.columns), self.members, 1, -1)
        values = (self.weights @ self.splines).unflatten(1, (self.members, self.channels))
        left, right = (
            values.gather(3, knot.view(shape).expand(-1, -1, self.channels, -1)) for knot in (lower, upper)
        )
        embedded = torch.lerp(left, right, share.view(shape))  # (columns, members, channels, objects)
        return embedded.permute(1, 3, 0, 2).reshape(*x.shape[:-1], -1)


def embedding_knots(objects: np.ndarray, bins: int | BinsBySize) -> tuple[list[int], np.ndarray]:
    """The columns to embed and their quantiles, (columns, bins + 1). Two values need no embedding."""
    sample = objects[:: len(objects) // 100_000 + 1]
    columns = np.flatnonzero(((sample > sample.min(axis=0)) & (sample < sample.max(axis=0))).any(axis=0))
    if isinstance(bins, BinsBySize):
        bins = min(len(objects) // (bins.objects_per_bin * max(len(columns), 1)), bins.most)
    if bins < 2 or not 0 < len(columns) <= MAX_EMBEDDED_FEATURES:
        return [], np.empty((0, 0))
    return columns.tolist(), np.quantile(sample[:, columns], np.linspace(0, 1, bins + 1), axis=0).T


def _splines(bins: int) -> Tensor:
    """(splines, knots) cubic B-splines on grids of `bins`, half as many, ... and 2 cells.

    Finer splines are lower, so that training finds a function's broad shape first and its ripples only if
    the data insists. Free values at each knot overfit smooth problems.
    """
    positions = torch.linspace(0, 1, bins + 1)
    levels = []
    for cells in (bins >> level for level in range(bins.bit_length() - 1)):
        gap = (positions * cells - torch.arange(-1, cells + 2)[:, None]).abs()
        levels.append(((2 - gap).relu() ** 3 - 4 * (1 - gap).relu() ** 3) / (3 * cells**0.5))
    return torch.cat(levels)
