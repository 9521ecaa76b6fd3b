"""A result as plain text: the finding, the counts, then the tables."""

import io
import shutil
import textwrap
from collections.abc import Sequence

from rocular.report.cells import rows_not_shown, text_columns
from rocular.report.document import Section
from rocular.words import printable

MOST_ROWS = 60


def render_text(finding: str, counts: Sequence[str], sections: Sequence[Section]) -> str:
    """Lay out a result for a terminal."""
    blocks = [_paragraph(finding), "\n".join(map(_paragraph, counts)), *map(_section, sections)]
    return "\n\n".join(block for block in blocks if block)


def _paragraph(text: str) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    return textwrap.fill(printable(text), width, break_long_words=False, break_on_hyphens=False)


def _section(section: Section) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    columns = text_columns(section, MOST_ROWS)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(Text(column.heading), justify="right" if column.numeric else "left")
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*map(Text, row))
    # On a console this wide, Rich never shortens a number to make it fit.
    output = io.StringIO()
    Console(file=output, width=100_000, color_system=None, force_jupyter=False).print(table)
    lines = [line.rstrip() for line in output.getvalue().splitlines()]
    notes = [
        _paragraph(note) for note in (rows_not_shown(section, MOST_ROWS), section.note) if note
    ]
    return "\n".join([_paragraph(section.title), *lines, *notes])
