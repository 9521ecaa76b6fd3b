"""What the tables of a saved study have in common."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rocular.data.arrays import Indices
from rocular.data.design import cases_read
from rocular.data.study import Reading, Study, Truth
from rocular.formats.columns import DIRECTION, Column, candidates


def on_own_scale(rows: pl.DataFrame, reversed_scale: bool) -> pl.DataFrame:
    """Undo `read_ratings` for a table that is to be saved, and record the direction in it."""
    # Adding zero turns -0.0 into 0.0.
    if not reversed_scale:
        return rows.with_columns(pl.col("rating") + 0.0)
    return rows.with_columns(-pl.col("rating") + 0.0, pl.lit(1, pl.Int8).alias(DIRECTION.name))


def clear_of(
    names: Sequence[str], columns: Sequence[Column], present: Sequence[str]
) -> dict[str, str]:
    """Rename the attributes that, saved beside these columns, would be read as one of them."""
    names = [name for name in names if name != "cluster"]
    changes: dict[str, str] = {}
    while True:
        header = [*present, *(changes.get(name, name) for name in names)]
        found = candidates(header, columns, {}).values()
        taken = [names[at - len(present)] for each in found for at in each if at >= len(present)]
        if not taken:
            return changes
        changes |= {name: f"{name} attribute" for name in taken}


def rows_for(reading: Reading, truth: Truth, cases: Indices) -> pl.DataFrame:
    """Start a table to be saved: a reading's modality and reader, beside these cases."""
    labels = truth.cases["case"].gather(cases).to_frame()
    return labels.select(
        modality=pl.lit(reading.modality), reader=pl.lit(reading.reader), case="case"
    )


def reading_rows(reading: Reading, truth: Truth) -> pl.DataFrame:
    """List the cases that were read, with any decisions."""
    rows = rows_for(reading, truth, reading.cases)
    if reading.decisions is None:
        return rows
    return rows.with_columns(decision=reading.decisions.view("i1"))


def unread_cases(study: Study) -> Indices:
    """Find the cases that nobody read."""
    return np.delete(study.truth.every_case, cases_read(study.readings))
