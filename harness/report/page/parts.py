"""What a report is made of, before it takes any format. All text here is plain; each format escapes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from choicebench.harness.report.page.words import p_value, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADINGS = {
    "mad": "MAD",
    "ci_lower": "CI from",
    "ci_upper": "CI to",
    "context_free": "context-free",
    "nemenyi": "Nemenyi",
    "p_value": "p",
    "p_wilcoxon": "Wilcoxon p",
}


class Best(str):
    """An entry that is marked as the best."""


@dataclass(frozen=True)
class Table:
    """Rows of text to show, and the numbers behind them."""

    name: str  # of its files
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    data: pd.DataFrame  # for CSV
    notes: Sequence[str] = ()
    labels: int = 1  # how many leading columns name the row

    @classmethod
    def of(
        cls, name: str, title: str, data: pd.DataFrame, notes: Sequence[str] = (), labels: int = 1
    ) -> Table:
        """A frame shown as it is. Columns whose name starts with `p_` hold p-values."""
        columns = [data[key].map(p_value if key.startswith("p_") else plain) for key in data.columns]
        header = [HEADINGS.get(key, key.replace("_", " ")) for key in data.columns]
        return cls(name, title, header, list(zip(*columns, strict=True)), data, notes, labels)

    def shown(self, escape: Callable[[str], str], best: str) -> list[list[str]]:
        """The header and the rows, escaped for a format. `best` is its template for a `Best` entry."""

        def entry(text: str) -> str:
            return best.format(escape(text)) if isinstance(text, Best) else escape(text)

        return [list(map(entry, row)) for row in (self.header, *self.rows)]

    def notes_with(self, legend: str) -> list[str]:
        """The notes, with a format's `legend` for `Best` entries after the first, if the table has any."""
        if not any(isinstance(text, Best) for row in self.rows for text in row):
            return list(self.notes)
        return [" ".join([*self.notes[:1], legend]), *self.notes[1:]]

    def panels(self, widths: Sequence[float], room: float) -> list[list[int]]:
        """Column numbers, in runs whose `widths` fit into `room`. Each run repeats the labels."""
        labels = list(range(self.labels))
        panels = [[*labels]]
        for column in range(self.labels, len(widths)):
            used = sum(widths[other] for other in panels[-1])
            if used + widths[column] > room and panels[-1] != labels:
                panels.append([*labels])
            panels[-1].append(column)
        return panels


@dataclass(frozen=True)
class Chart:
    """A figure that is drawn only when its files are written."""

    name: str  # of its files
    title: str
    draw: Callable[[], Figure]
    notes: Sequence[str] = ()


Part = Table | Chart


@dataclass(frozen=True)
class Section:
    """Findings in words, then the tables and figures behind them. One without either is left out."""

    title: str
    parts: Sequence[Part]
    findings: Sequence[str] = ()
