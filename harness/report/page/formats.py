"""A table as terminal text, Markdown and CSV. Users' names stay text in each."""

import re
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from choicebench.harness.report.page.parts import Section, Table
from choicebench.harness.report.page.words import printable
from choicebench.harness.spreadsheet import escape_formulas

GAP = "  "


def as_text(table: Table, width: int) -> str:
    """For a terminal of this many characters. Columns that do not fit continue below."""
    grid = _padded(table.shown(printable, "{}*"))
    widths = [cell_len(heading) + len(GAP) for heading in grid[0]]
    blocks = []
    for panel in table.panels(widths, width + len(GAP)):
        lines = [GAP.join(row[column] for column in panel).rstrip() for row in grid]
        blocks.append("\n".join(lines))
    notes = [textwrap.fill(printable(note), width) for note in table.notes_with("* marks the best.")]
    return "\n".join([printable(table.title), "\n\n".join(blocks), *notes])


def as_markdown(table: Table) -> str:
    """A heading, the table and its notes."""
    header, *rows = (f"| {' | '.join(row)} |" for row in _padded(table.shown(markdown_text, "**{}**")))
    rule = "|" + "---|" * len(table.header)
    notes = map(markdown_text, table.notes_with("The best is bold."))
    return "\n\n".join([f"### {markdown_text(table.title)}", "\n".join([header, rule, *rows]), *notes]) + "\n"


def as_csv(table: Table) -> str:
    """The numbers behind the table."""
    data = table.data.map(lambda value: printable(value) if isinstance(value, str) else value)
    return escape_formulas(data).to_csv(index=False, float_format="%.6g", lineterminator="\n")


def as_digest(sections: Sequence[Section]) -> str:
    """The findings in Markdown, with links to the tables and the figures in place."""
    blocks = ["# choicebench report"]
    for section in sections:
        blocks += [f"## {section.title}", *map(markdown_text, section.findings)]
        for part in section.parts:
            title = markdown_text(part.title)
            if isinstance(part, Table):
                blocks.append(f"[{title}](tables/{part.name}.md)")
            else:
                caption = markdown_text(" ".join([f"{part.title}.", *part.notes]))
                blocks += [f"![{title}](figures/{part.name}.png)", caption]
    return "\n\n".join(blocks) + "\n"


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", printable(text))


def _padded(grid: list[list[str]]) -> list[list[str]]:
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    return [list(map(set_cell_size, row, widths, strict=True)) for row in grid]
