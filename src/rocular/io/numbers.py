"""Numbers as people type them."""

from typing import NamedTuple

import polars as pl

from rocular.data.arrays import Flags, Floats
from rocular.data.thresholds import SUBCATEGORIES
from rocular.errors import RocularError

BLANK_WORDS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", ".")

_CLOCK = r"^(?:([0-9]+):)?([0-9]+):([0-5][0-9](?:\.[0-9]*)?)$"
_FIRST_GROUP = "^[+-]?[1-9][0-9]{0,2}"
_SUBCATEGORIES = {name.lower(): str(rating) for name, rating in SUBCATEGORIES.items()}
# A category such as '9 - not assessed' has a number, but no place in the order.
_OFF_THE_SCALE = (
    "assess|evalu|read|rated|missing|applicable|diagnostic|incomplete|unknown|interpret"
)


class Problem(NamedTuple):
    """The cells that cannot be read, and the rest of a sentence that says why."""

    rows: Flags
    explanation: str


def parse_numbers(
    column: pl.Series, *, decimal_comma: bool, categories: bool = False
) -> tuple[Floats, Problem | None]:
    """Read numbers with a decimal point or comma. Blanks become NaN, and 85% is 0.85.

    Args:
        column: The cells.
        decimal_comma: Whether the file is of a kind that has decimal commas.
        categories: Whether a cell may name a category, as 'BI-RADS 4a' or '4 - suspicious' does.
    """
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64).to_numpy(), None
    text = column.cast(pl.String).fill_null("").str.strip_chars()
    numbers, doubts = _as_floats(text), []
    if (numbers.is_null() & (text != "")).any():
        text = _without_grouping(_in_ascii(text))
        if categories:
            text, doubt = _category_numbers(text)
            doubts.append(doubt)
        percent = text.str.ends_with("%")
        numbers = _as_floats(text.str.replace(r"\s*%$", "e-2"))
        unreadable = numbers.is_null() & ~text.is_in(BLANK_WORDS)
        no_sign = ~percent & (numbers != 0) & numbers.is_not_nan() & percent.any()
        doubts += [
            (
                unreadable,
                "is not a number. Correct it, or give it a number or a blank with `recode=`.",
            ),
            (no_sign, "has no % sign where other rows have one. Write them all alike."),
        ]
    for rows, explanation in [*doubts, *_doubtful_marks(text, decimal_comma)]:
        if rows.any():
            return numbers.to_numpy(), Problem(rows.fill_null(False).to_numpy(), explanation)
    return numbers.to_numpy(), None


def in_seconds(cells: pl.Series) -> pl.Series:
    """Turn 1:05 and 0:01:05 into 65."""
    if not cells.str.contains(_CLOCK).any() or not cells.str.contains(_CLOCK).all():
        return cells
    hours, minutes, seconds = (cells.str.extract(_CLOCK, at).cast(float) for at in (1, 2, 3))
    if not hours.is_null().all() and not seconds.sum() and seconds.count() > 4:
        raise RocularError(
            f"Every time is a whole number of minutes, such as {cells.drop_nulls()[0]}. A "
            "spreadsheet takes 1:05 for an hour and five minutes. Give the times as plain numbers."
        )
    return 3600 * hours.fill_null(0) + 60 * minutes + seconds


def _as_floats(text: pl.Series) -> pl.Series:
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _in_ascii(text: pl.Series) -> pl.Series:
    """Undo a word processor's minus sign and an East Asian keyboard's wide digits."""
    text = text.str.normalize("NFKC").zip_with(text.str.contains("[\uff10-\uff19]"), text)
    return text.str.replace("−", "-").str.to_lowercase()


def _without_grouping(text: pl.Series) -> pl.Series:
    """Take out thousands separators where some cell, such as 1.234,5, shows what they are."""
    marks = [r"[\s'’]"]
    for group, decimal in ((r"\.", ","), (",", r"\.")):
        if text.str.contains(f"{_FIRST_GROUP}({group}[0-9]{{3}})+{decimal}[0-9]+$").any():
            marks.append(group)
            break
    for mark in marks:
        grouped = text.str.contains(f"{_FIRST_GROUP}({mark}[0-9]{{3}})+([.,][0-9]+)?$")
        text = text.str.replace_all(mark, "").zip_with(grouped, text)
    return text


def _category_numbers(text: pl.Series) -> tuple[pl.Series, tuple[pl.Series, str]]:
    """Reduce named categories to their numbers. BI-RADS 4a, 4b and 4c lie between 4 and 5."""
    text = text.str.replace(r"^(bi|pi)[ -]?rads\s*", "")
    numbers = text.str.replace(r"^([0-9]{1,2}|4[abc])\s*[-–=:,(]\s*\p{L}{2}[^0-9]*$", "$1")
    text = text.zip_with(text.str.contains(_OFF_THE_SCALE), numbers)
    undivided = (text == "4") & text.is_in(list(_SUBCATEGORIES)).any()
    explanation = (
        "has no place in the order of 4a, 4b and 4c. Give it a letter with "
        "`recode='rating:4=4b'`, or drop theirs with `recode='rating:4a=4,4b=4,4c=4'`."
    )
    return text.replace(_SUBCATEGORIES), (undivided, explanation)


def _doubtful_marks(text: pl.Series, decimal_comma: bool) -> list[tuple[pl.Series, str]]:
    """Find the points and commas that could be read in two ways."""
    commas, points = text.str.contains(",", literal=True), text.str.contains(r"\.[0-9]")
    foreign, mark = (points, r"\.") if decimal_comma else (commas, ",")
    thousands = (text.str.contains(f"{_FIRST_GROUP}{mark}[0-9]{{3}}$") == foreign).all()
    # If every number has three places after a point, none is below a thousand.
    if decimal_comma and not text.str.contains("^[+-]?[0-9]+$").any():
        thousands = False
    return [
        (commas & points.any(), "has a comma where other rows have a point. Use one decimal mark."),
        (
            foreign & thousands,
            "could have a decimal mark or a thousands separator. Add a final 0 if it is a decimal "
            "mark, and otherwise take it out.",
        ),
    ]
