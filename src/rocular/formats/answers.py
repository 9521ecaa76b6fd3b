"""Columns that hold one of two answers, or a count of them."""

from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocular.data.arrays import Floats
from rocular.formats.numbers import BLANK_WORDS
from rocular.formats.options import WIDE_OPTIONS
from rocular.formats.table import Table

NO_ANSWER = -1
MAX_COUNT = 1_000_000_000

# The options that only a reader study takes.
STUDY_OPTIONS = ("positive", "lower_is_positive", *WIDE_OPTIONS)


def read_answers(
    table: Table, column: str, yes: Collection[str], no: Collection[str], remedy: str
) -> NDArray[np.int8]:
    """Read 1 for a word of `yes`, 0 for a word of `no`, and `NO_ANSWER` for a blank."""
    meaning = dict.fromkeys(BLANK_WORDS, NO_ANSWER) | dict.fromkeys(no, 0) | dict.fromkeys(yes, 1)
    labels, unknown = table.labels(column, allow_blank=True), 2
    words = labels.names.str.to_lowercase().str.replace(r"^([01])([.,]0*)?(e\+?0+)?$", "$1")
    by_label = [meaning.get(word, unknown) for word in words]
    answers = np.array([*by_label, NO_ANSWER], np.int8)[labels.codes]
    if unknown in by_label:
        at = int(answers.argmax())
        heading = table.headings.get(column, column)
        raise table.error(at, f"the column {heading!r} holds {table.cell(at, column)!r}. {remedy}")
    return answers


def read_counts(table: Table, column: str, *, allow_blank: bool = False) -> Floats:
    """Read whole numbers from 0 up. Declare the column as text, so that 1.000 can be noticed."""
    cells = table.frame[column]
    shown = "the count {count}" if column == "count" else f"the {column} count {{{column}}}"
    if not cells.dtype.is_numeric():
        grouped = cells.cast(pl.String).str.contains(r"^\s*[1-9][0-9]{0,2}([.,][0-9]{3})+\s*$")
        table.refuse(
            grouped.fill_null(False).to_numpy(),
            f"{shown} could have a decimal mark or a thousands separator. Write only digits.",
        )
    counts = table.numbers(column, allow_blank=allow_blank)
    table.refuse(counts < 0, f"{shown} is below 0. A count cannot be negative.")
    table.refuse(counts > MAX_COUNT, f"{shown} is above the limit of {MAX_COUNT:,}. Check it.")
    table.refuse(
        counts > np.floor(counts),
        f"{shown} is fractional. Give a whole number, not a share or a percentage.",
    )
    return counts
