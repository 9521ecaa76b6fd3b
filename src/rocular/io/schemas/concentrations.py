"""A column of concentrations, as organisers head it and type it."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rocular.data.arrays import Floats
from rocular.errors import RocularError
from rocular.io.columns import Column, bare, candidates, plain, quoted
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
_UNITS = r"\p{L}[\p{L}\p{N}]* ?/ ?(?:[0-9.]+ ?)?\p{L}+[23²³]?|%|[pnµμum]M|copies|pp[mb]"
# In a heading, a unit stands at the end or in brackets, where it may have several words.
_IN_BRACKETS = rf"(?:[^()\[\],;]*[\p{{L}}\p{{N}}] )?(?:{_UNITS})"
_IN_HEADING = rf"[(\[]\s*({_IN_BRACKETS})\s*[)\]]|(?:^|\s)({_UNITS})$"
# The analyte in "RNA copies/mL" is no part of the unit, as the million in "million copies/mL" is.
_ANALYTE = r"^(?:\p{L}[\p{L}\p{N}-]* )+(copies|[mk]?iu|[pnμum]?g|[cp]fu|tcid)"
_MULTIPLE = "illion|thousand|hundred|^x"
_NARROW = str.maketrans("（）［］【】／", "()[][]/")
_LOGARITHM = re.compile(r"(?<![a-z])(log(?!ged|i)|(lg|ln)(?![a-z]))", re.IGNORECASE)
# Percentages that describe the results, and so cannot be the concentration.
_RATE = re.compile(r"rate|pos|neg|detect|hit|agree|correct|cv", re.IGNORECASE)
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


def with_wide_brackets(column: Column, grids: Sequence[Grid]) -> Column:
    """The column, known also with its unit in full-width brackets."""
    cells = {cell for grid in grids for row in grid.top for cell in row if column.any_unit}
    narrow = {cell: cell.translate(_NARROW) for cell in sorted(cells) if not cell.isascii()}
    own = [cell for cell in narrow if candidates([narrow[cell]], [column], {})[column.name]]
    return replace(column, fallbacks=(*column.fallbacks, *own))


def _unit_in(heading: str) -> str:
    found = pl.Series([heading.translate(_NARROW)]).str.extract_groups(_IN_HEADING)[0]
    return next(filter(None, found.values()), "")


def refuse_level_codes(table: Table) -> None:
    """Refuse a column that may only number the levels, beside one of amounts with a unit."""
    heading = table.heading("concentration")
    if bare(heading) not in ("level", "dose"):
        return
    for name in table.attributes:
        cells, unit = table.frame[name].drop_nulls().cast(pl.String), _unit_in(name)
        unit = unit or next(iter(cells.str.extract(_WITH_UNIT, 2).drop_nulls()), "")
        is_rate = unit == "%" and _RATE.search(name)
        if unit and not is_rate and cells.str.contains("^[0-9][^/]*(/[^0-9].*)?$").any():
            raise RocularError(
                f"{table.name}: the concentration could be {heading!r} or {name!r}. Choose with "
                f"`columns=dict(concentration={name!r})` or "
                f"`columns=dict(concentration={heading!r})`."
            )


def read_concentrations(
    table: Table, column: str = "concentration", *, allow_blank: bool = False
) -> tuple[Floats, str]:
    """Read each row's concentration, and the one unit that its cells, column or heading give."""
    heading, remedy = table.heading(column), ""
    in_column = pl.Series([], dtype=pl.String)
    if "unit" in table and column == "concentration":
        remedy = f" If {table.heading('unit')!r} is something else, give `columns=dict(unit='')`."
        in_column = table.frame["unit"].cast(pl.String).unique(maintain_order=True).drop_nulls()
    _refuse_logarithms(table, [heading, *in_column])
    units = [*in_column, *filter(None, [_unit_in(heading)])]
    if (cells := table.frame[column]).dtype == pl.Float32:
        # By way of text, a single-precision 0.7 stays 0.7 and so equals a limit of 0.7.
        table = replace(table, frame=table.frame.with_columns(cells.cast(pl.String).cast(float)))
    elif not cells.dtype.is_numeric():
        units = [*_units_in_cells(table, column, stated=bool(units)), *units]
        table = _as_bare_numbers(table, column)
    unit = _one_unit(table, pl.Series(units, dtype=pl.String), remedy)
    levels = table.numbers(column, allow_blank=allow_blank)
    table.refuse(
        (levels < 0) | (levels > 1e100) | ((levels > 0) & (levels < 1e-100)),
        f"the {column} {{{column}}} is negative or out of range. Give the concentration itself, "
        "not its logarithm.",
    )
    # Twelve digits make one level of 0.3 and a spreadsheet's 0.1 + 0.2.
    distinct, level = np.unique(levels, return_inverse=True)
    return np.array([abs(float(f"{each:.12g}")) for each in distinct])[level], unit


def _refuse_logarithms(table: Table, texts: Sequence[str]) -> None:
    """They would be logged again, and neither a 0 nor a limit would have a sure meaning."""
    if logged := next(filter(_LOGARITHM.search, texts), None):
        raise RocularError(
            f"{table.name}: {logged!r} shows logarithms. Write the concentrations themselves, such "
            "as 100 for a log10 of 2 and 0 for a blank, with no log in their heading or unit."
        )


def _units_in_cells(table: Table, column: str, *, stated: bool) -> list[str]:
    """Unless it is `stated` for the column, the unit of some cells says nothing of the others."""
    text = table.frame[column].cast(pl.String)
    _refuse_logarithms(table, text.filter(text.str.contains("(?i)log")).head(1).to_list())
    units = text.str.extract(_WITH_UNIT, 2)
    if _spelling(units).drop_nulls().n_unique() == 1 and not stated:
        table.refuse(
            (units.is_null() & text.str.contains("^[0-9.,]*[1-9]")).fill_null(False).to_numpy(),
            f"the {column} {{{column}}} has no unit, and others have. Write it in every cell, or "
            "in the heading.",
        )
    return units.drop_nulls().unique(maintain_order=True).to_list()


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
    """One spelling for each unit. A mIU/mL is an IU/L, and a ng/mL a µg/L."""
    units = units.str.normalize("NFKC").str.to_lowercase()
    units = units.zip_with(units.str.contains(_MULTIPLE), units.str.replace(_ANALYTE, "$1"))
    units = units.str.replace_all(" ", "")
    same = {"miu/ml": "iu/l", "pg/ml": "ng/l", "ng/ml": "ug/l", "ug/ml": "mg/l", "mg/ml": "g/l"}
    return units.str.replace_all("μ", "u").replace(same)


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
