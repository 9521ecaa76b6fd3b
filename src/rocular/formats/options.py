"""The options that every function which reads a table takes."""

from collections.abc import Mapping
from typing import TypedDict

from rocular.errors import RocularError
from rocular.words import listing


class ReadOptions(TypedDict, total=False):
    """How to read an input that does not explain itself.

    Attributes:
        columns: Our name for a column, mapped to its name in the input: {"rating": "BI-RADS"}.
        positive: The truth label that means diseased, where the labels have no known meaning.
        lower_is_positive: Whether low ratings point to disease.
        encoding: The encoding of text files, where the guess is wrong.
    """

    columns: Mapping[str, str] | None
    positive: str | int | None
    lower_is_positive: bool
    encoding: str | None


def check_read_options(options: ReadOptions) -> None:
    """Refuse a misspelt option, which `**options` would otherwise swallow."""
    if unknown := sorted(options.keys() - ReadOptions.__optional_keys__):
        raise RocularError(f"There is no option named {listing(map(repr, unknown), 'or')}.")
