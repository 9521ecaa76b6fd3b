"""The counts table: one row for each rating of each class, with the number of cases given it."""

import numpy as np
import polars as pl

from rocular.data.arrays import Floats, first_repeat, rows_by
from rocular.data.counts import CountedReading, Counts
from rocular.data.provenance import Provenance
from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.formats.classes import read_classes
from rocular.formats.columns import CASE, MODALITY, RATING, READER, TRUTH, Column, plain
from rocular.formats.load import TableLike, load_table
from rocular.formats.options import ReadOptions
from rocular.formats.parts import read_pairs, read_ratings
from rocular.formats.studies import open_study
from rocular.formats.table import Table
from rocular.words import natural_key

# Read as text, because 1.000 is a thousand in some countries and one in others.
COUNT = Column("count", ("counts", "frequency", "freq", "n", "cases", "number of cases"))
COUNTS_COLUMNS = (MODALITY, READER, TRUTH, RATING, COUNT)
MAX_COUNT = 1_000_000_000


def open_study_or_counts(source: Study | TableLike, options: ReadOptions) -> Study | Counts:
    """Read a study in any of its forms, or else a table that has counts instead of cases."""
    try:
        study = open_study(source, options)
    except RocularError:
        if not _has_counts_and_no_cases(source, options):
            raise
    else:
        if study is not source:
            _refuse_numbered_counts(study)
        return study
    return counts_from_table(load_table(source, COUNTS_COLUMNS, options), options)


def counts_from_table(table: Table, options: ReadOptions) -> Counts:
    """Validate a counts table. A rating that has no row was given to no case."""
    pairs, diseased = read_pairs(table), read_classes(table, "truth", options.get("positive"))
    ratings, count = read_ratings(table, options), _read_counts(table)
    readings, warnings = [], []
    for (modality, reader), rows in zip(
        pairs.names, rows_by(pairs.codes, len(pairs.names)), strict=True
    ):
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


def _has_counts_and_no_cases(source: TableLike, options: ReadOptions) -> bool:
    try:
        return "case" not in load_table(source, (COUNT, CASE.optional()), options, allow_empty=True)
    except RocularError:
        return False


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


def _read_counts(table: Table) -> Floats:
    cells = table.frame["count"]
    if not cells.dtype.is_numeric():
        grouped = cells.cast(pl.String).str.contains(r"^\s*[1-9][0-9]{0,2}([.,][0-9]{3})+\s*$")
        table.refuse(
            grouped.fill_null(False).to_numpy(),
            "the count {count} could have a decimal mark or a thousands separator. Write it with "
            "digits only.",
        )
    count = table.numbers("count")
    table.refuse(
        (count < 0) | (count != np.round(count)),
        "the count {count} is not a number of cases. Give a whole number, not a share.",
    )
    table.refuse(
        count > MAX_COUNT, f"the count {{count}} is above the limit of {MAX_COUNT:,}. Check it."
    )
    return count


def _repeated_row(table: Table, earlier: int, later: int) -> RocularError:
    return table.error(
        later,
        f"the rating {table.cell(later, 'rating')!r} with the truth {table.cell(later, 'truth')!r} "
        f"is counted twice for one reader and modality (also on row {table.rows[earlier]}). Add "
        "the counts up, or name the column that tells them apart with --column reader=NAME.",
    )
