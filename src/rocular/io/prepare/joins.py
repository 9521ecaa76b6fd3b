"""Add the columns of other tables, by the key that they share."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from rocular.data.arrays import Indices
from rocular.io.columns import (
    CLUSTER,
    DECISION,
    RATING,
    TRUTH,
    Column,
    candidates,
    named_by_user,
    plain,
    quoted,
)
from rocular.io.containers.cells import as_labels, as_text
from rocular.io.containers.grid import Grid
from rocular.io.prepare.derived import open_table
from rocular.io.prepare.headers import best_header, find_sheet, whole_header
from rocular.io.prepare.labels import folded
from rocular.io.prepare.tidy import read_table_below
from rocular.io.table import Table
from rocular.options.reading import TableOptions
from rocular.words import count_of, listing

# What tables are joined by, the likeliest first.
_KEYS = ("case", "reader", "modality", "item", "person", "device")


def read_as_it_is(grid: Grid, row: int, columns: Sequence[Column], options: TableOptions) -> Table:
    """Read a table of which only the keys need be understood."""
    header = list(grid.top[row])
    found = candidates(header, columns, options.renamed)
    known = {at for name, each in found.items() if name != "rating" for at in each}
    if "rating" in found and len(found["rating"]) != 1 and known:
        row, header = whole_header(grid, row, known)
    keys = [c.optional() for c in columns if c.name in _KEYS and len(found[c.name]) < 2]
    return read_table_below(grid, row, header, keys, options)


def joined(tables: Sequence[Table], options: TableOptions) -> list[Table]:
    """Apply each `join=` that is still to do, if some table has a key in common with it.

    What is known of cases goes to the list of cases, if there is one. All else goes to every table
    that has the key.
    """
    tables = list(tables)
    for number, source in enumerate(options.join):
        step = f"join {number}"
        if any(step in table.options_used for table in tables):
            continue
        for grids in _to_join(source, tables, options):
            other = _load(grids, tables, options)
            takers = [(at, key) for at, t in enumerate(tables) if (key := _shared_key(t, other))]
            listed = [(at, key) for at, key in takers if tables[at].is_list and key == ["case"]]
            for at, key in listed[:1] or takers:
                tables[at] = _join(tables[at], other, key, options).applied(step)
    return tables


def _to_join(source: object, tables: Sequence[Table], options: TableOptions) -> list[list[Grid]]:
    """The ways to see each table of a file. Only a workbook can have several that are asked for."""
    is_open = isinstance(source, list) and isinstance(source[0], Grid)
    grids = cast(list[Grid], source) if is_open else open_table(source, options, "the joined table")
    if grids[0].sheet is None:
        return [grids]
    named = [[sheet] for name in options.join_sheets if (sheet := find_sheet(grids, name))]
    return named or [[g for g in grids if g.name not in (t.name for t in tables)] or grids]


def _load(grids: Sequence[Grid], tables: Sequence[Table], options: TableOptions) -> Table:
    keys = {c.name: c for t in tables for c in t.known if c.name in _KEYS and c.name in t}
    columns = [column.optional() for column in keys.values()]
    own = replace(options, sheet=None)
    grid, row = best_header(grids, columns, own, "Choose with `join_sheets='NAME'`.")
    if any(CLUSTER in table.known for table in tables):
        columns.append(CLUSTER)
    table = read_table_below(grid, row, grid.top[row], columns, own)
    table.require_rows()
    used = table.options_used - {"sheet"} | {f"join sheet {plain(grid.sheet or '')}"}
    return replace(table, options_used=used)


def _shared_key(table: Table, other: Table) -> list[str]:
    """The fewest keys that tell the other's rows apart, with shared headings if those do not."""
    ours = [
        name for name in _KEYS if name in table and name in other and name not in other.attributes
    ]
    shared = [name for name in other.attributes if _namesake(table, name)]
    if not ours:
        return shared
    keys = (*([name] for name in ours), ours, *([*ours, name] for name in shared), ours + shared)
    return next((key for key in keys if other.frame.select(key).is_unique().all()), ours)


def _namesake(table: Table, name: str) -> str | None:
    """The column of a table that has this name or heading."""
    names = table.frame.columns
    return next((n for n in names if plain(name) in (plain(n), plain(table.heading(n)))), None)


def _join(table: Table, other: Table, key: list[str], options: TableOptions) -> Table:
    # A table of patients is joined by the patient, though the case is a patient and a side.
    own_key = [str(_namesake(table, other.heading(n)) or _namesake(table, n)) for n in key]
    row = _rows_by_key(table, own_key, other, key, options)
    added, headings, matched = [], dict(table.headings), len(np.unique(row))
    for column in other.frame.drop(key)[row]:
        name, heading = column.name, other.heading(column.name)
        if namesake := _namesake(table, heading):
            if not _differs(table, namesake, column, other):
                continue
            name = heading = f"{heading} of {Path(other.name.partition(', sheet ')[0]).stem}"
        elif _would_take_a_role(table, heading, options, repeated=matched < len(table)):
            name = heading = f"{heading} of {key[0]}"
        elif name in table:
            name = heading
        added.append(column.rename(name))
        headings[name] = heading
    unused = len(other) - matched
    sentence = (
        f"Joined {quoted([headings[each.name] for each in added]) or 'no new column'} from "
        f"{other.name} to the {count_of(len(table), 'row')} of {table.name}, by "
        f"{listing(map(table.heading, own_key))}"
    )
    origin = other.name, [table.heading(name) for name in own_key]
    table = replace(
        table,
        frame=table.frame.with_columns(added),
        joined={**table.joined, **{headings[each.name]: origin for each in added}},
        headings=headings,
        provenance=table.provenance + other.provenance,
        options_used=table.options_used | other.options_used,
    )
    return table.applied(
        "join", f"{sentence}{f'; {unused:,} of its rows matched none' if unused else ''}."
    )


def _would_take_a_role(
    table: Table, heading: str, options: TableOptions, *, repeated: bool
) -> bool:
    """Whether a column that only describes the key would pass for more, unless the user says so.

    Who settled a case's truth is not its reader. And a score that is `repeated` on the rows of
    all readers is not their rating.
    """
    if any(named_by_user([heading], theirs) for theirs in options.renamed.values()):
        return False
    header = [*map(table.heading, table.frame.columns), heading]
    keys = [column for column in table.known if column.name in _KEYS]
    is_key = any(len(header) - 1 in at for at in candidates(header, keys, options.renamed).values())
    return is_key or (repeated and any(candidates([heading], [RATING, DECISION], {}).values()))


def _rows_by_key(
    table: Table, own_key: list[str], other: Table, key: list[str], options: TableOptions
) -> Indices:
    """Find each row's partner in the other table. Each must have exactly one."""

    def keys_of(each: Table, names: list[str]) -> pl.DataFrame:
        labels = (each.labels(name) for name in names)
        return pl.DataFrame(
            (own.names if options.exact_labels else folded(own.names))
            .gather(own.codes)
            .rename(name)
            for own, name in zip(labels, key, strict=True)
        )

    theirs = keys_of(other, key)
    if not (is_first := theirs.to_struct().is_first_distinct()).all():
        at = int(is_first.to_numpy().argmin())
        raise other.error(
            at, f"{other.describe_key(at, key)} is repeated, and `join=` needs one row for each."
        )
    numbered = theirs.with_row_index("(row)")
    row = keys_of(table, own_key).join(numbered, on=key, how="left", maintain_order="left")["(row)"]
    if row.has_nulls():
        at = int(row.is_null().to_numpy().argmax())
        raise table.error(
            at,
            f"{table.describe_key(at, own_key)} is not in {other.name}, which has such as "
            f"{other.describe_key(0, key)}. Add it there, or write them alike. "
            f"({count_of(row.null_count(), 'row')} in all.)",
        )
    return row.to_numpy().astype(np.intp)


def _differs(table: Table, name: str, theirs: pl.Series, other: Table) -> bool:
    """Whether two columns of one heading differ. There must not be two truths, or the like."""
    differs = folded(as_labels(table.frame[name])).ne_missing(folded(as_labels(theirs)))
    roles = candidates([table.heading(name)], [*table.known, TRUTH, RATING, DECISION], {})
    if differs.any() and any(roles.values()):
        at = int(differs.to_numpy().argmax())
        raise table.error(
            at,
            f"the column {table.heading(name)!r} holds {table.cell(at, name)!r}, and in "
            f"{other.name} {as_text(theirs[at])!r}. Rename or delete one of the two columns.",
        )
    return differs.any()
