"""A first look at a table: its headings, its first rows, and what each column is taken for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rocular.io.columns import Column, candidates
from rocular.io.containers.cells import as_labels, as_text
from rocular.io.containers.opening import TableLike
from rocular.io.prepare.assembly import assemble
from rocular.io.prepare.headers import best_header
from rocular.io.prepare.joins import read_as_it_is
from rocular.options.reading import TableOptions
from rocular.words import natural_key

FIRST_ROWS = 5
MOST_VALUES = 40


@dataclass(frozen=True)
class ColumnPreview:
    """One column.

    Attributes:
        heading: The user's heading.
        role: Our name for it by its heading alone, or "" if we have none.
        first: Its first cells.
        values: All its values, with "" for a blank, unless they are many.
    """

    heading: str
    role: str
    first: list[str]
    values: list[str]


def preview(
    source: TableLike, columns: Sequence[Column], options: TableOptions
) -> tuple[list[ColumnPreview], int]:
    """Show the columns of a table as it is stacked and joined, and count its rows."""
    options = replace(options, where=(), recode=None)
    table = read_as_it_is(
        *best_header(assemble(source, columns, options), columns, options), columns, options
    )
    cells = [each for each in table.frame if table.heading(each.name) not in _derived(options)]
    found = candidates([table.heading(each.name) for each in cells], columns, {})
    roles = {at: name for name, positions in found.items() for at in positions}
    previews = []
    for at, column in enumerate(cells):
        distinct = column.unique()
        values = (
            sorted(as_labels(distinct).fill_null(""), key=natural_key)
            if len(distinct) <= MOST_VALUES
            else []
        )
        first = [as_text(cell) for cell in column.head(FIRST_ROWS)]
        # A browser would respell a line break in a field's name.
        heading = " ".join(table.heading(column.name).split())
        previews.append(ColumnPreview(heading, roles.get(at, ""), first, values))
    return previews, len(table)


def _derived(options: TableOptions) -> list[str]:
    return [theirs for theirs in options.renamed.values() if "+" in theirs]
