"""Make one table of several files or sheets, with the columns that are joined to it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from rocular.data.provenance import Provenance
from rocular.errors import RocularError
from rocular.io.columns import Column, candidates, named_by_user, plain, quoted
from rocular.io.containers.cells import as_labels, categorical
from rocular.io.containers.grid import Grid
from rocular.io.containers.opening import TableLike
from rocular.io.limits import check_shape
from rocular.io.prepare.derived import open_table, with_derived
from rocular.io.prepare.headers import best_header, find_sheet, require_sheet
from rocular.io.prepare.joins import joined, read_as_it_is
from rocular.io.prepare.tidy import TableGrid
from rocular.io.table import Table
from rocular.options.reading import TableOptions
from rocular.words import count_of, listed_names, listing, matching


def assemble(
    source: TableLike, columns: Sequence[Column], options: TableOptions, name: str = "the table"
) -> list[Grid]:
    """Open one input or a list of them as the ways to see one table, stacked and joined.

    `columns` are all those that the command knows, by which each header is found.
    """
    return assemble_opened(open_each(source, options, name), columns, options)


def open_each(
    source: TableLike, options: TableOptions, name: str = "the table"
) -> list[list[Grid]]:
    """Open one input, or each of a list."""
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise RocularError("There is no input. Give at least one file or table.")
    refuse_given_twice(sources, "rows")
    names = [f"table {number}" for number in range(1, len(sources) + 1)] if sources[1:] else [name]
    return [open_table(each, options, own) for each, own in zip(sources, names, strict=True)]


def refuse_given_twice(sources: Iterable[object], contents: str) -> None:
    """Refuse a file that is among the inputs twice, under whatever path."""
    paths = [Path(each).resolve() for each in sources if isinstance(each, str | os.PathLike)]
    if twice := next((path for path in paths if paths.count(path) > 1), None):
        raise RocularError(f"{twice.name} is given twice, which would count its {contents} twice.")


def assemble_opened(
    inputs: Sequence[list[Grid]], columns: Sequence[Column], options: TableOptions
) -> list[Grid]:
    """Stack and join inputs that are open. One that needs neither is left as it is."""
    if any(find_sheet(inputs[0], name) for name in options.join_sheets if inputs[0][0].sheet):
        options = replace(options, join=(*options.join, inputs[0]))
    if len(inputs) == 1 and not options.sheets_as and not options.join:
        return inputs[0]
    # One workbook is stacked by its sheets, and several by their files.
    if options.sheets_as and len(inputs) == 1 and inputs[0][0].sheet is not None:
        inputs = [[sheet] for sheet in _chosen_sheets(inputs[0], options)]
        labels = [str(sheet.sheet) for (sheet,) in inputs]
        options_for_each = replace(options, sheet=None)
    else:
        labels, options_for_each = _file_labels([grids[0] for grids in inputs]), options
    if options.sheets_as:
        inputs = [
            with_derived(grids, options, label) for grids, label in zip(inputs, labels, strict=True)
        ]
    tables = [
        read_as_it_is(*best_header(grids, columns, options_for_each), columns, options)
        for grids in inputs
    ]
    table = tables[0] if len(tables) == 1 else _stacked_alike(tables, columns, options)
    if options.sheets_as:
        of_row = np.repeat(np.arange(len(tables)), list(map(len, tables)))
        added = categorical(pl.Series(labels)).gather(of_row)
        table = _with_column(table, options.sheets_as, added, options)
    return [TableGrid(joined([table], options)[0])]


def _chosen_sheets(sheets: Sequence[Grid], options: TableOptions) -> list[Grid]:
    names = [str(each.sheet) for each in sheets]
    if not options.sheet:
        joins = [find_sheet(sheets, name) for name in options.join_sheets]
        return [s for s in sheets if any(map(any, s.top)) and s not in joins] or [sheets[0]]
    wanted = [
        name
        for each in listed_names([options.sheet], names)
        for name in matching(each, names)
        or [str(require_sheet(sheets, [each], "Correct `sheet=`.").sheet)]
    ]
    return [each for each in sheets if each.sheet in wanted]


def _file_labels(grids: Sequence[Grid]) -> list[str]:
    """Name each file by its stem, or by its folder if the stems are alike."""
    paths = [g.provenance.sources[0].path if g.provenance.sources else Path(g.name) for g in grids]
    for labels in ([p.stem for p in paths], [p.absolute().parent.name for p in paths]):
        if len(set(labels)) == len(labels):
            return labels
    return [str(path) for path in paths]


def _stacked_alike(
    tables: Sequence[Table], columns: Sequence[Column], options: TableOptions
) -> Table:
    """Stack tables that have the same columns, whatever their order or letter case."""
    first = tables[0]
    usual = {plain(name): name for name in first.frame.columns}
    renamed = [
        replace(each, frame=each.frame.rename(lambda name: usual.get(plain(name), name)))
        for each in tables
    ]
    for each in renamed:
        own, theirs = ({plain(name) for name in table.headings} for table in (each, first))
        # A further column that only some have is blank in the others. A needed one may not be.
        keys = {plain(column.name) for column in first.known}
        odd = [h for t in (each, first) for n, h in t.headings.items() if plain(n) in own ^ theirs]
        needed = [column for column in columns if column.required or column.name == "rating"]
        lacks = any(candidates(odd, needed, options.renamed).values())
        if lacks or (own ^ theirs) & keys or 2 * len(own & theirs) < len(theirs):
            raise RocularError(
                f"{each.name} cannot be stacked with {first.name}: it has the columns "
                f"{quoted(list(each.headings.values()))}, and the other has "
                f"{quoted(list(first.headings.values()))}. Give them the same headings; or choose "
                "sheets with `sheet=`; or add a table of other columns with `join=`."
            )
    sizes = listing(f"{each.name} ({count_of(len(each), 'row')})" for each in tables)
    return stacked(renamed, listing((each.name for each in tables), most=2)).applied(
        "stack", f"Stacked {sizes}."
    )


def stacked(tables: Sequence[Table], name: str) -> Table:
    """Put tables one below the other. An error still names the file and row of its cell."""
    types: dict[str, set[pl.DataType]] = {}
    for table in tables:
        for column in table.frame:
            types.setdefault(column.name, set()).add(column.dtype)
    check_shape(name, sum(map(len, tables)), len(types))
    labels = {n for n, own in types.items() if len(own) > 1 or not min(own, key=str).is_numeric()}
    frame = pl.concat(
        (pl.DataFrame([as_labels(c) if c.name in labels else c for c in t.frame]) for t in tables),
        how="diagonal",
    )
    of_row = np.repeat(np.arange(len(tables)), list(map(len, tables)))
    return Table(
        name,
        pl.DataFrame([categorical(each) if each.name in labels else each for each in frame]),
        np.concatenate([np.asarray(table.rows, np.intp) for table in tables]),
        tables[0].known,
        sum((table.provenance for table in tables), Provenance()),
        all(table.decimal_comma for table in tables),
        {name: heading for table in tables[::-1] for name, heading in table.headings.items()},
        frozenset().union(*(table.options_used for table in tables)),
        origins=categorical(pl.Series([table.name for table in tables])).gather(of_row),
    )


def _with_column(table: Table, heading: str, cells: pl.Series, options: TableOptions) -> Table:
    roles = candidates([heading], table.known, options.renamed)
    name = next((role for role, found in roles.items() if found), heading)
    if name in table or named_by_user(list(table.headings.values()), heading):
        raise RocularError(
            f"`sheets_as={heading!r}`: {table.name} has that column already. Choose another name."
        )
    frame = table.frame.with_columns(cells.rename(name))
    table = replace(table, frame=frame, headings={**table.headings, name: heading})
    return table.applied("sheets_as")
