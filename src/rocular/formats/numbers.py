"""Numbers as people type them."""

from typing import NamedTuple

import polars as pl

from rocular.data.arrays import Flags, Floats

BLANK_WORDS = ("", "na", "n/a", "#n/a", "nan", "null", "none")
_MAYBE_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$"


class Problem(NamedTuple):
    """The cells that cannot be read, and the rest of a sentence that says why."""

    rows: Flags
    explanation: str


def parse_numbers(column: pl.Series, *, decimal_comma: bool) -> tuple[Floats, Problem | None]:
    """Read numbers with a decimal point or comma. Blanks become NaN."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64).to_numpy(), None
    text = column.cast(pl.String).fill_null("").str.strip_chars().str.replace("−", "-")
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    unreadable = numbers.is_null() & ~text.str.to_lowercase().is_in(BLANK_WORDS)
    commas = text.str.contains(",", literal=True)
    problem = None
    if unreadable.any():
        problem = Problem(unreadable.to_numpy(), "is not a number. Replace it with one.")
    elif commas.any() and text.str.contains(".", literal=True).any():
        problem = Problem(
            commas.to_numpy(), "has a comma where other rows have a point. Use one decimal mark."
        )
    elif (
        commas.any() and not decimal_comma and (text.str.contains(_MAYBE_THOUSANDS) == commas).all()
    ):
        problem = Problem(
            commas.to_numpy(),
            "could have a decimal comma or a thousands separator. Write it without the comma.",
        )
    return numbers.to_numpy(), problem
