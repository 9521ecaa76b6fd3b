"""Average the rows on which one reader rated one case again in one modality."""

from dataclasses import replace

import numpy as np
import polars as pl

from rocular.data.arrays import Floats
from rocular.errors import RocularError
from rocular.io.columns import READING_KEY
from rocular.io.containers.cells import as_labels, categorical
from rocular.io.numbers import in_seconds, parse_numbers
from rocular.io.plausibility.codes import refuse_incomplete_assessment, refuse_rating_codes
from rocular.io.table import Table
from rocular.words import count_of

# A blank would be left out of a mean without a word.
_DIFFER = "(repeats differ)"


def with_repeats_averaged(table: Table) -> Table:
    """Give each reading one row, with the mean of its ratings and of its other numbers.

    Decisions are dropped if any repeats differ in them. Other text that differs is marked so.
    """
    if "rating" not in table:
        raise RocularError(f"`average_repeats=` needs ratings, and {table.name} has none.")
    ratings = table.numbers("rating", allow_blank=True, rating=True)
    refuse_rating_codes(table, ratings)
    refuse_incomplete_assessment(table, "rating", ratings)
    reading = pl.DataFrame({name: table.labels(name).codes for name in READING_KEY})
    first = reading.to_struct().is_first_distinct().to_numpy()
    if first.all():
        return table.warning("`average_repeats=` has no effect, as no reading is repeated.")

    def means(values: Floats) -> pl.Series:
        rows = reading.with_columns(value=pl.Series(values, nan_to_null=True))
        # Rounding keeps the ties that another order of adding would break.
        return rows.select(pl.mean("value").over(READING_KEY).round_sig_figs(12)).to_series()

    merged = [means(ratings).rename("rating")]
    for cells in table.frame.drop("rating", *READING_KEY, strict=False):
        distinct = pl.col("value").drop_nulls().n_unique().over(READING_KEY)
        differs = reading.with_columns(value=cells).select(distinct > 1).to_series()
        if cells.name in ("truth", "cluster"):
            table.refuse(
                differs.to_numpy(), f"the repeats of case {{case}} differ in the {cells.name}."
            )
        elif cells.name == "decision" and differs.any():
            table = replace(table, frame=table.frame.drop("decision")).applied(
                "average_repeats", "The decisions are not used, as some repeats differ in them."
            )
        elif differs.any():
            numbers = _numbers_or_times(cells, table)
            text = (
                as_labels(cells).set(differs, _DIFFER)
                if numbers is None
                else as_labels(means(numbers))
            )
            merged.append(categorical(text.rename(cells.name)))
    averaged = replace(table, frame=table.frame.with_columns(merged)).subset(np.flatnonzero(first))
    return averaged.applied(
        "average_repeats",
        f"Averaged the {len(table):,} rows of {table.name} to "
        f"{count_of(len(averaged), 'reading')}.",
    )


def _numbers_or_times(cells: pl.Series, table: Table) -> Floats | None:
    try:
        text = cells if cells.dtype.is_numeric() else in_seconds(as_labels(cells))
    except RocularError:
        return None
    numbers, problem = parse_numbers(text, decimal_comma=table.decimal_comma)
    return None if problem else numbers
