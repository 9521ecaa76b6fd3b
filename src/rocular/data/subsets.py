"""Parts of a study: some of its readings, cases or lesions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rocular.data.arrays import Flags, Indices, count_within, sum_by
from rocular.data.study import Reading, Study, Truth
from rocular.errors import RocularError
from rocular.words import listing, natural_key, plain_name

MOST_SUBGROUPS = 50


def check_label(option: str, label: str, noun: str, labels: Sequence[str]) -> None:
    """Refuse a modality or reader that the study does not have."""
    if label not in labels:
        raise RocularError(
            f"{option} is {label!r}, which is not a {noun} of this study. "
            f"Choose {listing(map(repr, labels), 'or', most=20)}."
        )


def select_readings(study: Study, modalities: Sequence[str], readers: Sequence[str]) -> Study:
    """Keep these modalities and readers. An empty list keeps all."""
    keep = study.readings
    for option, noun, chosen, labels in (
        ("`modalities=`", "modality", modalities, study.modalities),
        ("`readers=`", "reader", readers, study.readers),
    ):
        for label in chosen:
            check_label(option, label, noun, labels)
        keep = tuple(each for each in keep if not chosen or getattr(each, noun) in chosen)
    if not keep:
        raise RocularError("None of those readers read those modalities. Choose others.")
    return study if len(keep) == len(study.readings) else replace(study, readings=keep)


def select_compared(
    study: Study,
    modalities: Sequence[str],
    readers: Sequence[str],
    reference: str | None,
    system: str | None,
) -> Study:
    """Keep these modalities and readers, and the reference and system that they are set against."""
    if modalities and reference in study.modalities:
        modalities = [*modalities, reference]
    if readers and system in study.readers:
        readers = [*readers, system]
    kept = select_readings(study, modalities, readers)
    if system in kept.readers or system not in study.readers:
        return kept
    own = tuple(each for each in study.readings if each.reader == system)
    return replace(kept, readings=kept.readings + own)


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
    """Split a study by an attribute of its cases or lesions."""
    truth = study.truth
    column = _find_column(study, name)
    if column in truth.cases.columns:
        return _by_case(truth, truth.cases[column])
    values, subgroups = truth.lesions[column], []
    for label, lesions in _members(values).items():
        cases = ~truth.diseased
        cases[truth.lesion_case[lesions]] = True
        subgroups.append(Subgroup(label, cases, lesions))
    return Partition(column, subgroups, True, True, values.null_count())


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
            f"this column has {len(labels):,}. Put a measurement into classes first."
        )
    return {label: values.eq_missing(label).to_numpy() for label in sorted(labels, key=natural_key)}


def _find_column(study: Study, name: str) -> str:
    attributes = study.truth.cases.columns[1:] + study.truth.lesions.columns[1:]
    for column in [*attributes, *study.reading_columns, *study.unused_columns]:
        if column == name or (name not in attributes and plain_name(column) == plain_name(name)):
            if column in attributes:
                return column
            raise RocularError(
                f"`by={name!r}`: that column does not hold one value for each case or lesion. Give "
                "each case one value in a ratings table, or put the column in truth.csv. For a "
                "group of readers, choose them with `readers=`."
            )
    choices = f"Choose {listing(attributes, 'or')}." if attributes else "Add it to the truth."
    raise RocularError(f"`by={name!r}`: the cases and lesions have no such column. {choices}")
