"""Scores from LightGBM's trees, several times as fast as its own `predict`.

LightGBM walks each row down each tree, and the processor mispredicts about every other branch. Here each split
is one comparison of a whole column, with no branch.
"""

from dataclasses import dataclass

import numpy as np

ROWS = 2**15  # at a time, so that a column stays in the processor's cache


@dataclass(frozen=True)
class Tree:
    """Splits of the form `x[feature] <= threshold`. A child is a later split or, if negative, the leaf ~child."""

    features: list[int]
    thresholds: np.ndarray
    left: list[int]
    right: list[int]
    values: np.ndarray  # of the leaves

    @classmethod
    def parse(cls, text: str) -> Tree:
        """From one section of LightGBM's text format, of a model without categories and missing values."""
        lines = [line.partition("=") for line in text.splitlines()]
        fields = {name: values.split() for name, _, values in lines}
        features, left, right = (
            [*map(int, fields[name])] for name in ("split_feature", "left_child", "right_child")
        )
        return cls(
            features, np.array(fields["threshold"], float), left, right, np.array(fields["leaf_value"], float)
        )

    def scores(self, columns: np.ndarray) -> np.ndarray:
        """(rows,) for columns (features, rows)."""
        thresholds = _rounded_down(self.thresholds, columns.dtype)
        numbers = np.arange(len(self.values), dtype=np.min_scalar_type(len(self.values) - 1))
        reached = {
            ~leaf: number for leaf, number in enumerate(numbers)
        }  # the leaf that each row gets to from a node
        for split in reversed(range(len(self.features))):
            left, right = reached.pop(self.left[split]), reached.pop(self.right[split])
            goes_left = columns[self.features[split]] <= thresholds[split]
            # `np.where` would branch. In these bits, a 1 turns `right` into `left`.
            reached[split] = goes_left.view(np.uint8) * (left ^ right) ^ right
        (leaves,) = reached.values()
        return self.values.take(leaves)


class Forest:
    """The sum of the trees in the texts of some models."""

    def __init__(self, *texts: str) -> None:
        self.trees: list[Tree] = []
        for text in texts:
            sections = text.partition("\nend of trees")[0].split("\nTree=")
            self.trees += [Tree.parse(section) for section in sections[1:]]

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """(rows,) LightGBM's raw scores for floats (rows, features)."""
        total = np.zeros(len(rows))
        for start in range(0, len(rows), ROWS):
            columns = np.ascontiguousarray(rows[start : start + ROWS].T)
            for tree in self.trees:
                total[start : start + ROWS] += tree.scores(columns)
        return total


def _rounded_down(thresholds: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Thresholds of another precision, which split its numbers in the same way."""
    rounded = thresholds.astype(dtype)
    return np.where(rounded > thresholds, np.nextafter(rounded, -np.inf), rounded)
