"""The one way in for every table: a file, a data frame or a mapping of arrays."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from rocular.errors import RocularError
from rocular.io.columns import Column, plain, quoted
from rocular.io.containers.cells import as_series as as_series
from rocular.io.containers.delimited import text_grids
from rocular.io.containers.frames import FrameGrid, parquet_grid
from rocular.io.containers.grid import Grid
from rocular.io.containers.text import as_utf8, read_bytes
from rocular.io.plausibility.columns import cluster_by_person
from rocular.io.prepare.labels import unify_spellings
from rocular.io.table import Table
from rocular.options.reading import ReadOptions, check_read_options, refuse_options, renamed_columns
from rocular.words import listing

# A path, a Polars or pandas frame, or a mapping of arrays. pandas is never imported for this.
TableLike: TypeAlias = Any

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def load_table(
    source: TableLike,
    columns: Sequence[Column],
    options: ReadOptions,
    *,
    name: str = "the table",
    allow_empty: bool = False,
    alone: bool = True,
) -> Table:
    """Load a table that has these columns.

    Args:
        source: A path, a frame or a mapping of arrays; or a grid, if the input is already open.
        columns: The columns of the format.
        options: The user's options.
        name: What messages call a data frame.
        allow_empty: Whether a header without rows will do.
        alone: Whether it is the command's only table. If not, pass them all to `reconcile`.
    """
    check_read_options(options)
    grid = choose_grid(open_grids(source, options, name), [columns], options)
    table = grid.table(columns, options)
    if not allow_empty:
        table.require_rows()
    return reconcile([table], options)[0] if alone else table


def reconcile(tables: Sequence[Table], options: ReadOptions) -> list[Table]:
    """Settle what concerns all the tables of one command.

    Each `--column` and `--sheet` must apply to one of them, and each label gets one spelling.
    """
    _check_options_used(tables, options)
    tables = [cluster_by_person(table, options) for table in tables]
    return tables if options.get("exact_labels") else unify_spellings(tables)


def open_grids(source: TableLike, options: ReadOptions, name: str = "the table") -> list[Grid]:
    """List the ways to see an input as a table. A file is known by its content, not its name."""
    if isinstance(source, Grid):
        return [source]
    if not isinstance(source, str | os.PathLike):
        return [FrameGrid(source, name)]
    path = Path(source)
    data = read_bytes(path)
    if data.startswith(_WORKBOOK_SIGNATURES):
        from rocular.io.containers.sheets import sheet_grids

        return sheet_grids(path, data)
    if data.startswith(b"\x1f\x8b"):
        raise RocularError(f"{path} is compressed with gzip. Unpack it first.")
    if data.startswith(b"PAR1") and b"\0" in data:
        return [parquet_grid(path, data)]
    return text_grids(str(path), *as_utf8(path, data, options.get("encoding")))


def choose_grid(
    grids: Sequence[Grid], layouts: Sequence[Sequence[Column]], options: ReadOptions
) -> Grid:
    """Pick the grid that has the columns of the earliest layout, or else comes nearest."""
    if grids[0].sheet is not None and (sheet := options.get("sheet")):
        return require_sheet(grids, [str(sheet)], "Correct --sheet.")
    if len(grids) == 1:
        return grids[0]
    for columns in layouts:
        fitting = (grid for grid in grids if not grid.lacks(columns, options))
        if first := next(fitting, None):
            if first.sheet is not None and (others := list(fitting)):
                raise several_sheets_error([first, *others])
            return first
    return min(grids, key=lambda grid: (len(grid.lacks(layouts[0], options)), not grid.top))


def several_sheets_error(grids: Sequence[Grid]) -> RocularError:
    """Make the error that asks which of these sheets is meant."""
    return RocularError(
        f"{grids[0].file} has several sheets that could be the table: {sheet_names(grids)}. "
        "Choose one with --sheet NAME, or stack them in one, with a column that tells them apart."
    )


def sheet_names(grids: Sequence[Grid]) -> str:
    """List the sheets of a workbook for a message."""
    return quoted([str(grid.sheet) for grid in grids])


def find_sheet(grids: Sequence[Grid], *names: str) -> Grid | None:
    """Find the sheet that has one of these names, in any letter case."""
    wanted = {name.strip().casefold() for name in names}
    found = [grid for grid in grids if str(grid.sheet).strip().casefold() in wanted]
    if len(found) > 1:
        raise RocularError(f"{found[0].file} has both sheets {sheet_names(found)}. Keep one.")
    return found[0] if found else None


def require_sheet(grids: Sequence[Grid], names: Sequence[str], remedy: str) -> Grid:
    """Find a sheet, or refuse the workbook."""
    if (grid := find_sheet(grids, *names)) is None:
        raise RocularError(
            f"{grids[0].file} has no sheet named {quoted(names, 'or')}; its sheets are "
            f"{sheet_names(grids)}. {remedy}"
        )
    return grid


def _check_options_used(tables: Sequence[Table], options: ReadOptions) -> None:
    used = frozenset().union(*(table.options_used for table in tables))
    if "sheet" not in used:
        refuse_options(options, ["sheet"], f"{tables[0].name} is not a workbook")
    known = {plain(column.name): column.name for table in tables for column in table.known}
    for ours, theirs in renamed_columns(options).items():
        if plain(ours) not in known:
            swapped = plain(str(theirs)) in known
            raise RocularError(
                f"--column {ours}={theirs}: there is no column {ours!r} to give a name to. "
                + (f"Our name goes first: --column {theirs}={ours}." if swapped else "")
                + ("" if swapped else f"Choose {listing(known.values(), 'or', most=99)}.")
            )
        if theirs != "" and f"column {plain(ours)}" not in used:
            headings = [heading for table in tables for heading in table.headings.values()]
            raise RocularError(
                f"--column {ours}={theirs}: there is no column named {theirs!r} in "
                f"{listing((table.name for table in tables), 'or')}. The columns are "
                f"{quoted(list(dict.fromkeys(headings)))}."
            )
