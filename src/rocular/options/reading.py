"""The options that every function which reads a table takes."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from rocular.errors import RocularError
from rocular.options.checks import flag
from rocular.words import listing

FileFormat = Literal[
    "csv",
    "parquet",
    "workbook",
    "folder",
    "parquet-folder",
    "jafroc",
    "jafroc-old",
    "imrmc",
    "imrmc-csv",
    "lrc",
]
WIDE_OPTIONS = ("reader_columns", "modality_columns")


class ReadOptions(TypedDict, total=False):
    """How to read an input that does not explain itself.

    Attributes:
        columns: Our name for a column, mapped to its name in the input: {"rating": "BI-RADS"}.
            An empty name says that the input has no such column.
        positive: The truth label that means diseased, where the labels have no known meaning.
        lower_is_positive: Whether low ratings point to disease.
        reader_columns: The columns of a wide table that each hold one reader's ratings.
        modality_columns: The columns of a wide table that each hold one modality's ratings.
        sheet: The sheet to read, where several sheets of a workbook would do.
        encoding: The encoding of text files, where the guess is wrong.
        exact_labels: Whether labels that differ only in letter case or spacing are different.
    """

    columns: Mapping[str, str] | None
    positive: str | int | None
    lower_is_positive: bool
    reader_columns: str | Sequence[str] | None
    modality_columns: str | Sequence[str] | None
    sheet: str | None
    encoding: str | None
    exact_labels: bool


def renamed_columns(options: ReadOptions) -> Mapping[str, str]:
    """The user's own name for each of our columns that has one."""
    return options.get("columns") or {}


def check_read_options(options: ReadOptions) -> None:
    """Refuse a misspelt option, which `**options` would otherwise swallow."""
    if unknown := sorted(options.keys() - ReadOptions.__optional_keys__):
        raise RocularError(f"There is no option named {listing(map(repr, unknown), 'or')}.")
    if not isinstance(renamed_columns(options), Mapping):
        raise RocularError("columns maps our names to yours: {'rating': 'BI-RADS'}.")


def given_options(options: ReadOptions) -> list[str]:
    """Name the options that were given a value. A label of 0 is a value."""
    return [name for name, value in options.items() if value or type(value) is int]


def refuse_options(options: ReadOptions, names: Sequence[str], reason: str) -> None:
    """Refuse any of these options, which would have no effect on the input at hand."""
    for name in given_options(options):
        if name in names:
            raise RocularError(f"{flag(name)} does not apply, as {reason}. Leave it out.")
