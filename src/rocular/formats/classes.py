"""Columns that say yes or no: the truth about a case, or a reader's decision."""

import re

import numpy as np

from rocular.data.arrays import Flags
from rocular.errors import RocularError
from rocular.formats.table import BLANK, Table
from rocular.words import listing

_POSITIVE = {"1", "true", "yes", "positive", "diseased", "abnormal", "cancer", "malignant"}
_NEGATIVE = {"0", "-1", "false", "no", "negative", "nondiseased", "normal", "benign", "healthy"}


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
    blank = labels.codes == BLANK
    table.refuse(blank if needed is None else blank & needed, f"the {column} is blank. Fill it in.")
    words = [_plain_word(name) for name in labels.names]
    found = listing(map(repr, labels.names))
    if positive is None:
        unknown = np.array([word not in _POSITIVE | _NEGATIVE for word in words] + [False])
        if unknown.any():
            at = int(unknown[labels.codes].argmax())
            remedy = ", or name the diseased label with --positive" if column == "truth" else ""
            raise table.error(
                at,
                f"the {column} {table.cell(at, column)!r} has no known meaning (the column holds "
                f"{found}). Write 0 and 1{remedy}.",
            )
        return np.array([word in _POSITIVE for word in words] + [False])[labels.codes]
    wanted = _plain_word(str(positive))
    if wanted not in words or len(set(words)) > 2:
        raise RocularError(
            f"{table.name}: --positive is {positive!r}, and the {column} column holds {found}. "
            "It must hold two labels, of which --positive names one."
        )
    return np.array([word == wanted for word in words] + [False])[labels.codes]


def _plain_word(label: str) -> str:
    whole = re.sub(r"^(-?[0-9]+)[.,]0*$", r"\1", label.strip().casefold())
    return re.sub(r"(?<=\w)[\s_-](?=\w)", "", whole)
