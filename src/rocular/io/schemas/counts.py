"""The counts table: one row for each rating of each class, with the number of cases given it."""

import numpy as np

from rocular.data.counts import CountedReading, Counts
from rocular.data.provenance import Provenance
from rocular.errors import RocularError
from rocular.io.answers import read_classes, read_counts
from rocular.io.columns import COUNT, MODALITY, RATING, READER, TRUTH
from rocular.io.schemas.study_tables import read_pairs, read_ratings
from rocular.io.table import Table
from rocular.options.reading import ReadOptions
from rocular.words import natural_key

COUNTS_COLUMNS = (MODALITY, READER, TRUTH, RATING, COUNT)
_COUNTED_TWICE = (
    "the rating {rating} with the truth {truth} is counted twice for one reader and modality (also "
    "on row {earlier}). Add the counts up, or name the column that tells them apart with "
    "`columns=dict(reader='NAME')`."
)


def counts_from_table(table: Table, options: ReadOptions) -> Counts:
    """Validate a counts table. A rating that has no row was given to no case."""
    pairs, diseased = read_pairs(table), read_classes(table, "truth", options.positive)
    ratings, count = read_ratings(table, options), read_counts(table, "count")
    readings, warnings = [], []
    for (modality, reader), rows in pairs.rows().items():
        distinct, level = np.unique(ratings[rows], return_inverse=True)
        table.refuse_repeats(2 * level + diseased[rows], _COUNTED_TWICE, rows)
        counts = np.zeros((2, len(distinct)))
        counts[diseased[rows].astype(np.intp), level] = count[rows]
        if counts.any():
            readings.append(CountedReading(modality, reader, distinct, counts))
        else:
            warnings.append(f"Reader {reader} has only counts of 0 in modality {modality}.")
    if not readings:
        raise RocularError(f"{table.name}: every count is 0. Fill in the count column.")
    readings.sort(key=lambda each: (natural_key(each.modality), natural_key(each.reader)))
    return Counts(
        tuple(readings),
        table.provenance + Provenance(warnings=tuple(warnings)),
        reversed_scale=options.lower_is_positive,
    )
