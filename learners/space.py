"""Search ranges as plain data. Each maps the unit interval onto its values, and back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from choicebench.datasets.errors import InputError


@dataclass(frozen=True)
class Real:
    """The numbers from `low` to `high`. With `log`, each factor gets the same share of the trials."""

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not (self.low < self.high and math.isfinite(self.high - self.low)):
            raise InputError(f"A range needs finite bounds with low < high, not {self.low} and {self.high}.")
        if self.log and self.low <= 0:
            raise InputError(f"A log range must start above 0, not at {self.low}.")

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, int | float) and self.low <= value <= self.high

    def at(self, share: float) -> Any:
        """The value at a point of the unit interval."""
        low, high = self._warp(self.low), self._warp(self.high)
        value = low + share * (high - low)
        return min(max(math.exp(value) if self.log else value, self.low), self.high)

    def share(self, value: Any) -> float:
        """The reverse of `at`."""
        low, high = self._warp(self.low), self._warp(self.high)
        return (self._warp(min(max(value, self.low), self.high)) - low) / (high - low)

    def _warp(self, value: float) -> float:
        return math.log(value) if self.log else value


@dataclass(frozen=True)
class Integer(Real):
    """The whole numbers from `low` to `high`, both included."""

    low: int
    high: int

    def at(self, share: float) -> Any:
        """The value at a point of the unit interval."""
        return min(max(round(self._widened().at(share)), self.low), self.high)

    def share(self, value: Any) -> float:
        """The reverse of `at`."""
        return self._widened().share(value)

    def _widened(self) -> Real:
        """Half a step more at each end gives the end values their full share."""
        return Real(self.low - 0.5, self.high + 0.5, self.log)


@dataclass(frozen=True, init=False)
class Categorical:
    """A few values without an order."""

    choices: tuple[Any, ...]

    def __init__(self, *choices: Any) -> None:
        """`Categorical("a", "b")` or `Categorical(["a", "b"])`, of numbers, text, booleans or None."""
        values: Sequence[Any] = (
            choices[0] if len(choices) == 1 and isinstance(choices[0], list | tuple) else choices
        )
        if not values or not all(isinstance(value, int | float | str | None) for value in values):
            raise InputError(f"Choices must be one or more numbers, texts or booleans, not {list(values)}.")
        object.__setattr__(self, "choices", tuple(dict.fromkeys(values)))

    def __contains__(self, value: Any) -> bool:
        return value in self.choices

    def at(self, share: float) -> Any:
        """The value at a point of the unit interval."""
        return self.choices[min(int(share * len(self.choices)), len(self.choices) - 1)]


Range = Real | Categorical


def tunable[T](default: T, over: Range) -> T:
    """Declare a parameter's default and the range that the search explores."""
    return field(default=default, metadata={"range": over})
