"""A column of concentrations, as organisers head it and type it."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rocular.data.arrays import Floats
from rocular.errors import RocularError
from rocular.io.columns import Column, candidates, plain, quoted
from rocular.io.containers.grid import Grid
from rocular.io.table import Table

# Read as text, so that a unit and a thousands separator can be seen.
CONCENTRATION = Column(
    "concentration",
    ("conc", "assigned value", "target value"),
    fallbacks=("dose", "copies", "level"),
    any_unit=True,
)
UNIT = Column("unit", ("units", "concentration unit", "conc unit"), required=False)

_LONG_HEADING = re.compile(r"concentration|assignedvalue|targetvalue")
_OTHER_QUANTITY = re.compile(r"log|measured|reported|unit$")
_UNITS = r"\p{L}+ ?/ ?[0-9]*\p{L}+|%|[pnµμum]M|copies|pp[mb]"
_WITH_UNIT = rf"^([0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?)\s*({_UNITS})$"


def concentration_column(grids: Sequence[Grid], others: Sequence[Column]) -> Column:
    """The column, known also by a longer heading, such as 'hCG concentration IU/L'.

    Such a heading must stand beside one of the other columns, or a title would pass for it.
    """
    rows = (row for grid in grids for row in grid.top if _LONG_HEADING.search(plain("".join(row))))
    headers = (row for row in rows if any(candidates(row, others, {}).values()))
    cells = {plain(cell) for header in headers for cell in header}
    longer = [c for c in cells if _LONG_HEADING.search(c) and not _OTHER_QUANTITY.search(c)]
    return replace(CONCENTRATION, fallbacks=(*sorted(longer), *CONCENTRATION.fallbacks))


def read_concentrations(table: Table) -> Floats:
    """Read each row's concentration, which may carry a unit if all have the same."""
    if (cells := table.frame["concentration"]).dtype == pl.Float32:
        # By way of text, a single-precision 0.7 stays 0.7 and so equals a limit of 0.7.
        table = replace(table, frame=table.frame.with_columns(cells.cast(pl.String).cast(float)))
    elif not cells.dtype.is_numeric():
        table = _as_bare_numbers(table)
    if "unit" in table:
        remedy = " If that column holds something else, give `columns=dict(unit='')`."
        _require_one_unit(table, table.frame["unit"].cast(pl.String), remedy)
    levels = table.numbers("concentration")
    table.refuse(
        (levels < 0) | (levels > 1e100) | ((levels > 0) & (levels < 1e-100)),
        "the concentration {concentration} is negative or out of range. Give the concentration "
        "itself, not its logarithm.",
    )
    # Twelve digits make one level of 0.3 and a spreadsheet's 0.1 + 0.2.
    distinct, level = np.unique(levels, return_inverse=True)
    return np.array([abs(float(f"{each:.12g}")) for each in distinct])[level]


def _as_bare_numbers(table: Table) -> Table:
    text = table.frame["concentration"].cast(pl.String).fill_null("")
    table.refuse(
        text.str.contains("^[<>≤≥]").to_numpy(),
        "the concentration {concentration} is only a bound. Write the sample's assigned value, or "
        "0 for a blank.",
    )
    _require_one_unit(table, text.str.extract(_WITH_UNIT, 2))
    text = text.str.replace(_WITH_UNIT, "$1")
    # Among 100 and 500, a cell 1.000 is a thousand in some countries and one in others.
    grouped = text.str.contains(r"^[1-9][0-9]{0,2}\.[0-9]{2}0$")
    if grouped.equals(text.str.contains(".", literal=True)) and (~grouped & (text != "0")).any():
        table.refuse(
            grouped.to_numpy(),
            "the concentration {concentration} could have a decimal point or a thousands "
            "separator. Write it without the point, or without the last zeros.",
        )
    return replace(table, frame=table.frame.with_columns(text))


def _require_one_unit(table: Table, units: pl.Series, remedy: str = "") -> None:
    # Upper case makes one letter of the micro sign and the Greek mu.
    spelling = units.str.replace_all(" ", "").str.to_uppercase()
    distinct = units.filter(spelling.is_first_distinct()).drop_nulls().to_list()
    if len(distinct) > 1:
        raise RocularError(
            f"{table.name} has concentrations in the units {quoted(distinct)}. Convert them to one."
            + remedy
        )
