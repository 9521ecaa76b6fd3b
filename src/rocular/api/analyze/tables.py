"""The named tables of an analysis."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from rocular.api.analyze.evidence import Evidence
from rocular.api.analyze.question import Question
from rocular.api.result import make_table
from rocular.data.arrays import Indices
from rocular.errors import RocularError
from rocular.inference import components
from rocular.inference.components import Covariances
from rocular.inference.contrasts import mean_of
from rocular.inference.covariance import groups_of
from rocular.inference.estimate import Estimate, FTest, holm
from rocular.inference.modalities import Comparison, Difference
from rocular.inference.scores import Scores

INTERVAL = ("lower", "upper")


@dataclass(frozen=True)
class Standalone:
    """A system's figure minus the mean of the `readers` in the `reference` modality."""

    system: str
    reference: str
    readers: tuple[str, ...]
    system_value: float
    readers_value: float
    value: float
    se: float
    df: float
    p: float
    lower: float
    upper: float


def estimate_row(estimate: Estimate, level: float, bounds: tuple[float, float]) -> dict[str, float]:
    """An estimate's value, se, df, p and interval."""
    lower, upper = estimate.interval(level, bounds)
    return {
        "value": estimate.value,
        "se": estimate.se,
        "df": estimate.df if estimate.se > 0 else math.nan,
        "p": estimate.p_two_sided(),
        "lower": lower,
        "upper": upper,
    }


def scores(evidence: Evidence) -> pl.DataFrame:
    """Each reading's figure, with its error over cases."""
    every, level = evidence.scored.every, evidence.question.confidence_level
    errors = np.sqrt(np.maximum(np.diag(every.covariance), 0))
    errors[errors <= 1e-11 * np.abs(every.values)] = 0
    rows = (
        {"modality": reading.modality, "reader": reading.reader}
        | {"value": every.values[row], "se": errors[row]}
        | dict(zip(INTERVAL, evidence.single(row).interval(level), strict=True))
        for row, reading in enumerate(evidence.readings)
    )
    table = make_table(rows, labels=("modality", "reader"), numbers=("value", "se", *INTERVAL))
    return table.hstack([pl.Series("cases", [len(r.cases) for r in evidence.readings])])


def modalities(evidence: Evidence, members: Mapping[str, Indices]) -> pl.DataFrame:
    """Each modality's mean over readers."""
    question, level = evidence.question, evidence.question.confidence_level
    rows = (
        {"modality": modality}
        | estimate_row(
            question.estimate(mean_of(evidence.scored.usable, own)), level, question.bounds
        )
        | dict(zip(INTERVAL, evidence.mean(own).interval(level), strict=True))
        for modality, own in members.items()
    )
    table = make_table(rows, labels=("modality",), numbers=("value", "se", "df", *INTERVAL))
    return table.hstack([pl.Series("readers", [len(own) for own in members.values()])])


def differences(question: Question, pairs: Sequence[Difference]) -> pl.DataFrame:
    """Each modality minus its reference, with Holm's p if there are several differences."""
    estimates = [question.estimate(pair.contrast) for pair in pairs]
    adjusted = holm(np.array([estimate.p_two_sided() for estimate in estimates]))
    rows = (
        {"modality": pair.modality, "reference": pair.reference, "p_holm": p_holm}
        | estimate_row(estimate, question.confidence_level, question.difference_bounds)
        for pair, estimate, p_holm in zip(pairs, estimates, adjusted, strict=True)
    )
    p_values = ("p", "p_holm") if len(estimates) > 1 else ("p",)
    numbers = ("value", "se", "df", *INTERVAL, *p_values)
    return make_table(rows, labels=("modality", "reference"), numbers=numbers)


def standalone(question: Question, evidence: Evidence) -> Standalone | None:
    """The standalone system minus the readers, if there is one."""
    if (pair := evidence.standalone) is None:
        return None
    usable, estimate = evidence.scored.usable, question.estimate(pair.contrast)
    return Standalone(
        pair.modality,
        pair.reference,
        tuple(usable.readers[at] for at in pair.minus.tolist()),
        float(usable.values[pair.plus[0]]),
        float(usable.values[pair.minus].mean()),
        **estimate_row(estimate, question.confidence_level, question.difference_bounds),
    )


def reader_differences(question: Question, evidence: Evidence) -> pl.DataFrame:
    """Each reader's own differences, with their errors over cases."""
    usable = evidence.scored.usable
    rows = (
        {"modality": pair.modality, "reference": pair.reference, "reader": usable.readers[minus[0]]}
        | estimate_row(
            mean_of(usable, plus, minus).estimate("readers", classic=question.classic),
            question.confidence_level,
            question.difference_bounds,
        )
        for pair in (*evidence.comparison.differences, evidence.standalone)
        if pair and pair.paired
        for plus, minus in zip(pair.plus[:, None], pair.minus[:, None], strict=True)
    )
    labels = ("modality", "reference", "reader")
    return make_table(rows, labels=labels, numbers=("value", "se", *INTERVAL, "p"))


def overall_test(question: Question, comparison: Comparison) -> FTest | None:
    """The test of all modalities at once, where there is one."""
    if comparison.omnibus is None:
        return None
    return comparison.omnibus.test(question.fixed, classic=question.classic)


def variance_components(usable: Scores, covariances: Covariances) -> pl.DataFrame:
    """The Obuchowski–Rockette components that the design can estimate."""
    figures = components.figure_matrix(usable)
    values = {} if figures is None else components.reader_variances(figures, covariances)
    rows = (
        {"component": name, "value": value}
        for name, value in (values | asdict(covariances)).items()
        if not math.isnan(value)
    )
    return make_table(rows, labels=("component",), numbers=("value",))


def dbm(question: Question, evidence: Evidence, covariances: Covariances) -> pl.DataFrame:
    """The Dorfman–Berbaum–Metz analysis of variance of the pseudovalues."""
    figures = components.figure_matrix(evidence.panel)
    if figures is None:
        raise RocularError("The DBM table needs at least two modalities and two readers.")
    reading = evidence.scored.readings[0]
    _, groups = groups_of(question.study.truth, reading)
    cases = int(question.chosen.figure(reading).rests_on(groups).sum())
    anova = components.dbm_anova(figures, covariances, cases)
    rows = (
        {"source": source, "df": df, "sum_of_squares": df * square, "mean_square": square}
        for source, (df, square) in anova.items()
    )
    table = make_table(rows, labels=("source",), numbers=("df", "sum_of_squares", "mean_square"))
    return table.cast({"df": pl.Int64})
