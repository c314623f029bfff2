"""Penalised maximum likelihood by L-BFGS, in coordinates where one unit is about one standard error."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, minimize

NEWTON_STEPS = 8  # a regular maximum takes about five

Parameters = list[np.ndarray]  # one array per block
# The summed log-likelihood and its gradient. The gradient's arrays have a leading axis: one row for each
# independent unit (person or task) if the flag is set, else a single row with their sum.
Likelihood = Callable[[Parameters, bool], tuple[float, Parameters]]


@dataclass(frozen=True)
class Block:
    """Parameters of one kind. With a `basis` (columns, directions) they move along its directions only."""

    start: np.ndarray
    basis: np.ndarray | sparse.sparray | None = None
    penalised: bool = True
    low: float = -np.inf  # bounds are for blocks with neither basis nor penalty
    high: float = np.inf
    prior: np.ndarray | None = None  # (columns,) the precisions of a normal prior, on top of the penalty

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the block's coordinates."""
        return self.start.shape if self.basis is None else (*self.start.shape[:-1], self.basis.shape[1])


class Problem:
    """A penalised likelihood as a function of one flat vector of coordinates."""

    def __init__(
        self,
        likelihood: Likelihood,
        blocks: list[Block],
        observations: int,
        penalty: float = 0,
        norm: Literal["l1", "l2"] = "l2",
    ) -> None:
        self.likelihood, self.step = likelihood, observations**-0.5
        self.ridge, self.lasso = (penalty, 0.0) if norm == "l2" else (0.0, penalty)
        # L1 has axes of its own.
        self.blocks = [replace(block, basis=None) for block in blocks] if self.lasso else blocks
        self._latest: dict[bytes, tuple[float, Parameters]] = {}
        self.counts = [math.prod(block.shape) for block in self.blocks]
        self.low = np.repeat([block.low for block in blocks], self.counts) / self.step
        self.high = np.repeat([block.high for block in blocks], self.counts) / self.step
        self.start = np.concatenate(
            [
                block.start.ravel() / self.step if block.basis is None else np.zeros(count)
                for block, count in zip(self.blocks, self.counts, strict=True)
            ]
        )

    def parameters(self, point: np.ndarray) -> Parameters:
        """The parameters at some coordinates."""
        parts = (point[start:stop] for start, stop in pairwise(accumulate(self.counts, initial=0)))
        return [
            part.reshape(block.shape) * self.step
            if block.basis is None
            else block.start + part.reshape(block.shape) @ block.basis.T
            for block, part in zip(self.blocks, parts, strict=True)
        ]

    def along(self, gradients: Parameters) -> np.ndarray:
        """(rows, coordinates) gradients by the coordinates, from gradients by the parameters."""
        parts = []
        for block, gradient, count in zip(self.blocks, gradients, self.counts, strict=True):
            if block.basis is None:
                part = gradient * self.step
            else:  # a sparse basis takes matrices only
                part = gradient.reshape(math.prod(gradient.shape[:-1]), gradient.shape[-1]) @ block.basis
            parts.append(part.reshape(len(gradient), count))
        return np.hstack(parts)

    def evaluate(self, point: np.ndarray) -> tuple[float, Parameters]:
        """The likelihood. The latest result is kept, as the maximum is asked for again and again."""
        if (key := point.tobytes()) not in self._latest:
            self._latest = {key: self.likelihood(self.parameters(point), False)}
        value, gradients = self._latest[key]
        return value, list(gradients)

    def loss(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log-likelihood plus the L2 penalty and priors, and its gradient."""
        parameters, (value, gradients) = self.parameters(point), self.evaluate(point)
        for index, block in enumerate(self.blocks):
            if block.penalised:
                precision = self.ridge if block.prior is None else self.ridge + block.prior
                value -= np.sum(precision * parameters[index] ** 2) / 2
                gradients[index] = gradients[index] - precision * parameters[index]
        return -value, -self.along(gradients)[0]

    def penalised_loss(self, point: np.ndarray) -> float:
        """What `solve` minimises: `loss` plus the L1 penalty."""
        pairs = zip(self.blocks, self.parameters(point), strict=True)
        return self.loss(point)[0] + self.lasso * sum(
            np.abs(own).sum() for block, own in pairs if block.penalised
        )

    def blocks_at(self, point: np.ndarray, blocks: list[Block]) -> list[Block]:
        """The blocks, starting from the parameters at these coordinates."""
        return [replace(block, start=own) for block, own in zip(blocks, self.parameters(point), strict=True)]

    def hessian(self, information: np.ndarray) -> np.ndarray:
        """Of `loss`, from minus that of the likelihood by the parameters of a single block without a prior."""
        return self.along([self.along([information + self.ridge * np.eye(len(information))]).T])

    def newton(
        self, information: Callable[[np.ndarray], np.ndarray], tolerance: float, max_iterations: int
    ) -> tuple[np.ndarray, bool]:
        """As `solve`, which takes over if a step fails. For a few parameters this is about twice as fast."""
        point, (value, gradient) = self.start, self.loss(self.start)
        for _ in range(min(max_iterations, NEWTON_STEPS)):
            hessian = self.hessian(information(self.parameters(point)[0]))
            ahead = point - np.linalg.lstsq(hessian, gradient)[0]
            previous, (value, gradient) = value, self.loss(ahead)
            if not value <= previous:
                break
            point = ahead
            if np.abs(gradient).max(initial=0) <= tolerance:
                return point, True
        return self.solve(tolerance, max_iterations)

    def solve(self, tolerance: float, max_iterations: int) -> tuple[np.ndarray, bool]:
        """The best coordinates, and whether the gradient vanishes there.

        Under L1 a penalised coordinate is the difference of two that cannot be negative, so zeros are exact.
        """
        size = len(self.start)
        if not size:
            return self.start, True
        split = np.repeat([block.penalised and self.lasso > 0 for block in self.blocks], self.counts)
        price = self.lasso * self.step * np.append(split, split[split])

        def joined(halves: np.ndarray) -> np.ndarray:
            point = halves[:size].copy()
            point[split] -= halves[size:]
            return point

        def objective(halves: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self.loss(joined(halves))
            return value + price @ halves, np.append(gradient, -gradient[split]) + price

        low = np.append(np.where(split, 0, self.low), np.zeros(split.sum()))
        high = np.append(self.high, self.high[split])
        halves = np.append(self.start, -self.start[split]).clip(low, high)
        is_bounded = np.isfinite(low).any() or np.isfinite(high).any()
        bounds = Bounds(low, high) if is_bounded else None  # SciPy loops over them
        options = {"gtol": tolerance, "ftol": 0, "maxcor": 30}
        while True:  # after a failed line search, go on with a fresh memory
            options["maxiter"] = max_iterations
            best = minimize(objective, halves, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
            halves, max_iterations = best.x, max_iterations - best.nit
            # The gradient decides, not the optimiser's message: rounding can stop it just short.
            converged = np.abs((halves - best.jac).clip(low, high) - halves).max() <= 10 * tolerance
            if converged or max_iterations <= 0 or best.nit <= 1:
                return joined(halves), bool(converged)
