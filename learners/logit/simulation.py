"""The simulated likelihood of normal coefficients. In torch, whose float64 exp and log are vectorised."""

import warnings
from collections.abc import Iterator

import numpy as np
import torch
from scipy.stats import qmc

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.errors import InputError
from choicebench.learners.logit.optimise import Parameters
from choicebench.learners.logit.tasks import SAFE_EXPONENT, Tasks

MAX_DRAWS = 2**27  # 1 GB
PIECE = 2**17  # utilities computed at once, so that they stay in the processor's cache


def normal_draws(shape: tuple[int, int, int], seed: int) -> np.ndarray:
    """(owners, coefficients, draws): each owner gets the next stretch of one scrambled Sobol sequence."""
    owners, coefficients, count = shape
    if owners * coefficients * count > MAX_DRAWS:
        raise InputError(
            f"{count} draws of {coefficients} coefficients for {owners} tasks or persons take over 1 GB. "
            "Lower `draws`, or name fewer coefficients in `random`."
        )
    draws, sequence = np.empty(shape), qmc.Sobol(coefficients, rng=seed)
    for block in np.array_split(draws, min(owners, draws.size // PIECE + 1)):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # counts need not be powers of 2
            uniform = sequence.random(len(block) * count) + 2.0**-31  # never 0
        block[:] = uniform.reshape(len(block), count, coefficients).swapaxes(1, 2)
        torch.from_numpy(block).mul_(2).sub_(1).erfinv_().mul_(2**0.5)
    return draws


class Simulation:
    """Utilities are taken relative to the chosen object's, which saves its row and, mostly, a maximum."""

    def __init__(self, tasks: Tasks, owner: np.ndarray, random: list[int], draws: np.ndarray) -> None:
        """`owner` (tasks,) numbers whose taste each task has. An owner's tasks must have equal weights."""
        self.tasks, self.largest_draw = tasks, max(draws.max(initial=0), -draws.min(initial=0))
        data, x = tasks.data, tasks.x[:, random]
        self.chosen = tasks.choices.repeat(data.sizes)
        winners = data.members[self.chosen]
        contrasts = x[data.members] - x[winners]
        self.contrasts = np.vstack([contrasts, np.zeros(len(random))])
        self.draws = torch.from_numpy(np.ascontiguousarray(draws))
        self.pieces = list(_pieces(data, owner, PIECE // draws.shape[2]))
        self.importance = tasks.importance_of(owner)

    def likelihood(self, parameters: Parameters, by_unit: bool) -> tuple[float, Parameters]:
        """Of a single block: the means, followed by the standard deviations."""
        tasks, data = self.tasks, self.tasks.data
        means, deviations = np.split(parameters[0], [tasks.width])
        utilities = tasks.utilities(means)
        fixed = np.append(utilities - utilities[self.chosen], -np.inf)
        spreads = self.contrasts * deviations
        reach = self.largest_draw * np.abs(spreads).sum(axis=1)
        safe = np.max(fixed + reach) < SAFE_EXPONENT
        value, shares, moments = 0.0, np.zeros(len(fixed)), np.zeros(spreads.shape)
        for owners, rows, rivals in self.pieces:
            draws, slots = self.draws[rows], rivals.reshape(len(rivals), -1)
            odds = torch.baddbmm(
                torch.from_numpy(fixed[slots, None]), torch.from_numpy(spreads[slots]), draws
            )
            by_task = odds.view(*rivals.shape, -1)  # (owners, rivals, tasks, draws)
            if safe:
                totals = by_task.exp_().sum(dim=1).add_(1)
                joint = _log_product(totals).neg_()
            else:
                top = by_task.amax(dim=1).clamp_(min=0)
                totals = by_task.sub_(top[:, None]).exp_().sum(dim=1).add_((-top).exp_())
                joint = _log_product(totals).add_(top.sum(dim=1)).neg_()
            best = joint.amax(dim=1, keepdim=True)
            mass = joint.sub_(best).exp_().sum(dim=1, keepdim=True)
            value += self.importance[owners] @ (mass / draws.shape[2]).log_().add_(best).numpy()[:, 0]
            posterior = joint.div_(mass)
            by_task.mul_(torch.div(posterior[:, None], totals, out=totals)[:, None])
            shares[slots], moments[slots] = odds.sum(dim=2).numpy(), (odds @ draws.mT).numpy()
        slopes = -shares[:-1]
        slopes[tasks.choices] = data.sum_by_task(shares[:-1])
        by_deviation = -data.sum_by_task((moments * self.contrasts)[:-1])
        return value, [np.hstack([tasks.pull(slopes, by_unit), tasks.pool(by_deviation, by_unit)])]


def _log_product(totals: torch.Tensor) -> torch.Tensor:
    """Over the tasks of (owners, tasks, draws). One logarithm will do, unless the product overflows."""
    logs = totals.prod(dim=1).log_()
    return logs if logs.sum().isfinite() else totals.log().sum(dim=1)


def _pieces(
    data: ChoiceData, owner: np.ndarray, slots: int
) -> Iterator[tuple[np.ndarray, slice, np.ndarray]]:
    """Runs of owners with equally many tasks and rivals, the objects that were not chosen.

    Each comes with the rows of its draws and its rivals' entries (owners, rivals, tasks). Padding points
    past the last entry.
    """
    rivals = np.append(np.flatnonzero(~data.labels), data.n_entries)
    first_rival, counts = data.offsets[:-1] - np.arange(len(data)), np.bincount(owner)
    by_owner, first_task = np.argsort(owner, kind="stable"), np.cumsum(counts) - counts
    widths = np.maximum.reduceat(data.sizes[by_owner] - 1, first_task).clip(min=1)
    shapes, kind = np.unique(np.column_stack([counts, widths]), axis=0, return_inverse=True)
    row = 0
    for index, (count, width) in enumerate(shapes):
        alike, step = np.flatnonzero(kind == index), max(1, slots // (count * width))
        for owners in np.split(alike, range(step, len(alike), step)):
            tasks = by_owner[first_task[owners, None, None] + np.arange(count)]
            slot = np.arange(width)[:, None]
            entries = rivals[np.where(slot < data.sizes[tasks] - 1, first_rival[tasks] + slot, -1)]
            yield owners, slice(row, row + len(owners)), entries
            row += len(owners)
