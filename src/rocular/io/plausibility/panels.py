"""Panels that are well formed, but whose rows should not simply be added up."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from rocular.data.arrays import Indices
from rocular.errors import RocularError
from rocular.io.columns import plain, quoted
from rocular.io.table import Table

_ANALYTE = re.compile(
    "analyte|measurand|target|pathogen|organism|virus|antigen|marker|drug|substance|compound|"
    "strain|variant|genotype"
)
# What tells repeats of one experiment apart, or only comments on them.
# These count as whole words, or 'valid' would pass for an id and 'preparation' for a rep.
_REPEAT = re.compile(
    r"\b(test|kit)?(lab|labor(atory|atories)?|site|cent(er|re)|participant|operator|user|reader|"
    "technician|lot|batch(es)?|record|day|date|time|datetime|timestamp|timepoint|week|month|year|"
    "run|rep|repl|replicate|replication|repeat|repetition|round|survey|distribution|sample|"
    "specimen|plate|well|tube|instrument|country|comment|note|remark|row|index)"
    r"(s|id|no|nr|num|number|name|code|initials)?\b|\b(id|no)$"
)
_COUNT = re.compile("^(n|no|num|number|total)of|(tests|samples|results|replicates|runs|count)$")
_FEWEST_PASTED_ROWS = 3
_ROW = "(row)"


def _names_a_repeat(heading: str) -> bool:
    words = re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", heading)
    return bool(_REPEAT.search(" ".join(words).lower()))


def refuse_several_analytes(table: Table) -> None:
    """Refuse a panel of several analytes, whose concentrations are not on one scale."""
    for name in table.attributes:
        cells = table.frame[name].drop_nulls().unique(maintain_order=True).cast(pl.String)
        are_names = cells.cast(float, strict=False).is_null().any()
        if _ANALYTE.search(plain(name)) and len(cells) > 1 and are_names:
            raise RocularError(
                f"{table.name}: the column {name!r} holds {quoted(cells.to_list())}. Results for "
                "different analytes cannot be added up or compared. Choose one, as with "
                f"`where={f'{name}={cells[0]}'!r}`."
            )


def refuse_possible_counts(table: Table) -> None:
    """Refuse to count each row once where a further column may say how many results it holds."""
    for name in table.attributes:
        cells = table.frame[name].drop_nulls().cast(pl.String)
        is_whole = cells.str.contains(r"^[0-9]+(\.0)?$").all() and not cells.is_in(["1"]).all()
        if is_whole and (_COUNT.search(plain(name)) or not _names_a_repeat(name)):
            raise RocularError(
                f"{table.name}: the column {name!r} may count the results of each row. If it does, "
                f"give `columns=dict(count={name!r})`. If each row is one result, give "
                "`columns=dict(count='')`."
            )


def refuse_pasted_twice(table: Table, *, counted: bool) -> None:
    """Refuse a device whose rows are all there twice, which would halve its variances.

    Single results repeat by nature, so those must repeat in the same order, mixed ones included.
    """
    numbered = table.frame.with_row_index(_ROW)
    for rows in numbered.partition_by("device") if "device" in table else [numbered]:
        cells, half = rows.drop(_ROW), rows.height // 2
        if counted:
            twice = cells.is_duplicated().all() and cells.n_unique() >= _FEWEST_PASTED_ROWS
        else:
            sample = "concentration" if "concentration" in table else "expected"
            mixed = cells.n_unique() > cells[sample].n_unique()
            twice = half >= 10 and mixed and cells[:half].equals(cells[half:])
        if twice:
            repeat = rows.filter(~cells.to_struct().is_first_distinct())[_ROW][0]
            raise table.error(
                repeat if counted else rows[_ROW][half],
                "from here on the rows repeat earlier ones, as if they were pasted twice. Delete "
                "the copy. If they are true repeats, add a column such as lot to tell them apart.",
            )


def with_pooling_checked(
    table: Table, cell: Indices, results: float, facets: Collection[str]
) -> Table:
    """Say over what the counts were added up, and refuse if that is not a kind of repeat.

    A column that tells every result of a cell apart, such as the replicate, only numbers them.
    The `facets` are analysed, and need no warning.
    """
    cells = len(np.unique(cell))
    pooled = [
        name
        for name in (table.attributes if cells < len(table) else ())
        if name not in facets
        and cells < pl.DataFrame({"cell": cell, "value": table.frame[name]}).n_unique() < results
    ]
    for name in pooled:
        is_measured = table.frame[name].cast(pl.String).cast(float, strict=False).n_unique() > 10
        if not _names_a_repeat(name) and not is_measured:
            one = f"{name}={table.frame[name].drop_nulls()[0]}"
            raise RocularError(
                f"{table.name}: rows of one device and level differ in {name!r}, so they may not "
                f"be repeats of one experiment. Keep one kind, as with `where={one!r}`, or add "
                f"them up and compare the kinds with `by={name!r}`."
            )
    note = f"rows of one device and level were added up, though they differ in {quoted(pooled)}."
    return table.warning(note) if pooled else table
