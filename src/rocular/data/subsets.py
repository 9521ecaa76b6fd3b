"""Parts of a study: some of its readings, cases or lesions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from rocular.data.arrays import Flags, Indices, count_within, sum_by
from rocular.data.design import cases_read
from rocular.data.study import Reading, Study, Truth
from rocular.errors import RocularError
from rocular.options.shared import Selection
from rocular.words import count_of, listed_names, listing, matching, natural_key, plain_name

MOST_SUBGROUPS = 50


def check_label(option: str, label: str, noun: str, labels: Sequence[str]) -> None:
    """Refuse a modality or reader that the study does not have."""
    if label not in labels:
        raise RocularError(
            f"{option} is {label!r}, which is not a {noun} of this study. "
            f"Choose {listing(map(repr, labels), 'or', most=20)}."
        )


def select_readings(
    study: Study, chosen: Selection, reference: str | None = None, system: str | None = None
) -> Study:
    """Keep what was chosen, and the reference and standalone system that it is set against."""
    modalities = chosen_labels("modalities", "modality", chosen.modalities, study.modalities)
    readers = chosen_labels("readers", "reader", chosen.readers, study.readers)
    keep = [
        each
        for each in study.readings
        if each.modality in {*modalities, reference} and each.reader in {*readers, system}
    ]
    if not keep:
        raise RocularError("None of those readers read those modalities. Choose others.")
    if all(each.reader != system for each in keep):
        keep += [each for each in study.readings if each.reader == system]
    if len(keep) < len(study.readings):
        study = replace(study, readings=tuple(keep))
    return _on_shared_cases(study, system) if chosen.shared_cases else study


def chosen_labels(
    option: str, noun: str, wanted: Sequence[str], labels: Sequence[str]
) -> list[str]:
    """The labels that some names, lists or patterns stand for; all of them if there are none."""
    found = []
    for name in listed_names(wanted, labels):
        found += matching(name, labels) or [name]
        check_label(f"`{option}=`", found[-1], noun, labels)
    return found or list(labels)


def _on_shared_cases(study: Study, system: str | None) -> Study:
    """Keep the cases that every modality has, and a standalone system too."""
    if not isinstance(study, Study):
        raise RocularError("`shared_cases=` does not apply, as a counts table has no cases.")
    sides: dict[tuple[str, bool], list[Reading]] = {}
    for reading in study.readings:
        sides.setdefault((reading.modality, reading.reader == system), []).append(reading)
    read = np.concatenate([cases_read(side) for side in sides.values()])
    times = np.bincount(read, minlength=study.truth.cases.height)
    shared = times == len(sides)
    if not shared.any():
        raise RocularError("No case was read in every modality. Leave out `shared_cases=`.")
    kept = Subgroup("", shared, np.ones(study.truth.lesions.height, bool)).readings(study.readings)
    return replace(study, readings=tuple(kept)).noting(
        f"Kept the {count_of(int(shared.sum()), 'case')} that every modality has, and left out "
        f"{np.count_nonzero(times) - shared.sum():,}."
    )


def repeat_cases(reading: Reading, times: Indices) -> Reading:
    """Copy a reading with each case, and all its marks, taken this many times."""
    first_copy, case = np.cumsum(times) - times, np.repeat(np.arange(len(times)), times)

    def copies(case: Indices) -> tuple[Indices, Indices]:
        entry = np.repeat(np.arange(len(case)), times[case])
        new_case = first_copy[case[entry]] + count_within(times[case])
        order = np.argsort(new_case, kind="stable")
        return entry[order], new_case[order]

    (lesion, lesion_case), (mark, false_case) = map(
        copies, (reading.lesion_case, reading.false_case)
    )
    return replace(
        reading,
        cases=np.repeat(reading.cases, times),
        diseased=np.repeat(reading.diseased, times),
        lesions=reading.lesions[lesion],
        lesion_case=lesion_case,
        lesion_weight=reading.lesion_weight[lesion],
        lesion_rating=reading.lesion_rating[lesion],
        false_case=false_case,
        false_rating=reading.false_rating[mark],
        decisions=None if reading.decisions is None else np.repeat(reading.decisions, times),
        values=None if reading.values is None else reading.values[case],
    )


@dataclass(frozen=True, eq=False)
class Subgroup:
    """Some of a study's cases and, within them, some of its lesions."""

    label: str
    cases: Flags
    lesions: Flags

    def readings(self, readings: Sequence[Reading]) -> list[Reading]:
        """What each reader read of the subgroup, if anything."""
        parts = (repeat_cases(each, self.cases[each.cases].astype(np.intp)) for each in readings)
        return [self._without_other_lesions(part) for part in parts if len(part.cases)]

    def _without_other_lesions(self, reading: Reading) -> Reading:
        keep = self.lesions[reading.lesions]
        if keep.all():
            return reading
        case, weight = reading.lesion_case[keep], reading.lesion_weight[keep]
        weight = np.where(sum_by(case, weight, 0)[case] > 0, weight, 1.0)
        return replace(
            reading,
            lesions=reading.lesions[keep],
            lesion_case=case,
            lesion_weight=weight / sum_by(case, weight, 0)[case],
            lesion_rating=reading.lesion_rating[keep],
        )


@dataclass(frozen=True, eq=False)
class Partition:
    """A study's subgroups by one column.

    Attributes:
        column: The column's name as the study has it.
        subgroups: One for each of its values, in natural order.
        of_lesions: Whether it varies between the lesions of a case.
        shared: Whether it describes one class, so that a subgroup takes all of the other class.
        blank: The cases or lesions that are in no subgroup.
    """

    column: str
    subgroups: list[Subgroup]
    of_lesions: bool
    shared: bool
    blank: int


def partition(study: Study, name: str) -> Partition:
    """Split a study by an attribute of its cases or lesions. 'Age:50,65' cuts a number."""
    truth, (name, cut_points) = study.truth, _split_cut_points(study, name)
    column = _find_column(study, name)
    values = truth.cases[column] if column in truth.cases.columns else truth.lesions[column]
    values = _in_classes(values, cut_points) if cut_points else values
    if column in truth.cases.columns:
        return _by_case(truth, values)
    subgroups = []
    for label, lesions in _members(values).items():
        cases = ~truth.diseased
        cases[truth.lesion_case[lesions]] = True
        subgroups.append(Subgroup(label, cases, lesions))
    return Partition(column, subgroups, True, True, values.null_count())


def _split_cut_points(study: Study, name: str) -> tuple[str, list[float]]:
    column, colon, points = name.rpartition(":")
    if not colon or name in (*study.truth.cases.columns, *study.truth.lesions.columns):
        return name, []
    cut_points = pl.Series(points.split(",")).str.strip_chars().cast(float, strict=False)
    if not cut_points.is_finite().all(ignore_nulls=False) or (cut_points.diff() <= 0).any():
        raise RocularError(
            f"`by={name!r}`: give ascending numbers after the colon, as in Age:50,65."
        )
    return column.strip(), cut_points.to_list()


def _in_classes(values: pl.Series, cut_points: list[float]) -> pl.Series:
    """Cut numbers into classes, each from one cut point to below the next."""
    numbers = values.str.replace(",", ".").cast(float, strict=False).fill_nan(None)
    is_word = numbers.is_null() & ~values.str.to_lowercase().is_in(["na", "n/a", "nan"])
    if len(words := values.filter(is_word)):
        raise RocularError(
            f"`by=`: {values.name!r} holds {words[0]!r}, which is not a number. Give it one, or a "
            "blank, with `recode=`."
        )
    points = [f"{point:g}" for point in cut_points]
    labels = [f"<{points[0]}", *(f"{a} to <{b}" for a, b in pairwise(points)), f"≥{points[-1]}"]
    classes = numbers.cut(cut_points, labels=labels, left_closed=True)
    return classes.cast(pl.String).cast(pl.Enum(labels))


def _by_case(truth: Truth, values: pl.Series) -> Partition:
    members, diseased = _members(values), truth.diseased
    shared = 0 < diseased.sum() < len(diseased) and all(
        diseased[cases].all() or not diseased[cases].any() for cases in members.values()
    )
    if shared:
        # A label such as "none" on a whole class marks that class, and is not a subgroup.
        widened = {label: own | (diseased != diseased[own][0]) for label, own in members.items()}
        members = {label: cases for label, cases in widened.items() if not cases.all()}
    if len(members) < 2:
        raise RocularError(
            f"`by={values.name!r}`: its values follow the truth, and split no class."
        )
    every_lesion = np.ones(truth.lesions.height, bool)
    subgroups = [Subgroup(label, cases, every_lesion) for label, cases in members.items()]
    blank = int(np.sum(~np.any(list(members.values()), axis=0)))
    return Partition(values.name, subgroups, False, bool(shared), blank)


def _members(values: pl.Series) -> dict[str, Flags]:
    labels = values.drop_nulls().unique()
    if not 2 <= len(labels) <= MOST_SUBGROUPS:
        raise RocularError(
            f"`by={values.name!r}`: subgroups need 2 to {MOST_SUBGROUPS} different values, and "
            f"this column has {len(labels):,}. Cut a number into classes, as `by='Age:50,65'` does."
        )
    ordered = (
        labels.sort() if isinstance(labels.dtype, pl.Enum) else sorted(labels, key=natural_key)
    )
    return {label: values.eq_missing(label).to_numpy() for label in ordered}


def _plain_names(heading: str) -> tuple[str, str]:
    """A heading as it is, and without a unit in brackets."""
    return plain_name(heading), plain_name(re.split(r"[(\[]", heading)[0])


def _find_column(study: Study, name: str) -> str:
    attributes = study.truth.cases.columns[1:] + study.truth.lesions.columns[1:]
    for column in [*attributes, *study.reading_columns, *study.unused_columns]:
        if column == name or (name not in attributes and plain_name(name) in _plain_names(column)):
            if column in attributes:
                return column
            raise RocularError(
                f"`by={name!r}`: that column does not hold one value for each case or lesion. Give "
                "each case one value in a ratings table, or put the column in truth.csv. For a "
                "group of readers, choose them with `readers=`."
            )
    choices = f"Choose {listing(attributes, 'or')}." if attributes else "Add it to the truth."
    raise RocularError(f"`by={name!r}`: the cases and lesions have no such column. {choices}")
