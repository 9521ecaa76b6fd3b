"""Load a table that has known columns, and settle what concerns all the tables of a command."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rocular.errors import RocularError
from rocular.io.columns import Column, plain, quoted
from rocular.io.containers.cells import as_series as as_series
from rocular.io.containers.grid import Grid
from rocular.io.containers.opening import TableLike
from rocular.io.prepare.conditions import filtered
from rocular.io.prepare.derived import open_table
from rocular.io.prepare.headers import choose_grid
from rocular.io.prepare.joins import joined
from rocular.io.prepare.labels import cluster_by_person, unify_spellings
from rocular.io.prepare.recodes import recoded
from rocular.io.prepare.tidy import read_table
from rocular.io.table import Table
from rocular.options.phrases import parse_condition
from rocular.options.reading import TableOptions
from rocular.words import listing


def load_table(
    source: TableLike,
    columns: Sequence[Column],
    options: TableOptions,
    *,
    name: str = "the table",
    allow_empty: bool = False,
    alone: bool = True,
    is_list: bool = False,
) -> Table:
    """Load a table that has these columns.

    Args:
        source: A path, a frame or a mapping of arrays; or a grid, if the input is already open.
        columns: The columns of the format.
        options: The user's options.
        name: What messages call a data frame.
        allow_empty: Whether a header without rows will do.
        alone: Whether it is the command's only table. If not, pass them all to `reconcile`.
        is_list: Whether it lists the cases or the readings of those tables.
    """
    grids = [source] if isinstance(source, Grid) else open_table(source, options, name)
    grid = choose_grid(grids, [columns], options)
    table = replace(read_table(grid, columns, options), is_list=is_list)
    if not allow_empty:
        table.require_rows()
    return reconcile([table], options)[0] if alone else table


def reconcile(tables: Sequence[Table], options: TableOptions) -> list[Table]:
    """Settle what concerns all the tables of one command.

    They are joined, filtered and recoded; each option must apply to one of them; and each label
    gets one spelling.
    """
    tables = prepared(tables, options)
    _check_options_used(tables, options)
    _check_steps_applied(tables, options)
    tables = [cluster_by_person(table, options) for table in tables]
    return tables if options.exact_labels else unify_spellings(tables)


def prepared(tables: Sequence[Table], options: TableOptions) -> list[Table]:
    """Take the steps whose columns these tables have. The others may apply to a later form."""
    tables = joined(tables, options)
    if options.where and len(tables) > 1 and not options.exact_labels:
        # A case that is left out of one table must be found in the others.
        tables = unify_spellings(tables, ["case"])
    return recoded(filtered(tables, options), options)


def _check_steps_applied(tables: Sequence[Table], options: TableOptions) -> None:
    used = frozenset().union(*(table.options_used for table in tables))
    headings = quoted(list({t.heading(name): 0 for t in tables for name in t.frame.columns}))
    names = listing((table.name for table in tables), "or")
    for number, source in enumerate(options.join):
        if f"join {number}" not in used:
            raise RocularError(
                f"`join=`: {source if isinstance(source, Path) else 'the table'} has no case, "
                f"reader or other heading in common with {names}, whose columns are {headings}. "
                "Give its key the same heading."
            )
    for sheet in options.join_sheets:
        if f"join sheet {plain(sheet)}" not in used:
            raise RocularError(
                f"`join_sheets=`: no workbook has a sheet {sheet!r} with a key of {names}."
            )
    columns = [("where", each, parse_condition(each).column) for each in options.where]
    for option, step, column in [*columns, *(("recode", each, each) for each in options.recodes)]:
        if f"{option} {step}" not in used:
            raise RocularError(
                f"`{option}=`: there is no column {column!r} in {names}. The columns are "
                f"{headings}."
            )
    if "sheets_as" not in used:
        options.refuse(["sheets_as"], "only a plain table can be stacked")


def _check_options_used(tables: Sequence[Table], options: TableOptions) -> None:
    used = frozenset().union(*(table.options_used for table in tables))
    if "sheet" not in used:
        options.refuse(["sheet"], f"{tables[0].name} is not a workbook")
    known = {plain(column.name): column.name for table in tables for column in table.known}
    known |= {"corners": "corners"} if "xmin" in known else {}
    for ours, theirs in options.renamed.items():
        if plain(ours) not in known:
            swapped = plain(str(theirs)) in known
            raise RocularError(
                f"`columns=dict({ours}={theirs!r})`: there is no column {ours!r} to give a name "
                "to. "
                + (f"Our name goes first: `columns=dict({theirs}={ours!r})`." if swapped else "")
                + ("" if swapped else f"Choose {listing(known.values(), 'or', most=99)}.")
            )
        if theirs != "" and f"column {plain(ours)}" not in used:
            headings = [heading for table in tables for heading in table.headings.values()]
            raise RocularError(
                f"`columns=dict({ours}={theirs!r})`: there is no column named {theirs!r} in "
                f"{listing((table.name for table in tables), 'or')}. The columns are "
                f"{quoted(list(dict.fromkeys(headings)))}."
            )
