"""The ratings table: one row for each case that a reader rated in a modality."""

import math
from dataclasses import replace

import numpy as np
import polars as pl

from rocular.data.arrays import Flags, Floats
from rocular.data.build import make_rated_reading, make_truth
from rocular.data.provenance import Provenance
from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.io.answers import read_classes
from rocular.io.columns import (
    CASE,
    CLUSTER,
    COUNT,
    DECISION,
    DIRECTION,
    MODALITY,
    RATING,
    READER,
    TRUTH,
)
from rocular.io.plausibility.columns import grouping_warnings
from rocular.io.plausibility.ratings import (
    rating_warnings,
    refuse_call_as_rating,
    refuse_confidence_in_call,
    refuse_ratings_of_recalls_only,
    refuse_rival_truth,
    refuse_unpaired_cases,
)
from rocular.io.schemas.keys import with_factors, with_findings
from rocular.io.schemas.repeats import with_repeats_averaged
from rocular.io.schemas.study_tables import (
    check_one_truth,
    clear_of,
    decisions_on,
    decisions_or_fault,
    has_decisions,
    in_case_order,
    in_readings_with_decisions,
    is_reversed,
    on_own_scale,
    read_case_attributes,
    read_pairs,
    read_ratings,
    readings_table,
    unread_cases,
    with_reading_columns,
)
from rocular.io.table import BLANK, Table
from rocular.options.reading import ReadOptions
from rocular.words import count_of

RATINGS_COLUMNS = (
    MODALITY, READER, CASE, TRUTH, RATING, DECISION, CLUSTER, DIRECTION, COUNT.optional()
)  # fmt: skip


def study_from_ratings(
    table: Table, options: ReadOptions, truth_only: Flags | None = None
) -> Study:
    """Validate a ratings table and make its study. A blank rating is an unread case.

    `truth_only` flags the rows that are there only to list a case that nobody read.
    """
    _refuse_counts(table)
    table, findings = with_factors(table, options.factors), None
    if options.findings:
        table, findings = with_findings(table, options.findings)
    study = _study_of_ratings_or_calls(_with_truth_on_every_row(table), options, truth_only)
    of_calls, of_values = (
        each and replace(each, findings=findings) for each in (study.of_calls, study.of_values)
    )
    return replace(study, findings=findings, of_calls=of_calls, of_values=of_values)


def _study_of_ratings_or_calls(
    table: Table, options: ReadOptions, truth_only: Flags | None
) -> Study:
    if options.average_repeats:
        table, truth_only = with_repeats_averaged(table), None
    try:
        ratings = _read_ratings(table, options)
    except RocularError as error:
        if not has_decisions(table):
            raise
        study = replace(_study_of_calls(table, options), unreadable={"ratings": error})
        study = study.noting(f"Only the decisions in {table.heading('decision')!r} can be used.")
        if in_readings_with_decisions(table).all():
            return study
        return _with_calls(study, table, options)
    rated = ~np.isnan(ratings)
    decisions, unreadable = decisions_or_fault(table, rated)
    study = replace(
        _make_study(table, options, ratings, decisions, truth_only), unreadable=unreadable
    )
    # A rating may have been asked for only after a recall, and the other calls count too.
    if decisions is not None and table.frame["decision"].filter(~rated).is_not_null().any():
        return _with_calls(study, table, options)
    return study


def _with_calls(study: Study, table: Table, options: ReadOptions) -> Study:
    """Add the study of all decisions, in which a system that makes none keeps its ratings."""
    try:
        return replace(study, of_calls=_study_of_calls(table, options, with_systems=True))
    except RocularError as error:
        return replace(study, unreadable={**study.unreadable, "calls": error})


def _read_ratings(table: Table, options: ReadOptions) -> Floats:
    if "rating" not in table:
        raise RocularError(
            f"{table.name} has decisions and no ratings, so it has no curve or area. Give "
            "`metric='sensitivity'` or `metric='specificity'`, or name the column of ratings with "
            "`columns=dict(rating='NAME')`."
        )
    ratings = read_ratings(table, options, allow_blank=True)
    if np.isnan(ratings).all():
        raise RocularError(f"{table.name}: every rating is blank. Fill in the rating column.")
    refuse_confidence_in_call(table, ratings, options)
    refuse_call_as_rating(table, ratings, options)
    refuse_ratings_of_recalls_only(table, ratings, reversed_scale=is_reversed(table, options))
    return ratings


def _study_of_calls(table: Table, options: ReadOptions, *, with_systems: bool = False) -> Study:
    """Make a study of the decisions alone, in which they stand in for the ratings."""
    made = table.frame["decision"].is_not_null().to_numpy()
    decisions = read_classes(table, "decision", needed=made)
    if len(np.unique(decisions[made])) == 1:
        table.refuse(
            ~made,
            "the decision is blank, and the others are all alike, so a blank may be the other "
            "call. Say which with `recode='decision:=no'`, or leave such rows out with "
            "`where='decision!='`.",
        )
    no, yes = (-1.0, 0.0) if is_reversed(table, options) else (0.0, 1.0)
    ratings = np.where(made, np.where(decisions, yes, no), np.nan)
    undecided = np.flatnonzero(~in_readings_with_decisions(table))
    if with_systems and "rating" in table and len(undecided):
        ratings[undecided] = read_ratings(table.subset(undecided), options, allow_blank=True)
    return _make_study(table, options, ratings, decisions, None)


def _make_study(
    table: Table,
    options: ReadOptions,
    ratings: Floats,
    decisions: Flags | None,
    truth_only: Flags | None,
) -> Study:
    pairs, case, rated = read_pairs(table), table.labels("case"), ~np.isnan(ratings)
    refuse_unpaired_cases(table, pairs.codes, case, options)
    # Agreement between readers needs no truth.
    classes = np.zeros(len(table), bool)
    if "truth" in table:
        classes = read_classes(table, "truth", options.positive)
    refuse_rival_truth(table, classes, options)
    cases, varying = read_case_attributes(table, case)
    truth = make_truth(check_one_truth(table, case, classes), cases)

    readings, rows_of, warnings = [], {}, rating_warnings(table, options)
    for (modality, reader), rows in pairs.rows().items():
        rows = in_case_order(table, rows, case.codes)
        rows = rows[rated[rows]]
        if not len(rows):
            warnings.append(f"Reader {reader} has only blank ratings in modality {modality}.")
            continue
        rows_of[modality, reader] = rows
        readings.append(
            make_rated_reading(
                truth,
                modality,
                reader,
                ratings=ratings[rows],
                cases=case.codes[rows].astype(np.intp),
                decisions=decisions_on(table, decisions, rows),
            )
        )
    blank = ~rated if truth_only is None else ~(rated | truth_only)
    if blank.any():
        warnings.append(
            f"{table.name}: {count_of(int(blank.sum()), 'blank rating')} counted as unread, "
            f"starting on row {np.asarray(table.rows)[blank].min()}."
        )
    study = Study(
        "roc",
        truth,
        tuple(readings),
        table.provenance + grouping_warnings(table, options) + Provenance(warnings=tuple(warnings)),
        reversed_scale=is_reversed(table, options),
    )
    study = with_reading_columns(study, varying, rows_of)
    if (values := study.readings[0].values) is None or not blank.any():
        return study
    # A case can have a reading time and no rating, and to leave it out would bias the mean.
    read = rated | blank & np.any([varying[name].codes != BLANK for name in values.columns], axis=0)
    if read.sum() == rated.sum():
        return study
    of_values = _make_study(table, options, np.where(read, 0.0, np.nan), None, truth_only)
    unrated = RocularError("Some of these readings have no rating.")
    return replace(study, of_values=replace(of_values, unreadable={"ratings": unrated}))


def _with_truth_on_every_row(table: Table) -> Table:
    """Spread what is said of a case only once: on one of its rows, or on a row of its own.

    REDCap exports the second kind, which has no reader and no rating.
    """
    frame = table.frame
    if "truth" not in table or not frame["truth"].has_nulls() or frame["case"].has_nulls():
        return table
    unread = [pl.col(name).is_null() for name in ("reader", "rating", "decision") if name in table]
    own_row = pl.all_horizontal(unread) & pl.col("truth").is_not_null() & ("reader" in table)
    spare = frame.select(own_row & (~own_row).any().over("case")).to_series()
    names = ["truth"]
    if spare.any():
        further = [*table.attributes, *({"cluster"} & set(frame.columns))]
        names += [name for name in further if frame[name].filter(~spare).is_null().all()]
    once = pl.col(names).drop_nulls()
    spread = pl.when(once.n_unique() == 1).then(once.first()).over("case")
    frame = frame.with_columns(pl.col(names).fill_null(spread))
    # A row that contradicts the others stays, to be refused.
    agreed = frame.select(pl.col("truth").n_unique().over("case") == 1).to_series()
    return replace(table, frame=frame).subset(np.flatnonzero(~(spare & agreed).to_numpy()))


def _refuse_counts(table: Table) -> None:
    """Refuse a row that stands for several cases, since it would be counted as one."""
    if "count" in table:
        count = table.labels("count", allow_blank=True)
        many = np.append(~count.names.str.contains(r"^1([.,]0{0,2})?$").to_numpy(), False)
        table.refuse(
            many[count.codes],
            "the table has a case column and also a count, {count}, so a row could be one case or "
            "many. Delete the case column from a counts table. If the column is not a number of "
            "cases, give `columns=dict(count='')`.",
        )


def ratings_table(study: Study) -> pl.DataFrame:
    """Lay out a study as the table that `study_from_ratings` reads.

    With marks, a case has the rating of its highest one, or else a rating below them all.
    A case that nobody read has one row with a blank rating.
    """
    unmarked = _below(min(each.ratings.min(initial=np.inf) for each in study.readings))
    ratings = np.concatenate([reading.case_ratings() for reading in study.readings])
    parts = [
        readings_table(study, RATINGS_COLUMNS).with_columns(
            truth=np.concatenate([reading.diseased for reading in study.readings]).view("i1"),
            rating=pl.Series(ratings).fill_nan(unmarked),
        )
    ]
    unread = unread_cases(study)
    parts.append(
        study.truth.cases[unread]
        .select(
            "case",
            modality=pl.lit(study.readings[0].modality),
            reader=pl.lit(study.readings[0].reader),
        )
        .with_columns(truth=study.truth.diseased[unread].view("i1"))
    )
    rows = pl.concat(parts, how="diagonal")
    first = ["modality", "reader", "case", "truth", "rating"]
    rows = on_own_scale(rows.select(*first, pl.exclude(first)), study.reversed_scale)
    cases = study.truth.cases
    cases = cases.rename(clear_of(cases.columns[1:], RATINGS_COLUMNS, rows.columns))
    return rows if cases.width == 1 else rows.join(cases, on="case", maintain_order="left")


def _below(rating: float) -> float:
    return 0.0 if rating == np.inf else float(np.floor(math.nextafter(rating, -math.inf)))
