"""Statistics on plain arrays and frames."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

ALPHA = 0.05
NOISE_DIGITS = 10  # beyond these, two means differ only by the order in which they were summed


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


def paired_gain(first: ArrayLike, second: ArrayLike, tasks: ArrayLike) -> Interval:
    """The difference of two means over the same tasks, given each independent block's sums and size."""
    difference, sizes = np.subtract(first, second), np.asarray(tasks)
    blocks, gain = len(sizes), difference.sum() / sizes.sum()
    # The jackknife stays honest when a few blocks hold most of the tasks, where the sandwich is too narrow.
    without = (difference.sum() - difference) / (sizes.sum() - sizes)
    margin = stats.t.ppf(1 - ALPHA / 2, blocks - 1) * np.sqrt((blocks - 1) * without.var())
    return Interval(float(gain), float(gain - margin), float(gain + margin))


def wilcoxon(differences: ArrayLike) -> float:
    """The exact two-sided p-value of the signed-rank test. Zeros are dropped, and ties share their rank."""
    signed = np.round(np.asarray(differences, dtype=float), NOISE_DIGITS)
    signed = signed[signed != 0]
    # SciPy is exact only without ties. Doubled ranks are whole, so their sum's distribution is a convolution.
    ranks = np.rint(2 * stats.rankdata(np.abs(signed))).astype(int)
    chances = np.zeros(ranks.sum() + 1)
    chances[0] = 1
    for doubled in ranks:
        chances = (chances + np.roll(chances, doubled)) / 2
    smaller = min(ranks[signed > 0].sum(), ranks[signed < 0].sum())
    return min(1.0, 2 * float(chances[: smaller + 1].sum()))


def holm(p_values: ArrayLike) -> np.ndarray:
    """P-values adjusted for their number."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw, kind="stable")
    adjusted = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def median_interval(values: ArrayLike, alpha: float) -> tuple[float, float]:
    """The order statistics that Table 6.5 gives as a median's interval. They err on the wide side."""
    ordered = np.sort(np.asarray(values))
    middle = len(ordered) / 2
    reach = stats.norm.ppf(1 - alpha / 2) * np.sqrt(middle)
    return ordered[max(0, round(middle - reach))], ordered[min(len(ordered) - 1, round(1 + middle + reach))]


def cliques(ranks: Sequence[float], distance: float) -> list[tuple[int, int]]:
    """The first and last position of each longest run of rising ranks that spans at most `distance`."""
    runs: list[tuple[int, int]] = []
    for first, start in enumerate(ranks):
        last = max(position for position, other in enumerate(ranks) if other - start <= distance)
        if last > first and (not runs or last > runs[-1][1]):
            runs.append((first, last))
    return runs


def complete_part(table: pd.DataFrame) -> pd.DataFrame:
    """A large block of rows and columns without gaps. The values have no say in which."""
    known: Any = table.notna().to_numpy()
    choices = [known.any(axis=0), *known, *(known[rows].all(axis=0) for rows in known.T)]

    def size(columns: np.ndarray) -> tuple[bool, int, int]:
        area = known[:, columns].all(axis=1).sum() * columns.sum()
        return bool(area and columns.sum() > 1), area, columns.sum() if area else 0

    columns: np.ndarray = max(choices, key=size)
    return table.iloc[np.flatnonzero(known[:, columns].all(axis=1) & columns.any()), np.flatnonzero(columns)]


def separated_pairs(scores: pd.Series, margin: float) -> list[tuple[str, str]]:
    """(better, worse) for every two names whose scores differ by more than `margin`."""
    ordered = scores.sort_values(ascending=False, kind="stable")
    pairs = combinations(ordered.to_dict().items(), 2)
    return [(str(a), str(b)) for (a, high), (b, low) in pairs if round(high - low, NOISE_DIGITS) > margin]
