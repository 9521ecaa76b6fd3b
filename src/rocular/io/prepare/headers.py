"""Choose, among the sheets or separators of an input, the grid that has the columns wanted."""

from collections.abc import Collection, Sequence

from rocular.errors import RocularError
from rocular.io.columns import (
    READER_HEADING,
    Column,
    MissingColumnError,
    bare,
    candidates,
    nearest_header,
    plain,
    quoted,
)
from rocular.io.containers.grid import Grid
from rocular.options.reading import TableOptions
from rocular.words import listing

# Of a longer table only the first rows are at hand, and it may hold other values.
_ALL_ROWS_SEEN = 90


def lacking(grid: Grid, columns: Sequence[Column], options: TableOptions) -> list[str]:
    """Name the required columns that the likeliest header does not have."""
    return nearest_header(grid.top, columns, options.renamed)[1]


def find_header(grid: Grid, columns: Sequence[Column], options: TableOptions) -> int:
    """Find the first row that names every required column."""
    if not any(cell.strip() for row in grid.top for cell in row):
        raise RocularError(f"{grid.name} is empty. It needs a header and at least one row.")
    row, missing = nearest_header(grid.top, columns, options.renamed)
    if missing:
        raise lacking_error(grid, columns, options)
    return row


def lacking_error(
    grid: Grid, columns: Sequence[Column], options: TableOptions, more: str = ""
) -> MissingColumnError:
    """Say which columns the likeliest header lacks, which it has, and what would supply them."""
    row, missing = nearest_header(grid.top, columns, options.renamed)
    asked = {plain(ours): theirs for ours, theirs in options.renamed.items() if theirs}
    names = [repr(asked[plain(name)]) if plain(name) in asked else name for name in missing]
    remedy = " and ".join(f"`columns=dict({name}='NAME')`" for name in missing)
    if "truth" in missing:
        remedy += ", or add a table of each case's truth with `join=`"
    return MissingColumnError(
        f"{grid.name} has no column named {listing(names, 'or')}; its columns are "
        f"{with_examples(grid.top[row], grid.below(row))}. Give its name with {remedy}.{more}"
    )


def with_examples(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """List some columns for a message, each with a few of its values."""
    shown = []
    for at, name in enumerate(header):
        values = list(dict.fromkeys(row[at].strip()[:20] for row in rows if at < len(row)))
        values = [value for value in values if value]
        examples = ", ".join(
            values[:3] + (["…"] if len(values) > 3 or len(rows) > _ALL_ROWS_SEEN else [])
        )
        if name.strip():
            shown.append(f"{name[:60]!r} ({examples})" if values else repr(name[:60]))
    return listing(shown, most=20)


def whole_header(grid: Grid, row: int, known: Collection[int]) -> tuple[int, list[str]]:
    """Join a header that takes several rows, with modalities above their readers.

    `known` holds the positions of the columns, such as the case, that need only one row. The result
    is the header's last row, and its headings.
    """
    header = list(grid.top[row])

    def others(cells: Sequence[str]) -> list[str]:
        return [cell for at, cell in enumerate(cells) if at not in known and cell.strip()]

    def names_repeat(cells: Sequence[str]) -> bool:
        return len(set(others(cells))) < len(others(cells))

    if row > 1 and len(header) > len(known) and not others(header):
        # pandas saves each level of its columns as a row that starts with the level's name.
        levels = sorted(grid.top[row - 2 : row], key=lambda level: bare(level[0]) == "reader")
        return row, _joined(levels[0], levels[1], header, known)
    below = grid.top[row + 1] if row + 1 < len(grid.top) else []
    continues = all(below[at].strip() in ("", header[at]) for at in known if at < len(below))
    if continues and names_repeat(below):
        return row + 1, _joined(header, below, header, known)
    if row > 0 and (names_repeat(header) or _groups_readers(grid.top[row - 1], header)):
        return row, _joined(grid.top[row - 1], header, header, known)
    return row, header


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


def best_header(
    grids: Sequence[Grid], columns: Sequence[Column], options: TableOptions, remedy: str = ""
) -> tuple[Grid, int]:
    """Find the grid and row that name the most of these columns, or else have the most cells."""
    if grids[0].sheet is not None and options.sheet:
        grids = [require_sheet(grids, [options.sheet], "Correct `sheet=`.")]

    def merit(row: Sequence[str]) -> tuple[int, int]:
        found = candidates(row, columns, options.renamed)
        return sum(map(bool, found.values())), sum(bool(cell.strip()) for cell in row)

    merits = [list(map(merit, grid.top)) or [(0, 0)] for grid in grids]
    most = max(map(max, merits))
    best = [at for at, own in enumerate(merits) if max(own)[0] == most[0] and max(own)[1]]
    if not best:
        raise RocularError(f"{grids[0].name} is empty. It needs a header and at least one row.")
    if len(best) > 1 and grids[0].sheet is not None:
        raise several_sheets_error([grids[at] for at in best], remedy)
    own = merits[best[0]]
    # A row of data may have more cells than its header, or a note beside it.
    rows = (
        at for at, (named, cells) in enumerate(own) if named == most[0] and (named or cells > 1)
    )
    return grids[best[0]], next(rows, 0)


def several_sheets_error(grids: Sequence[Grid], remedy: str = "") -> RocularError:
    """Make the error that asks which of these sheets is meant."""
    usual = (
        "Choose one with `sheet='NAME'`, or stack them with `sheets_as=`, such as "
        "`sheets_as='reader'`."
    )
    return RocularError(
        f"{grids[0].file} has several sheets that could be the table: {sheet_names(grids)}. "
        f"{remedy or usual}"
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


def _groups_readers(upper: Sequence[str], header: Sequence[str]) -> bool:
    """Whether the row above puts the readers in several groups, as a title would not."""
    pairs = zip(upper, header, strict=False)
    return len({above.strip() for above, name in pairs if READER_HEADING.search(name)} - {""}) > 1


def _joined(
    upper: Sequence[str], lower: Sequence[str], own: Sequence[str], known: Collection[int]
) -> list[str]:
    """Join two rows of headings. One in the upper row spans the blanks to its right."""
    header, group = [], ""
    for at in range(max(len(upper), len(lower))):
        above, name = (row[at].strip() if at < len(row) else "" for row in (upper, lower))
        group = "" if at in known else above or group
        header.append(
            own[at] if at in known else f"{group}: {name}" if group and name else name or above
        )
    return header
