"""From the cells below a header to a table, without what is plainly not data."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rocular.errors import RocularError
from rocular.io.columns import Column, candidates, name_cells, named_by_user, plain, quoted, unnamed
from rocular.io.containers.cells import as_text, categorical, distinct_text, respelt
from rocular.io.containers.grid import Grid
from rocular.io.prepare.headers import find_header, lacking_error
from rocular.io.table import Table
from rocular.options.reading import TableOptions

_INDEX_NAME = re.compile(r"\(column 1\)|Unnamed: 0(\.[0-9])*|\.\.\.1|index")
_SUMMARY = re.compile(
    "((grand )?total[se]?|sum|summe|gesamt|somme|suma|totaal|mean|average|mittelwert|moyenne):?",
    re.IGNORECASE,
)
# These could be labels too, unless the other cases are numbered.
_STATISTIC = re.compile("(n|count|avg|media|median|sd|std|stdev|min|max|auc|all):?", re.IGNORECASE)
_FOOTER_ROWS = 5


class TableGrid(Grid):
    """A table that was stacked or joined, under the user's headings again, for a schema to read."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.name, self.provenance = table.name, table.provenance
        self.decimal_comma = table.decimal_comma

    @property
    def top(self) -> list[list[str]]:
        """The headings."""
        return [list(map(self._table.heading, self._table.frame.columns))]

    def below(self, header: int) -> list[list[str]]:
        """The first rows."""
        return [list(map(as_text, row)) for row in self._table.frame.head(100).rows()]

    def body(self, header: int, names: list[str], numeric: Collection[str]) -> pl.DataFrame:
        """The cells."""
        return pl.DataFrame(dict(zip(names, self._table.frame, strict=True)))

    def clean(self, text: pl.Series) -> pl.Series:
        """The text was cleaned when it was first read."""
        return text

    def placed(self, table: Table) -> Table:
        """Give what was read from here the rows and the history that it had in its files."""
        own, used = self._table, table.options_used | self._table.options_used
        return replace(
            table, rows=own.rows, origins=own.origins, joined=own.joined, options_used=used
        )


def read_table(grid: Grid, columns: Sequence[Column], options: TableOptions) -> Table:
    """Read from the first row that names the required columns."""
    header = find_header(grid, columns, options)
    return read_table_below(grid, header, grid.top[header], columns, options)


def read_table_below(
    grid: Grid, row: int, header: Sequence[str], columns: Sequence[Column], options: TableOptions
) -> Table:
    """Read what is below a row of `top`, as if that row held this header."""
    header = grid.clean(pl.Series(header, dtype=pl.String)).fill_null("").to_list()
    found = candidates(header, columns, options.renamed)
    if any(column.required and not found[column.name] for column in columns):
        raise lacking_error(grid, columns, options)
    names = name_cells(grid.name, header, found)
    numeric = {column.name for column in columns if column.numeric}
    frame = grid.body(row, names, numeric)
    nested = [each.name for each in frame if _is_nested(each) and each.name not in found]
    frame = pl.DataFrame([_tidy(grid, each, each.name in numeric) for each in frame.drop(nested)])
    start = grid.first_row + row + 1
    table = Table(
        grid.name,
        frame,
        range(start, start + frame.height),
        columns,
        grid.provenance,
        grid.decimal_comma,
        headings={
            name: cell or unnamed(at)
            for at, (name, cell) in enumerate(zip(names, header, strict=True))
        },
        options_used=_options_used(grid, header, options),
    )
    if nested:
        table = table.warning(
            f"{quoted(nested)} was passed over, as its cells hold several values."
        )
    if isinstance(grid, TableGrid):
        return without_empty_cells(grid.placed(table))
    table = _without_side_notes(_without_repeated_header(table), header)
    table = _without_index(without_empty_cells(table))
    _refuse_footer(table)
    return table


def _options_used(grid: Grid, header: Sequence[str], options: TableOptions) -> frozenset[str]:
    used = {
        f"column {plain(ours)}"
        for ours, theirs in options.renamed.items()
        if named_by_user([cell or unnamed(at) for at, cell in enumerate(header)], theirs)
    }
    return frozenset(used if grid.sheet is None else used | {"sheet"})


def _is_nested(column: pl.Series) -> bool:
    return column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object)


def _tidy(grid: Grid, column: pl.Series, numeric: bool) -> pl.Series:
    """Clean a column's text, and make its blank cells null."""
    if column.dtype.is_float():
        return column if numeric else column.fill_nan(None)
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column
    try:
        if numeric:
            return grid.clean(column.cast(pl.String)).replace("", None)
        column = categorical(column)
    except pl.exceptions.PolarsError:
        raise RocularError(
            f"{grid.name}: the column {column.name!r} holds {column.dtype} values. Give one "
            "value per row."
        ) from None
    text = distinct_text(column)
    cleaned = grid.clean(text).replace("", None)
    return column if cleaned.equals(text) else respelt(column, cleaned)


def without_empty_cells(table: Table) -> Table:
    """Drop the rows and the further columns that hold nothing."""
    frame = table.frame
    frame = frame.drop(name for name in table.attributes if frame[name].null_count() == len(frame))
    if not all(column.has_nulls() for column in frame):
        return replace(table, frame=frame)
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return replace(table, frame=frame).subset(np.flatnonzero(filled.to_numpy()))


def _without_repeated_header(table: Table) -> Table:
    """Drop the copies of the header that are left where files were joined end to end."""
    if "rating" not in table or table.frame["rating"].dtype != pl.String:
        return table
    same = (
        pl.col(name).cast(pl.String).eq_missing(table.headings[name])
        for name in table.frame.columns
        if table.headings[name] != unnamed(table.frame.get_column_index(name))
    )
    return _without_rows(table, table.frame.select(pl.all_horizontal(same)).to_series())


def _without_side_notes(table: Table, header: Sequence[str]) -> Table:
    """Drop the rows that hold only a note or a legend to the right of the headings."""
    headed = max((at + 1 for at, cell in enumerate(header) if cell), default=len(header))
    if headed == len(header):
        return table
    blank = table.frame[:, :headed].select(pl.all_horizontal(pl.all().is_null()))
    return _without_rows(table, blank.to_series())


def _without_rows(table: Table, unwanted: pl.Series) -> Table:
    return table.subset(np.flatnonzero(~unwanted.to_numpy())) if unwanted.any() else table


def _without_index(table: Table) -> Table:
    """Drop the row numbers that R and pandas save as a first column."""
    for name in filter(_INDEX_NAME.fullmatch, table.attributes):
        if table.frame[name].n_unique() == len(table):
            table = without_empty_cells(replace(table, frame=table.frame.drop(name)))
    return table


def _refuse_footer(table: Table) -> None:
    """Refuse a total or a note below the table, which could pass for one more healthy case."""
    if "case" not in table or len(table) < 3:
        return
    start = max(0, len(table) - 20 - _FOOTER_ROWS)
    labels = [table.cell(at, "case") for at in range(start, len(table))]
    for at in range(max(1, len(labels) - _FOOTER_ROWS), len(labels)):
        label, above = labels[at], labels[:at]
        alone = sum(cell is not None for cell in table.frame.row(start + at)) == 1
        numbered = len(above) > 4 and not any(map(_is_prose, above[:-2]))
        is_note = numbered and (_STATISTIC.fullmatch(label) or (alone and _is_prose(label)))
        if label and (_SUMMARY.fullmatch(label) or is_note):
            message = f"{label[:60]!r} looks like a note or a total. Delete the row."
            raise table.error(start + at, message)


def _is_prose(label: str) -> bool:
    return label.count(" ") >= 2 or not re.search("[0-9]", label)
