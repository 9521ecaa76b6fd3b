"""The named tables of an analysis."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from rocular.commands.result import make_table
from rocular.data.arrays import Indices
from rocular.errors import RocularError
from rocular.mrmc import components
from rocular.mrmc.components import Covariances
from rocular.mrmc.contrasts import mean_of
from rocular.mrmc.covariance import groups_of
from rocular.mrmc.fit import MrmcFit
from rocular.mrmc.fom_estimates import FomEstimates
from rocular.mrmc.modalities import Comparison, Difference
from rocular.mrmc.model import MrmcModel
from rocular.stats.estimates import Estimate, FTest, holm

INTERVAL = ("lower", "upper")


@dataclass(frozen=True)
class Standalone:
    """A system's estimate minus the mean of the `readers` in the `reference` modality."""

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


def scores(fit: MrmcFit) -> pl.DataFrame:
    """Each reading's estimate, with its error over cases."""
    every, level = fit.estimates.every, fit.model.confidence_level
    errors = np.sqrt(np.maximum(np.diag(every.covariance), 0))
    errors[errors <= 1e-11 * np.abs(every.values)] = 0
    rows = (
        {"modality": reading.modality, "reader": reading.reader}
        | {"value": every.values[row], "se": errors[row]}
        | dict(zip(INTERVAL, fit.single(row).interval(level), strict=True))
        for row, reading in enumerate(fit.readings)
    )
    table = make_table(rows, labels=("modality", "reader"), numbers=("value", "se", *INTERVAL))
    return table.hstack([pl.Series("cases", [len(r.cases) for r in fit.readings])])


def modalities(fit: MrmcFit, members: Mapping[str, Indices]) -> pl.DataFrame:
    """Each modality's mean over readers."""
    model, level = fit.model, fit.model.confidence_level
    rows = (
        {"modality": modality}
        | estimate_row(model.estimate(mean_of(fit.estimates.usable, own)), level, model.bounds)
        | dict(zip(INTERVAL, fit.mean(own).interval(level), strict=True))
        for modality, own in members.items()
    )
    table = make_table(rows, labels=("modality",), numbers=("value", "se", "df", *INTERVAL))
    return table.hstack([pl.Series("readers", [len(own) for own in members.values()])])


def differences(model: MrmcModel, pairs: Sequence[Difference]) -> pl.DataFrame:
    """Each modality minus its reference, with Holm's p if there are several differences."""
    estimates = [model.estimate(pair.contrast) for pair in pairs]
    adjusted = holm(np.array([estimate.p_two_sided() for estimate in estimates]))
    rows = (
        {"modality": pair.modality, "reference": pair.reference, "p_holm": p_holm}
        | estimate_row(estimate, model.confidence_level, model.difference_bounds)
        for pair, estimate, p_holm in zip(pairs, estimates, adjusted, strict=True)
    )
    p_values = ("p", "p_holm") if len(estimates) > 1 else ("p",)
    numbers = ("value", "se", "df", *INTERVAL, *p_values)
    return make_table(rows, labels=("modality", "reference"), numbers=numbers)


def standalone(model: MrmcModel, fit: MrmcFit) -> Standalone | None:
    """The standalone system minus the readers, if there is one."""
    if (pair := fit.standalone) is None:
        return None
    usable, estimate = fit.estimates.usable, model.estimate(pair.contrast)
    return Standalone(
        pair.modality,
        pair.reference,
        tuple(usable.readers[at] for at in pair.minus.tolist()),
        float(usable.values[pair.plus[0]]),
        float(usable.values[pair.minus].mean()),
        **estimate_row(estimate, model.confidence_level, model.difference_bounds),
    )


def reader_differences(model: MrmcModel, fit: MrmcFit) -> pl.DataFrame:
    """Each reader's own differences, with their errors over cases."""
    usable = fit.estimates.usable
    rows = (
        {"modality": pair.modality, "reference": pair.reference, "reader": usable.readers[minus[0]]}
        | estimate_row(
            mean_of(usable, plus, minus).estimate("readers", classic=model.classic),
            model.confidence_level,
            model.difference_bounds,
        )
        for pair in (*fit.comparison.differences, fit.standalone)
        if pair and pair.paired
        for plus, minus in zip(pair.plus[:, None], pair.minus[:, None], strict=True)
    )
    labels = ("modality", "reference", "reader")
    return make_table(rows, labels=labels, numbers=("value", "se", *INTERVAL, "p"))


def overall_test(model: MrmcModel, comparison: Comparison) -> FTest | None:
    """The test of all modalities at once, where there is one."""
    if comparison.omnibus is None:
        return None
    return comparison.omnibus.test(model.fixed, classic=model.classic)


def variance_components(usable: FomEstimates, covariances: Covariances) -> pl.DataFrame:
    """The Obuchowski–Rockette components that the design can estimate."""
    figures = components.estimate_matrix(usable)
    values = {} if figures is None else components.reader_variances(figures, covariances)
    rows = (
        {"component": name, "value": value}
        for name, value in (values | asdict(covariances)).items()
        if not math.isnan(value)
    )
    return make_table(rows, labels=("component",), numbers=("value",))


def dbm(model: MrmcModel, fit: MrmcFit, covariances: Covariances) -> pl.DataFrame:
    """The Dorfman–Berbaum–Metz analysis of variance of the pseudovalues."""
    figures = components.estimate_matrix(fit.panel)
    if figures is None:
        raise RocularError("The DBM table needs at least two modalities and two readers.")
    reading = fit.estimates.readings[0]
    _, groups = groups_of(model.study.truth, reading)
    cases = int(model.chosen.fom(reading).rests_on(groups).sum())
    anova = components.dbm_anova(figures, covariances, cases)
    rows = (
        {"source": source, "df": df, "sum_of_squares": df * square, "mean_square": square}
        for source, (df, square) in anova.items()
    )
    table = make_table(rows, labels=("source",), numbers=("df", "sum_of_squares", "mean_square"))
    return table.cast({"df": pl.Int64})
