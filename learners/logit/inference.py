"""What a likelihood's curvature says about the estimates: their errors, and which of them mean nothing."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from choicebench.learners.logit.optimise import Parameters, Problem

Report = Callable[[Parameters], dict[str, float]]  # the estimates by name, in the user's units

UNIDENTIFIED = "not identified"
DIVERGES = "diverges: it predicts some choices perfectly"
AT_BOUND = "at its bound"
FIXED = "fixed"


@dataclass(frozen=True)
class Directions:
    """The directions in which linear coefficients change the likelihood."""

    basis: np.ndarray  # (columns, rank) scaled to unit curvature
    identified: np.ndarray  # (columns,) false for those that are constant, or collinear with others

    @classmethod
    def of(cls, information: np.ndarray, ridge: float = 0) -> Directions:
        """From minus the Hessian of the log-likelihood, and the L2 penalty."""
        curvature, axes = np.linalg.eigh(information)
        kept = curvature > max(1e-11 * curvature.max(initial=0), 1e-12)
        basis = axes[:, kept] / np.sqrt(curvature[kept] + ridge)
        return cls(basis, np.sum(axes[:, ~kept] ** 2, axis=1) < 1e-9)


class Curvature:
    """The Hessian at a maximum. Coordinates that rest on a bound count as fixed."""

    def __init__(
        self, problem: Problem, point: np.ndarray, information: np.ndarray | None = None, lightest: float = 1
    ) -> None:
        """`information` is minus the Hessian of a single block. Without it, gradients are differenced.

        `lightest` is the least factor of a term in the likelihood.
        """
        self.problem, self.point, self.lightest = problem, point, lightest
        self.loss, self.gradient = problem.loss(point)
        self.free = (point > problem.low) & (point < problem.high)
        if information is None:
            shifts = 1e-5 * np.eye(len(point))[self.free]
            rows = [(problem.loss(point + shift)[1] - self.gradient) / 1e-5 for shift in shifts]
            hessian, flat = np.reshape(rows, shifts.shape)[:, self.free], 1e-6
        else:
            hessian, flat = problem.hessian(information), 1e-12
        curvature, directions = np.linalg.eigh((hessian + hessian.T) / 2)
        axes = np.eye(len(point))[:, self.free] @ directions
        self.root = axes[:, curvature > flat] / np.sqrt(curvature[curvature > flat])  # of the covariance
        self.flat = axes[:, curvature <= flat]
        self.is_maximum = bool(curvature.min(initial=0) > -1e-3)

    def influence(self) -> np.ndarray:
        """(units, coordinates) how far each independent unit moves the estimates: the sandwich's root."""
        scores = self.problem.along(self.problem.likelihood(self.problem.parameters(self.point), True)[1])
        if len(scores) < 2:
            return np.full_like(scores, np.nan)
        centred = (scores - scores.mean(axis=0)) * np.sqrt(len(scores) / (len(scores) - 1))
        return centred @ (self.root @ self.root.T)

    def runaway(self) -> np.ndarray:
        """(coordinates,) a direction in which the likelihood rises for ever, or zeros."""
        if self.problem.ridge:
            return np.zeros_like(self.point)
        if self.loss < self.lightest * np.log(2):  # every choice is predicted: larger weights do better still
            return self.point
        # Beyond twice the Newton step a true maximum is overshot.
        step = -self.root @ (self.root.T @ self.gradient)
        if -self.gradient @ step < 1e-8:
            return np.zeros_like(step)
        ahead = (self.point + 4 * step).clip(self.problem.low, self.problem.high)
        return step * (self.problem.loss(ahead)[0] < self.loss - 1e-8)

    def errors(self, report: Report) -> tuple[np.ndarray, dict[str, str]]:
        """(2, estimates) standard errors, plain and robust, by the delta method; and why some have none."""
        parameters = self.problem.parameters(self.point)
        estimates = report(parameters)
        slopes = self.problem.along(_jacobian(report, parameters))
        influence = self.influence()
        robust = np.sum(slopes @ (influence.T @ influence) * slopes, axis=1)
        errors = np.sqrt([np.sum((slopes @ self.root) ** 2, axis=1), robust.clip(min=0)])
        values, size = np.array([*estimates.values()]), np.linalg.norm(slopes, axis=1)
        faults = {
            AT_BOUND: (size > 0) & ~slopes[:, self.free].any(axis=1),
            UNIDENTIFIED: np.linalg.norm(slopes @ self.flat, axis=1) > 1e-2 * size,
            DIVERGES: np.abs(slopes @ self.runaway()) > 0.01 * np.maximum(np.abs(values), size),
        }
        names = np.array([*estimates], dtype=object)
        errors[:, np.any([*faults.values()], axis=0)] = np.nan
        return errors, {name: reason for reason, found in faults.items() for name in names[found]}


def _jacobian(report: Report, parameters: Parameters) -> Parameters:
    """Per block (estimates, ...), by differences. Nearly all estimates are linear in the parameters."""
    values = np.fromiter(report(parameters).values(), float)
    shifted = [block.copy() for block in parameters]
    slopes = [np.empty((len(values), *block.shape)) for block in parameters]
    for block, moved, slope in zip(parameters, shifted, slopes, strict=True):
        for index in np.ndindex(block.shape):
            moved[index] += np.copysign(1e-6, block[index])
            change = np.fromiter(report(shifted).values(), float) - values
            slope[:, *index] = change / (moved[index] - block[index])
            moved[index] = block[index]
    return slopes


def independent(information: np.ndarray, optional: np.ndarray) -> np.ndarray:
    """(columns,) false for each `optional` column that the others and the earlier optional ones span."""
    required = Directions.of(information[np.ix_(~optional, ~optional)])
    explained = information[np.ix_(optional, ~optional)] @ required.basis
    rest = information[np.ix_(optional, optional)] - explained @ explained.T
    kept = ~optional
    for position, column in enumerate(np.flatnonzero(optional)):
        if rest[position, position] > 1e-8 * information.diagonal().max():
            kept[column] = True
            rest = rest - np.outer(rest[position], rest[position]) / rest[position, position]
    return kept
