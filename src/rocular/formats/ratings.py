"""The ratings table: one row for each case that a reader rated in a modality."""

import numpy as np
import polars as pl

from rocular.data.arrays import rows_by
from rocular.data.build import make_rated_reading, make_truth
from rocular.data.provenance import Provenance
from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.formats.classes import read_classes
from rocular.formats.columns import CASE, CLUSTER, DECISION, MODALITY, RATING, READER, TRUTH
from rocular.formats.options import ReadOptions
from rocular.formats.parts import (
    check_one_truth,
    in_case_order,
    read_case_attributes,
    read_decisions,
    read_pairs,
    read_ratings,
)
from rocular.formats.table import Table
from rocular.words import count_of

RATINGS_COLUMNS = (MODALITY, READER, CASE, TRUTH, RATING, DECISION, CLUSTER)


def study_from_ratings(table: Table, options: ReadOptions) -> Study:
    """Validate a ratings table and make its study. A blank rating is an unread case."""
    pairs, case = read_pairs(table), table.labels("case")
    diseased = check_one_truth(table, case, read_classes(table, "truth", options.get("positive")))
    ratings = read_ratings(table, options, allow_blank=True)
    rated = ~np.isnan(ratings)
    if not rated.any():
        raise RocularError(f"{table.name}: every rating is blank. Fill in the rating column.")
    decisions = read_decisions(table, rated)
    cases, varying = read_case_attributes(table, case)
    truth = make_truth(diseased, cases)

    readings, warnings = [], []
    for (modality, reader), rows in zip(
        pairs.names, rows_by(pairs.codes, len(pairs.names)), strict=True
    ):
        rows = in_case_order(table, rows, case.codes)
        rows = rows[rated[rows]]
        if not len(rows):
            warnings.append(f"Reader {reader} has only blank ratings in modality {modality}.")
            continue
        readings.append(
            make_rated_reading(
                truth,
                modality,
                reader,
                ratings=ratings[rows],
                cases=case.codes[rows].astype(np.intp),
                decisions=None if decisions is None else decisions[rows],
            )
        )
    if not rated.all():
        warnings.append(
            f"{table.name}: {count_of(int(np.sum(~rated)), 'blank rating')} counted as unread, "
            f"starting on row {table.rows[int(rated.argmin())]}."
        )
    return Study(
        "roc",
        truth,
        tuple(readings),
        table.provenance + Provenance(warnings=tuple(warnings)),
        reversed_scale=bool(options.get("lower_is_positive")),
        unused_columns=tuple(varying),
    )


def ratings_table(study: Study) -> pl.DataFrame:
    """Lay out a ratings study as the table that `study_from_ratings` reads."""
    parts = []
    for reading in study.readings:
        ratings = np.empty(len(reading.cases))
        ratings[reading.lesion_case] = reading.lesion_rating
        ratings[reading.false_case] = reading.false_rating
        decisions = {} if reading.decisions is None else {"decision": reading.decisions.view("i1")}
        parts.append(
            study.truth.cases[reading.cases].select(
                pl.lit(reading.modality).alias("modality"),
                pl.lit(reading.reader).alias("reader"),
                "case",
                pl.Series("truth", reading.diseased.view("i1")),
                pl.Series("rating", ratings),
                *pl.DataFrame(decisions),
                pl.exclude("case"),
            )
        )
    return pl.concat(parts)
