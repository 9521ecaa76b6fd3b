"""Choose, among the sheets or separators of an input, the grid that has the columns wanted."""

from collections.abc import Sequence

from rocular.errors import RocularError
from rocular.io.columns import Column, missing_column_error, nearest_header, quoted
from rocular.io.containers.grid import Grid
from rocular.options.reading import TableOptions


def lacking(grid: Grid, columns: Sequence[Column], options: TableOptions) -> list[str]:
    """Name the required columns that the likeliest header does not have."""
    return nearest_header(grid.top, columns, options.renamed)[1]


def lacking_error(grid: Grid, columns: Sequence[Column], options: TableOptions) -> RocularError:
    """Make the error that says which required columns it lacks."""
    return missing_column_error(grid.name, grid.top, columns, options.renamed)


def choose_grid(
    grids: Sequence[Grid], layouts: Sequence[Sequence[Column]], options: TableOptions
) -> Grid:
    """Pick the grid that has the columns of the earliest layout, or else comes nearest."""
    if grids[0].sheet is not None and (sheet := options.sheet):
        return require_sheet(grids, [str(sheet)], "Correct `sheet=`.")
    if len(grids) == 1:
        return grids[0]
    for columns in layouts:
        fitting = (grid for grid in grids if not lacking(grid, columns, options))
        if first := next(fitting, None):
            if first.sheet is not None and (others := list(fitting)):
                raise several_sheets_error([first, *others])
            return first
    return min(grids, key=lambda grid: (len(lacking(grid, layouts[0], options)), not grid.top))


def several_sheets_error(grids: Sequence[Grid]) -> RocularError:
    """Make the error that asks which of these sheets is meant."""
    return RocularError(
        f"{grids[0].file} has several sheets that could be the table: {sheet_names(grids)}. "
        "Choose one with `sheet='NAME'`, or stack them in one, with a column that tells them apart."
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
