"""Read variance components from a pilot study, with the figures and covariances of `analyze`."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from rocular.api.analyze.evidence import Evidence, weigh
from rocular.api.analyze.question import Question
from rocular.api.power.basis import Basis
from rocular.data.arrays import Floats
from rocular.data.design import recognise_design
from rocular.errors import RocularError
from rocular.inference.bootstrap import seed_of
from rocular.inference.covariance import FigureMaker
from rocular.inference.modalities import Difference
from rocular.inference.power_pilot import (
    CaseParts,
    DiseasedOnly,
    Pair,
    at_prevalence,
    case_parts,
    overlaps,
    summarise_pilot,
)
from rocular.words import count_of, listing

PLAUSIBLE_DRAWS = 500
_REMEDY = "Use another pilot, or give the variance components instead."


def pilot_basis(question: Question, prevalence: float | None) -> Basis:
    """Estimate the components of a difference, and draw others that are as plausible."""
    study, chosen, rng = question.study, question.chosen, question.estimator.rng
    evidence = weigh(question, question.readings)
    scores, readings = evidence.scored.usable, evidence.scored.readings
    overlap = overlaps(study.truth, readings)
    used = _informative_differences(evidence, overlap)
    pairs = [(each.plus, each.minus) for each in used]
    cases = np.unique(np.concatenate([readings[row].cases for row in _rows_of(used)]))
    own_prevalence = float(study.truth.diseased[cases].mean())
    planned_prevalence = own_prevalence if prevalence is None else prevalence

    make_figure = cache(chosen.figure)
    per_case = case_parts(scores.covariance, overlap, pairs)
    if planned_prevalence != own_prevalence:
        _check_class_split(question, evidence, make_figure, own_prevalence)
        by_class = _parts_by_class(question, evidence, make_figure, pairs)
        per_case = at_prevalence(*by_class, planned_prevalence)
    pilot = summarise_pilot(study.truth, readings, make_figure, scores, pairs, per_case)
    has_reference = (question.reference, question.standalone) != (None, None)
    readers = max(len(each.minus) for each in used)
    return Basis(
        parts=pilot.components(),
        plausible=pilot.plausible_components(PLAUSIBLE_DRAWS, np.random.default_rng(rng)),
        cases=len(cases),
        readers=readers,
        prevalence=planned_prevalence,
        label=chosen.label,
        lower_is_better=chosen.metric.lower_is_better,
        baseline=float(scores.values[pairs[0][1]].mean()) if has_reference else None,
        bounds=question.bounds,
        origin=f"of the {chosen.label}, estimated by the {question.estimator.name} in a pilot "
        f"study of {count_of(readers, 'reader')} and {len(cases):,} cases",
        counts=(f"Pilot: {study.describe()}", *_scope(question, evidence, used)),
        warnings=(
            *study.provenance.warnings,
            *evidence.scored.warnings,
            *_left_out(evidence, used),
        ),
        options={name: each for name, each in question.options().items() if name != "goal"}
        | {"prevalence": planned_prevalence, "seed": seed_of(rng)},
        sources=study.provenance.sources,
    )


def _rows_of(used: list[Difference]) -> set[int]:
    return {row for each in used for row in (*each.plus.tolist(), *each.minus.tolist())}


def _informative_differences(evidence: Evidence, overlap: Floats) -> list[Difference]:
    """Keep the differences that show how readers and modalities covary on the same cases."""
    if not evidence.main_differences:
        raise RocularError(
            "The pilot has one modality, so it cannot tell how a difference varies. If one reader "
            "is a system, name it with --standalone. If not, give the variance components."
        )
    scores, readings = evidence.scored.usable, evidence.scored.readings
    if not np.isfinite(scores.covariance).all():
        raise RocularError(f"The pilot has too few cases for a standard error. {_REMEDY}")

    def is_informative(each: Difference) -> bool:
        parts = case_parts(scores.covariance, overlap, [(each.plus, each.minus)])
        return math.isfinite(parts.residual)

    kept = [each for each in evidence.main_differences if each.paired and is_informative(each)]
    if not kept:
        raise RocularError(
            f"The pilot's design is: {recognise_design(readings).name}. A plan needs readers who "
            f"read some of the same cases as each other, and in both modalities. {_REMEDY}"
        )
    return [each for each in kept if len(each.plus) > 1] or kept


def _check_class_split(
    question: Question, evidence: Evidence, make_figure: FigureMaker, prevalence: float
) -> None:
    if not 0 < prevalence < 1:
        raise RocularError("--prevalence needs a pilot with both kinds of case. Leave it out.")
    if question.study.truth.clusters is not None:
        raise RocularError(
            "The pilot's cases are clustered, so its variance cannot be split between the two "
            "kinds of case. Leave out --prevalence."
        )
    # A fitted area moves a little with the weights of the classes, but what it estimates does not.
    if not question.chosen.name.endswith("-auc") and any(
        abs(make_figure(each).value(np.where(each.diseased, 2.0, 1.0)) - make_figure(each).value())
        > 1e-9
        for each in evidence.scored.readings
    ):
        raise RocularError(
            f"The {question.chosen.label} itself changes with the share of diseased cases, so the "
            "pilot does not tell of another share. Leave out --prevalence."
        )


def _parts_by_class(
    question: Question, evidence: Evidence, make_figure: FigureMaker, pairs: list[Pair]
) -> tuple[CaseParts, CaseParts]:
    truth, readings = question.study.truth, evidence.scored.readings
    diseased = question.estimator.scores(
        truth, readings, lambda reading: DiseasedOnly(make_figure(reading), reading.diseased)
    ).covariance
    healthy = evidence.scored.usable.covariance - diseased
    parts = (
        case_parts(healthy, overlaps(truth, readings, ~truth.diseased), pairs),
        case_parts(diseased, overlaps(truth, readings, truth.diseased), pairs),
    )
    if not all(math.isfinite(each.residual) for each in parts):
        raise RocularError(
            "--prevalence needs a pilot whose readers share cases of both kinds. Leave it out."
        )
    return parts


def _scope(question: Question, evidence: Evidence, used: list[Difference]) -> Iterator[str]:
    design = recognise_design(evidence.scored.readings[: len(evidence.panel.values)])
    if design.name != "crossed":
        yield f"{design.describe()} Its components were scaled to those of a crossed study."
    if len(used) > 1:
        yield (
            f"The components are pooled over {len(used)} pairs of modalities, and the plan is for "
            "one pair. Choose a pair with --modality."
        )
    truth = question.study.truth
    if truth.clusters is not None:
        size = truth.cases.height / truth.units
        yield f"The planned cases come in clusters like the pilot's, of {size:.3g} on average."


def _left_out(evidence: Evidence, used: list[Difference]) -> Iterator[str]:
    unused = [each for each in evidence.main_differences if each not in used]
    if unused:
        names = listing(f"{each.modality} minus {each.reference}" for each in unused)
        yield f"Left out, for want of shared readers or cases: {names}."
    rows = _rows_of(used)
    modalities = {each.reference for each in used}
    modalities |= {each.modality for each in used if each is not evidence.standalone}
    unpaired = [
        reading.name
        for row, reading in enumerate(evidence.scored.readings)
        if row not in rows and reading.modality in modalities
    ]
    if unpaired:
        yield f"Left out, for want of a figure in the other modality: {listing(unpaired)}."
