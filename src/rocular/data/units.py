"""Roll breasts or lobes up to their patient: diseased if any is, and rated as the highest."""

from dataclasses import replace

import numpy as np
import polars as pl

from rocular.data.arrays import Indices, highest_by
from rocular.data.build import make_rated_reading, make_truth
from rocular.data.design import cases_read
from rocular.data.study import Reading, Study, Truth
from rocular.errors import RocularError
from rocular.words import count_of, find_heading, listing


def rolled_up(study: Study, name: str) -> Study:
    """Make a study of ratings whose cases are the units that an attribute names.

    A reader who skipped a case that is diseased, or that others read, has not read its unit.
    """
    cases = study.truth.cases
    column = find_heading(name, cases.columns[1:])
    if column is None or cases[column].has_nulls():
        raise RocularError(
            f"`unit=` is {name!r}. Name a column that gives every case one value"
            + (f", such as {listing(cases.columns[1:], 'or')}." if cases.width > 1 else ".")
        )
    unit = cases[column].rank("dense").to_numpy().astype(np.intp) - 1
    truth = make_truth(np.bincount(unit, study.truth.diseased) > 0, _units(cases, column))
    needed = np.union1d(cases_read(study.readings), np.flatnonzero(study.truth.diseased))
    due = np.bincount(unit[needed], minlength=truth.cases.height)
    unmarked = min(each.ratings.min(initial=0) for each in study.readings) - 1
    readings = [_of_units(each, study, truth, unit, due, unmarked) for each in study.readings]
    touched = sum(len(np.unique(unit[each.cases])) for each in study.readings)
    partly = touched - sum(len(each.cases) for each in readings)
    readings = [each for each in readings if len(each.cases)]
    if not readings:
        raise RocularError(f"`unit={name!r}`: no reader read all the cases of any {column}.")
    sentence = (
        f"The {cases.height:,} cases were rolled up by {column} to {truth.cases.height:,}, each "
        "diseased if any of its cases is, and rated by the highest."
    )
    if partly:
        sentence += f" Left out, for being read only in part: {count_of(partly, 'reading')}."
    of_calls = study.of_calls and rolled_up(study.of_calls, name)
    rolled = replace(study, paradigm="roc", truth=truth, readings=tuple(readings))
    kept = {column, "cluster", *truth.cases.columns, *rolled.reading_columns}
    dropped = [name for name in (*cases.columns, *study.reading_columns) if name not in kept]
    unused = (*study.unused_columns, *dropped)
    return replace(rolled, unused_columns=unused, of_calls=of_calls, of_values=None).noting(
        sentence
    )


def _units(cases: pl.DataFrame, column: str) -> pl.DataFrame:
    """One row for each unit, with the attributes in which its cases agree."""
    units = cases[column].n_unique()
    kept = [
        name
        for name in cases.columns[1:]
        if name != column and cases.select(column, name).n_unique() == units
    ]
    if "cluster" in cases.columns and column != "cluster" and "cluster" not in kept:
        raise RocularError(f"`unit={column!r}`: the cases of one {column} lie in several clusters.")
    if "cluster" in kept and cases["cluster"].n_unique() == units:
        kept.remove("cluster")
    return cases.unique(column).sort(column).select(pl.col(column).alias("case"), *kept)


def _of_units(
    reading: Reading, study: Study, truth: Truth, unit: Indices, due: Indices, unmarked: float
) -> Reading:
    own, ratings = unit[reading.cases], reading.case_ratings()
    whole = np.flatnonzero((np.bincount(own, minlength=len(due)) == due) & (due > 0))
    calls = reading.decisions
    if calls is None and study.paradigm != "roc":
        calls = ~np.isnan(ratings)
    return make_rated_reading(
        truth,
        reading.modality,
        reading.reader,
        ratings=np.nan_to_num(highest_by(own, ratings, len(due))[whole], nan=unmarked),
        cases=whole,
        decisions=None if calls is None else np.bincount(own, calls, len(due))[whole] > 0,
    )
