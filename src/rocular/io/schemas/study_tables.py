"""What the ratings table and the marks tables have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rocular.data.arrays import Flags, Floats, Indices, first_repeat, rows_by
from rocular.data.design import cases_read
from rocular.data.places import Pair
from rocular.data.study import Needs, Reading, Study, Truth
from rocular.errors import RocularError
from rocular.io.answers import ratings_or_calls, read_classes
from rocular.io.columns import DIRECTION, Column, candidates
from rocular.io.containers.cells import as_labels
from rocular.io.limits import MAX_READINGS
from rocular.io.plausibility.codes import (
    refuse_incomplete_assessment,
    refuse_rating_codes,
    refuse_unknown_cluster,
)
from rocular.io.plausibility.columns import hint_for_repeat
from rocular.io.table import BLANK, Labels, Table
from rocular.options.reading import RatingOptions


@dataclass(frozen=True, eq=False)
class Pairs:
    """The distinct (modality, reader) pairs of a table, and each row's position among them."""

    names: list[tuple[str, str]]
    codes: Indices

    def rows(self) -> dict[tuple[str, str], Indices]:
        """The positions of each pair's rows, in their original order."""
        return dict(zip(self.names, rows_by(self.codes, len(self.names)), strict=False))


def read_pairs(table: Table) -> Pairs:
    """Find whose reading each row belongs to."""
    modality, reader = table.labels("modality"), table.labels("reader")
    modalities, readers = len(modality.names), len(reader.names)
    if modalities * readers > MAX_READINGS:
        raise RocularError(
            f"{table.name} has {readers:,} readers × {modalities:,} modalities, and the limit is "
            f"{MAX_READINGS:,} together. Check that these columns do not hold cases or ratings."
        )
    combined = modality.codes.astype(np.int16)
    combined *= readers
    combined += reader.codes
    present = np.zeros(modalities * readers, bool)
    present[combined] = True
    names = [
        (modality.names[code // readers], reader.names[code % readers])
        for code in np.flatnonzero(present).tolist()
    ]
    return Pairs(names, combined if present.all() else (np.cumsum(present) - 1)[combined])


def read_ratings(table: Table, options: RatingOptions, *, allow_blank: bool = False) -> Floats:
    """Read the ratings, turned so that higher means more suspicious."""
    if "rating" not in table:
        return np.ones(len(table))
    ratings = ratings_or_calls(table, "rating", allow_blank=allow_blank)
    refuse_rating_codes(table, ratings)
    refuse_incomplete_assessment(table, "rating", ratings)
    return -ratings if is_reversed(table, options) else ratings


def is_reversed(table: Table, options: RatingOptions) -> bool:
    """Whether low ratings point to disease, by the user's word or the table's own."""
    asked, name = options.lower_is_positive, DIRECTION.name
    if name not in table or not len(table):
        return asked
    stated = read_classes(table, name)
    table.refuse(stated != stated[0], f"{name} differs from the first row. Use one direction.")
    return asked or bool(stated[0])


def has_decisions(table: Table) -> bool:
    """Whether the table records any of the readers' own calls."""
    return "decision" in table and not table.frame["decision"].is_null().all()


def in_readings_with_decisions(table: Table) -> Flags:
    """Flag the rows of those who made any call. A system beside the readers often makes none."""
    if not has_decisions(table) or not table.frame["decision"].has_nulls():
        return np.ones(len(table), bool)
    pair = read_pairs(table).codes
    return np.isin(pair, pair[table.frame["decision"].is_not_null().to_numpy()])


def decisions_or_fault(
    table: Table, needed: Flags | None = None
) -> tuple[Flags | None, dict[Needs, RocularError]]:
    """Read any decisions, or keep the error for an analysis that uses them."""
    if not has_decisions(table):
        return None, {}
    deciding = in_readings_with_decisions(table)
    needed = deciding if needed is None else deciding & needed
    try:
        return read_classes(table, "decision", needed=needed), {}
    except RocularError as error:
        return None, {"calls": error}


def decisions_on(table: Table, decisions: Flags | None, rows: Indices) -> Flags | None:
    """The decisions on one reading's rows, which are filled in on all of them or on none."""
    if decisions is None or table.frame["decision"][int(rows[0])] is None:
        return None
    return decisions[rows]


def in_case_order(table: Table, rows: Indices, case: Indices) -> Indices:
    """Sort one reading's rows by case, and refuse a case that it holds twice."""
    cases = case[rows]
    if np.all(cases[1:] > cases[:-1]):
        return rows
    if repeat := first_repeat(cases):
        earlier, later = rows[list(repeat)].tolist()
        raise table.error(
            later,
            f"reader {table.cell(later, 'reader')!r} read case {table.cell(later, 'case')!r} in "
            f"modality {table.cell(later, 'modality')!r} more than once (also on row "
            f"{table.rows[earlier]})." + hint_for_repeat(table, earlier, later),
        )
    return rows[np.argsort(cases)]


def first_rows(case: Labels) -> Indices:
    """Find the row on which each case first appears."""
    first = np.empty(len(case.names), np.intp)
    first[case.codes[::-1]] = np.arange(len(case.codes))[::-1]
    return first


def check_one_truth(table: Table, case: Labels, diseased: Flags) -> Flags:
    """Return whether each case is diseased, and refuse a case whose rows disagree."""
    first = first_rows(case)
    differs = diseased != diseased[first][case.codes]
    if differs.any():
        at = int(differs.argmax())
        here, there = ("diseased", "non-diseased") if diseased[at] else ("non-diseased", "diseased")
        raise table.error(
            at,
            f"case {table.cell(at, 'case')!r} has two truths: {here} here and {there} on row "
            f"{table.rows[first[case.codes[at]]]}. Correct one, or give different cases "
            "different labels, as `columns=dict(case='patient+side')` does.",
        )
    return diseased[first]


def read_case_attributes(table: Table, case: Labels) -> tuple[pl.DataFrame, dict[str, Labels]]:
    """Split the further columns into those that describe cases and those that vary within one.

    Returns:
        One row per case, with its label and attributes; and the columns that vary, by row.
    """
    cases, varying = case.names.rename("case").to_frame(), {}
    names: Sequence[str] = table.attributes
    if "cluster" in table:
        names = ["cluster", *names]
    first = first_rows(case) if names else case.codes
    for name in names:
        labels = _clusters(table) if name == "cluster" else table.labels(name, allow_blank=True)
        differs = labels.codes != labels.codes[first][case.codes]
        if name == "cluster":
            refuse_unknown_cluster(table, labels)
            table.refuse(differs, "case {case} is in a second cluster, {cluster}. Give it one.")
        if differs.any():
            varying[name] = labels
        else:
            cases = cases.with_columns(text_at(labels, first).rename(name))
    return cases, varying


def _clusters(table: Table) -> Labels:
    """A case whose cluster the user has recoded to a blank is a cluster of its own."""
    recoded = {f"recode {name}" for name in ("cluster", table.heading("cluster"))}
    if recoded & table.options_used:
        cluster, case = (as_labels(table.frame[name]) for name in ("cluster", "case"))
        own = cluster.fill_null("case " + case)
        table = replace(table, frame=table.frame.with_columns(own))
    return table.labels("cluster")


def with_reading_columns(
    study: Study,
    columns: Mapping[str, Labels],
    rows_of: Mapping[Pair, Indices],
    *,
    of_marks: bool = False,
) -> Study:
    """Keep further columns as attributes of readers, factors of modalities, or values of readings.

    `rows_of` gives each reading's rows, one for each case read and in that order; or else its
    marks.
    """
    if not columns or len(rows_of) < len(study.readings):
        return study
    rest = dict(columns)

    def constant_within(key: str) -> pl.DataFrame | None:
        parts: dict[str, list[Indices]] = {}
        for each in study.readings:
            parts.setdefault(getattr(each, key), []).append(rows_of[each.modality, each.reader])
        groups = [np.concatenate(rows) for rows in parts.values()]
        names = [n for n, each in rest.items() if not any(np.ptp(each.codes[g]) for g in groups)]
        first = np.array([rows[0] for rows in groups])
        about = {name: text_at(rest.pop(name), first) for name in names}
        return pl.DataFrame({key: list(parts)} | about) if about else None

    def with_values(reading: Reading) -> Reading:
        rows = rows_of[reading.modality, reading.reader]
        values = {name: text_at(labels, rows) for name, labels in rest.items()}
        return replace(reading, values=pl.DataFrame(values)) if values else reading

    attributes, factors = constant_within("reader"), constant_within("modality")
    readings = study.readings if of_marks else tuple(map(with_values, study.readings))
    return replace(study, readings=readings, reader_attributes=attributes, factors=factors)


def text_at(labels: Labels, rows: Indices) -> pl.Series:
    """The labels of some rows as text, null where blank."""
    return labels.names.gather(pl.Series(labels.codes[rows]).replace(BLANK, None))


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


def readings_table(study: Study, columns: Sequence[Column]) -> pl.DataFrame:
    """List the cases that were read, with all that is known of each reading but its marks.

    A further column is renamed if, among these `columns`, it would be read as one of them.
    """
    parts = []
    for reading in study.readings:
        rows = rows_for(reading, study.truth, reading.cases)
        if reading.decisions is not None:
            rows = rows.with_columns(decision=reading.decisions.view("i1"))
        parts.append(rows if reading.values is None else rows.hstack(reading.values))
    table = pl.concat(parts, how="diagonal")
    for about in (study.factors, study.reader_attributes):
        if about is not None:
            table = table.join(about, on=about.columns[0], how="left", maintain_order="left")
    own = [name for name in table.columns if name not in study.reading_columns]
    present = list(dict.fromkeys([*own, *(each.name for each in columns if each.required)]))
    return table.rename(clear_of(study.reading_columns, columns, present))


def unread_cases(study: Study) -> Indices:
    """Find the cases that nobody read."""
    return np.delete(study.truth.every_case, cases_read(study.readings))
