"""The counts table: one row for each rating of each class, with the number of cases given it."""

import os
from pathlib import Path

import numpy as np

from rocular.data.arrays import first_repeat
from rocular.data.counts import CountedReading, Counts
from rocular.data.provenance import Provenance
from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.io.answers import read_classes, read_counts
from rocular.io.columns import (
    CASE,
    COUNT,
    MODALITY,
    RATING,
    READER,
    TRUTH,
    MissingColumnError,
    plain,
)
from rocular.io.prepare.tables import TableLike, choose_grid, load_table, open_grids
from rocular.io.registry import open_study
from rocular.io.schemas.study_tables import read_pairs, read_ratings
from rocular.io.table import Table
from rocular.options.reading import ReadOptions
from rocular.words import natural_key

COUNTS_COLUMNS = (MODALITY, READER, TRUTH, RATING, COUNT)


def open_study_or_counts(source: Study | TableLike, options: ReadOptions) -> Study | Counts:
    """Read a study in any of its forms, or else a table that has counts instead of cases."""
    try:
        study = open_study(source, options)
    except MissingColumnError:
        if isinstance(source, str | os.PathLike) and Path(source).is_dir():
            raise
        grid = choose_grid(open_grids(source, options), [COUNTS_COLUMNS], options)
        if grid.lacks([COUNT], options) or not grid.lacks([CASE], options):
            raise
    else:
        if study is not source:
            _refuse_numbered_counts(study)
        return study
    return counts_from_table(load_table(grid, COUNTS_COLUMNS, options), options)


def counts_from_table(table: Table, options: ReadOptions) -> Counts:
    """Validate a counts table. A rating that has no row was given to no case."""
    pairs, diseased = read_pairs(table), read_classes(table, "truth", options.get("positive"))
    ratings, count = read_ratings(table, options), read_counts(table, "count")
    readings, warnings = [], []
    for (modality, reader), rows in pairs.rows().items():
        distinct, level = np.unique(ratings[rows], return_inverse=True)
        if repeat := first_repeat(2 * level + diseased[rows]):
            raise _repeated_row(table, *rows[list(repeat)].tolist())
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
        reversed_scale=bool(options.get("lower_is_positive")),
    )


def _refuse_numbered_counts(study: Study) -> None:
    """A counts table whose rows are numbered would pass for ratings, with its counts ignored."""
    names = {plain(name) for name in (COUNT.name, *COUNT.synonyms)}
    found = [c for c in (*study.truth.cases.columns, *study.unused_columns) if plain(c) in names]
    if study.paradigm != "roc" or not found:
        return
    by_class = [each for r in study.readings for each in (r.false_rating, r.lesion_rating)]
    if all(len(np.unique(ratings)) == len(ratings) for ratings in by_class):
        raise RocularError(
            f"The table has both a case column and the column {found[0]!r}, so a row could be one "
            f"case or many. Delete the case column from a counts table, or {found[0]!r} from a "
            "ratings table."
        )


def _repeated_row(table: Table, earlier: int, later: int) -> RocularError:
    return table.error(
        later,
        f"the rating {table.cell(later, 'rating')!r} with the truth {table.cell(later, 'truth')!r} "
        f"is counted twice for one reader and modality (also on row {table.rows[earlier]}). Add "
        "the counts up, or name the column that tells them apart with --column reader=NAME.",
    )
