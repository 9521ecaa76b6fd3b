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
# In a heading, a unit stands in brackets or at the end.
_IN_HEADING = rf"[(\[]\s*({_UNITS})\s*[)\]]|(?:^|\s)({_UNITS})$"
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


def read_concentrations(
    table: Table, column: str = "concentration", *, allow_blank: bool = False
) -> tuple[Floats, str]:
    """Read each row's concentration, and the one unit that its cells, column or heading give."""
    units = []
    if (cells := table.frame[column]).dtype == pl.Float32:
        # By way of text, a single-precision 0.7 stays 0.7 and so equals a limit of 0.7.
        table = replace(table, frame=table.frame.with_columns(cells.cast(pl.String).cast(float)))
    elif not cells.dtype.is_numeric():
        units.append(_one_unit(table, cells.cast(pl.String).str.extract(_WITH_UNIT, 2)))
        table = _as_bare_numbers(table, column)
    if "unit" in table and column == "concentration":
        remedy = " If that column holds something else, give `columns=dict(unit='')`."
        units.append(_one_unit(table, table.frame["unit"].cast(pl.String), remedy))
    in_heading = pl.Series([table.heading(column)]).str.extract_groups(_IN_HEADING)[0]
    unit = next(filter(None, [*units, *in_heading.values()]), "")
    levels = table.numbers(column, allow_blank=allow_blank)
    table.refuse(
        (levels < 0) | (levels > 1e100) | ((levels > 0) & (levels < 1e-100)),
        f"the {column} {{{column}}} is negative or out of range. Give the concentration itself, "
        "not its logarithm.",
    )
    # Twelve digits make one level of 0.3 and a spreadsheet's 0.1 + 0.2.
    distinct, level = np.unique(levels, return_inverse=True)
    return np.array([abs(float(f"{each:.12g}")) for each in distinct])[level], unit


def _as_bare_numbers(table: Table, column: str) -> Table:
    text = table.frame[column].cast(pl.String).fill_null("")
    table.refuse(
        text.str.contains("^[<>≤≥]").to_numpy(),
        f"the {column} {{{column}}} is only a bound. Write the assigned value, or 0 for a blank, "
        "in the table or with `recode=`.",
    )
    text = text.str.replace(_WITH_UNIT, "$1")
    # Among 100 and 500, a cell 1.000 is a thousand in some countries and one in others.
    grouped = text.str.contains(r"^[1-9][0-9]{0,2}\.[0-9]{2}0$")
    if grouped.equals(text.str.contains(".", literal=True)) and (~grouped & (text != "0")).any():
        table.refuse(
            grouped.to_numpy(),
            f"the {column} {{{column}}} could have a decimal point or a thousands "
            "separator. Write it without the point, or without the last zeros.",
        )
    return replace(table, frame=table.frame.with_columns(text))


def _spelling(units: pl.Series) -> pl.Series:
    """Upper case makes one letter of the micro sign and the Greek mu. A mIU/mL is an IU/L."""
    return units.str.replace_all(" ", "").str.to_uppercase().replace("MIU/ML", "IU/L")


def _one_unit(table: Table, units: pl.Series, remedy: str = "") -> str:
    distinct = units.filter(_spelling(units).is_first_distinct()).drop_nulls().to_list()
    if len(distinct) > 1:
        raise RocularError(
            f"{table.name} has concentrations in the units {quoted(distinct)}. Convert them to one."
            + remedy
        )
    return "".join(distinct)


def require_same_unit(name: str, what: str, own: str, unit: str) -> None:
    """Refuse numbers that are to be set against the panel's concentrations, in another unit."""
    if own and unit and _spelling(pl.Series([own, unit])).n_unique() > 1:
        raise RocularError(
            f"{name} has {what} in {own}, and the panel's levels are in {unit}. Convert them to "
            "one."
        )
