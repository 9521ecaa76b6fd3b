"""Parts of a study: some of its readings, cases or lesions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rocular.data.arrays import Flags, Indices, count_within, sum_by
from rocular.data.design import cases_read
from rocular.data.study import Reading, Study, Truth
from rocular.errors import RocularError
from rocular.options.shared import Selection
from rocular.words import count_of, listed_names, listing, matching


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
    kept = replace(Subgroup.of_all(study.truth), cases=shared).readings(study.readings)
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
    """Some of a study's cases and lesions, as all its readers read them or only some `readers`."""

    label: str
    cases: Flags
    lesions: Flags
    readers: Collection[str | None] | None = None

    @classmethod
    def of_all(cls, truth: Truth) -> Self:
        """The whole study."""
        return cls("", np.ones(truth.cases.height, bool), np.ones(truth.lesions.height, bool))

    def readings(self, readings: Sequence[Reading]) -> list[Reading]:
        """What each reader read of the subgroup, if anything."""
        chosen = (each for each in readings if self.readers is None or each.reader in self.readers)
        parts = (repeat_cases(each, self.cases[each.cases].astype(np.intp)) for each in chosen)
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
