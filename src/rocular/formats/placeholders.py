"""Rows that name a case and nothing in it, as in tables that give every image a row."""

import numpy as np
import polars as pl

from rocular.data.arrays import Flags
from rocular.formats.places import PLACE_COLUMNS, SIZE_COLUMNS
from rocular.formats.table import BLANK, Table
from rocular.formats.truth import read_lesion_labels

_MEASURES = (*(column.name for column in (*PLACE_COLUMNS, *SIZE_COLUMNS)), "rating")


def placeholders(table: Table) -> Flags:
    """Find the rows that can only mean "nothing here".

    Such a row has no place, size, rating or lesion, and its case has no other kind of row. Any
    other gap may be a value that was lost, and is left to be refused. A box or disc whose every
    number is 0, or -1, says the same wherever it stands.
    """
    known = [column.name for column in table.known if column.name in table]
    return _blank_rows(table, known) | _null_shapes(table, known)


def _null_shapes(table: Table, known: list[str]) -> Flags:
    names = [name for name in known if name in _MEASURES and name != "rating"]
    null = np.full(len(table), not {"xmax", "width", "diameter", "radius"}.isdisjoint(names))
    first = table.numbers(names[0], allow_blank=True) if null.any() else np.zeros(len(table))
    null &= (first == 0) | (first == -1)
    for name in names[1:]:
        if null.any():
            values = table.numbers(name, allow_blank=True)
            null &= (values == first) | np.isnan(values).all()
    return null


def _blank_rows(table: Table, known: list[str]) -> Flags:
    empty = np.full(len(table), any(name in _MEASURES for name in known))
    for name in known:
        if name in _MEASURES and empty.any():
            empty &= np.isnan(table.numbers(name, allow_blank=True))
    if not empty.any():
        return empty
    if "lesion" in known:
        empty &= read_lesion_labels(table).codes == BLANK
    keys = {
        name: table.labels(name, allow_blank=True).codes for name in ("modality", "reader", "case")
    }
    is_empty = pl.col("empty").all()
    # A reader who has no other rows would vanish with these.
    safe = is_empty.over(*keys) & ~is_empty.over("modality", "reader")
    return pl.DataFrame(keys | {"empty": empty}).select(safe).to_series().to_numpy()
