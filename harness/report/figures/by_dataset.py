"""A group of marks for each dataset, with one mark for each learner: scores as bars, and gains as intervals."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from choicebench.harness.report.figures.canvas import label, legend, panels
from choicebench.harness.report.figures.palette import Palette

MARKS_IN_A_ROW = 70
DATASETS_IN_A_ROW = 7
CHARACTERS_IN_A_ROW = 100


def bars(summary: pd.DataFrame, learners: list[str], quantity: str, palette: Palette) -> Figure:
    """From rows of `summarise`. A cross stands for an incomplete result."""
    summary = summary.assign(drawn=summary["complete"] & np.isfinite(summary["mean"]))
    names = summary["dataset"].map(label)
    ticks = names.where(summary["sample"] == "", names + " †")
    layout = _Layout.of(summary.assign(tick=ticks))
    bottom, top = _limits(summary[summary["drawn"]])
    for axes, part in layout.rows(quantity):
        whole, gaps = part[part["drawn"]], part[~part["drawn"]]
        for learner, own in whole.groupby("learner"):  # a collection draws much faster than single bars
            corners = [_corners(x, y, layout.slot) for x, y in own[["x", "mean"]].to_numpy()]
            axes.add_collection(PolyCollection(corners, **palette.bar(str(learner))), autolim=False)
        axes.vlines(whole["x"], whole["mean"] - whole["std"], whole["mean"] + whole["std"], "0.1", lw=0.7)
        axes.plot(gaps["x"], [0.04 * top] * len(gaps), "x", color="0.1")
        axes.set(ylim=(bottom, top))
    legend(layout.figure, {name: Patch(**palette.bar(name)) for name in learners})
    return layout.figure


def gains(duels: pd.DataFrame, quantity: str, palette: Palette) -> Figure:
    """From `Duel`s against one rival, which is the line at 0."""
    layout = _Layout.of(duels.assign(tick=duels["dataset"].map(label)))
    for axes, part in layout.rows(quantity):
        axes.axhline(0, color="black", linewidth=1.2)
        for learner, own in part.groupby("learner"):
            style = palette.line(str(learner), 3.5)
            axes.vlines(own["x"], own["low"], own["high"], style["color"], lw=1)
            axes.plot(own["x"], own["gain"], linestyle="", **style)
    handles = {duels["rival"].iloc[0]: Line2D([], [], color="black", linewidth=1.2)}
    for name in sorted(duels["learner"].unique(), key=palette.learners.index):
        handles[name] = Line2D([], [], linestyle="", **palette.line(name))
    legend(layout.figure, handles)
    return layout.figure


@dataclass(frozen=True)
class _Layout:
    figure: Figure
    all_axes: list[Axes]
    marks: pd.DataFrame  # with the `row` and the `x` of each
    across: int  # datasets in a row
    slot: float  # the width of a mark

    @classmethod
    def of(cls, marks: pd.DataFrame) -> _Layout:
        groups = marks.groupby("dataset")["learner"]
        number, datasets = pd.factorize(marks["dataset"])
        widest = groups.size().max()
        rows = math.ceil(len(datasets) / np.clip(MARKS_IN_A_ROW // widest, 1, DATASETS_IN_A_ROW))
        across, slot = math.ceil(len(datasets) / rows), 0.84 / widest
        from_middle = groups.cumcount() - (groups.transform("size") - 1) / 2
        placed = marks.assign(row=number // across, x=number % across + from_middle * slot)
        figure, all_axes = panels(placed["row"].nunique(), 1, 1.9 if rows > 1 else 2.6)
        return cls(figure, all_axes, placed, across, slot)

    def rows(self, quantity: str) -> Iterator[tuple[Axes, pd.DataFrame]]:
        """Each row's labelled axes, and its marks."""
        for axes, (_, part) in zip(self.all_axes, self.marks.groupby("row"), strict=True):
            ticks = part.drop_duplicates("dataset")["tick"].tolist()
            axes.set_xticks(range(len(ticks)), ticks)
            if max(map(len, ticks)) * self.across > CHARACTERS_IN_A_ROW:
                axes.tick_params("x", labelrotation=12)
            axes.set(xlim=(-0.5, self.across - 0.5), ylabel=quantity)
            axes.grid(axis="y")
            yield axes, part


def _limits(drawn: pd.DataFrame) -> tuple[float, float]:
    """From 0 to 1 for a share such as accuracy, and else as far as the whiskers reach."""
    spread = drawn["std"].fillna(0)
    bottom, top = min(0, 1.1 * drawn["mean"].min()), (drawn["mean"] + spread).max()
    if drawn["mean"].max() <= 1 and not drawn["lower_is_better"].any():
        return bottom, 1.02
    return bottom, 1.05 * top if top > 0 else 1


def _corners(x: float, height: float, width: float) -> list[tuple[float, float]]:
    left, right = x - width / 2, x + width / 2
    return [(left, 0), (left, height), (right, height), (right, 0)]
