"""Columns that say yes or no: the truth about a case, or a reader's decision."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocular.data.arrays import Flags, Floats
from rocular.errors import RocularError
from rocular.io.numbers import BLANK_WORDS
from rocular.io.table import Table
from rocular.options.reading import WIDE_OPTIONS
from rocular.words import listing

_POSITIVE = {
    "1", "+1", "+", "true", "t", "yes", "y", "positive", "pos", "present", "diseased", "disease",
    "abnormal", "cancer", "malignant", "signal", "case", "checked", "recall", "recalled",
    "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si", "vero", "sì", "waar", "verdadeiro", "sim",
}  # fmt: skip
NEGATIVE_WORDS = {
    "0", "-1", "-", "false", "f", "no", "n", "negative", "neg", "absent", "nondiseased",
    "nodisease", "normal", "healthy", "noncancer", "nocancer", "benign", "nonmalignant", "noise",
    "control", "unchecked", "nofinding", "norecall", "notrecalled",
    "falsch", "nein", "faux", "non", "falso", "onwaar", "nee", "não",
}  # fmt: skip
# These letters have a meaning only beside each other: positive and negative, malignant and benign.
_LETTER_PAIRS = {frozenset("pn"): "p", frozenset("mb"): "m"}
_MISSING = ("na", "n/a", "#n/a", "nan")


def read_classes(
    table: Table, column: str, positive: str | int | None = None, *, needed: Flags | None = None
) -> Flags:
    """Read which rows are positive, by the meaning of their labels and never by sort order.

    Args:
        table: The input.
        column: The column to read.
        positive: The label that means positive, which settles labels of no known meaning.
        needed: The rows that may not be blank; all, by default.
    """
    labels = table.labels(column, allow_blank=True)
    found = listing(map(repr, labels.names))
    # The last word is for the code of a blank.
    words = [*map(_plain_word, labels.names), _MISSING[0]]

    def rows_with(wanted: Collection[str]) -> Flags:
        return np.array([word in wanted for word in words])[labels.codes]

    blank = rows_with(_MISSING)
    table.refuse(
        blank if needed is None else blank & needed,
        f"the {column} is blank. Fill it in, say what a blank means with `recode='{column}:=no'`, "
        f"or leave such rows out with `where='{column}!='`.",
        column,
    )
    meant = set(words).difference(_MISSING)
    if positive is not None:
        wanted = _plain_word(str(positive))
        if wanted not in meant or len(meant) > 2:
            raise RocularError(
                f"{table.name}: `positive=` is {positive!r}, and the {column} column holds "
                f"{found}. It must hold two labels, of which `positive=` names one."
            )
        return rows_with([wanted])
    if positive_letter := _LETTER_PAIRS.get(frozenset(meant)):
        return rows_with([positive_letter])
    # Beside 0 and 1, a label of -1 usually means "uncertain".
    unknown = meant - _POSITIVE - NEGATIVE_WORDS or ({"-1"} if {"-1", "0"} <= meant else set())
    if unknown:
        at = int(rows_with(unknown).argmax())
        phrase = f"{table.heading(column)}:" + ",".join(
            f"{each}=?" for each in labels.names.head(4)
        )
        remedy = f"Write yes or no for each ? in `recode={phrase!r}`"
        if column == "truth" and len(meant) == 2:
            remedy += ", or name the diseased label with `positive=`"
        raise table.error(
            at,
            f"the {column} {table.cell(at, column)!r} has no known meaning (the column holds "
            f"{found}). {remedy}.",
            column,
        )
    return rows_with(_POSITIVE)


def ratings_or_calls(table: Table, column: str, *, allow_blank: bool) -> Floats:
    """Read ratings, or as 1 and 0 a column that holds nothing but calls in words."""
    cells = table.frame[column]
    if not cells.dtype.is_numeric() and cells.dtype != pl.Boolean:
        words = {_plain_word(text) for text in cells.head(1_000).drop_nulls().cast(pl.String)}
        if words - {"0", "1", "-1", "+1", *_MISSING} and words <= {
            *_POSITIVE,
            *NEGATIVE_WORDS,
            *_MISSING,
        }:
            made = (
                ~cells.cast(pl.String).str.to_lowercase().is_in(_MISSING).fill_null(True).to_numpy()
            )
            calls = read_classes(table, column, needed=made if allow_blank else None)
            return np.where(made, calls, np.nan)
    return table.numbers(column, allow_blank=allow_blank, rating=True)


def classes_if_known(table: Table, column: str) -> Flags | None:
    """Read a further column as yes or no, if that is what it holds."""
    try:
        return read_classes(table, column) if table.frame[column].n_unique() < 20 else None
    except RocularError:
        return None


def _plain_word(label: str) -> str:
    whole = re.sub(r"^(-?[0-9]+)[.,]0*$", r"\1", label.strip().casefold())
    return re.sub(r"(?<=\w)[\s_-](?=\w)", "", whole)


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
