"""A value of each reading of a case, such as its seconds, as numbers."""

from dataclasses import replace

import numpy as np
import polars as pl

from rocular.data.study import Reading, Study
from rocular.errors import RocularError
from rocular.io.numbers import in_seconds, parse_numbers
from rocular.words import count_of, find_heading, listing


def with_numbers(study: Study, wanted: str, *, positive: bool) -> Study:
    """Give each reading one column of values, named `wanted`, with NaN for a blank."""
    names = [*study.reading_columns, *study.truth.cases.columns[1:], "rating"]
    if not find_heading(wanted, names) and find_heading(wanted, study.unused_columns):
        raise RocularError(
            f"`of=`: {wanted!r} has several values in a case, one for each of its marks or, with "
            "`unit=`, of its parts."
        )
    if (name := find_heading(wanted, names)) is None:
        raise RocularError(
            f"`of=` is {wanted!r}, and there is no such column. Choose {listing(names, 'or')}."
        )
    cells = pl.concat(_cells(study, each, name) for each in study.readings)
    numbers, problem = parse_numbers(in_seconds(cells), decimal_comma=False)
    if not problem and cells.str.contains("^[0-9]{3}$").any():
        # The file's decimal mark is no longer known, and beside 714, 1.240 may be a thousand.
        problem = parse_numbers(cells, decimal_comma=True)[1]
    wrong, why = problem or (np.isinf(numbers), "is infinite. Correct it.")
    if positive and not wrong.any():
        wrong, why = (
            numbers <= 0,
            "has no logarithm. Make it a blank with `recode=`, or give `metric='mean'`.",
        )
    ends = np.cumsum([len(each.cases) for each in study.readings])
    if wrong.any():
        at = int(wrong.argmax())
        owner = int(np.searchsorted(ends, at, "right"))
        reading = study.readings[owner]
        case = study.truth.cases["case"][int(reading.cases[at - ends[owner]])]
        raise RocularError(f"The {name} {cells[at]!r} of {reading.name} on case {case!r} {why}")
    readings = tuple(
        replace(each, values=pl.DataFrame({wanted: own}))
        for each, own in zip(study.readings, np.split(numbers, ends[:-1]), strict=True)
    )
    study, blanks = replace(study, readings=readings), int(np.isnan(numbers).sum())
    return (
        study.noting(f"Left out, for a blank {name}: {count_of(blanks, 'reading')}.")
        if blanks
        else study
    )


def _cells(study: Study, reading: Reading, name: str) -> pl.Series:
    if reading.values is not None and name in reading.values.columns:
        return reading.values[name]
    if name in study.truth.cases.columns:
        return study.truth.cases[name].gather(reading.cases)
    if name == "rating":
        sign = -1 if study.reversed_scale else 1
        return pl.Series(sign * reading.case_ratings()).cast(pl.String)
    raise RocularError(
        f"`of=`: {name!r} is the same on all the cases of a reader or modality, so it has no error "
        "over cases."
    )
