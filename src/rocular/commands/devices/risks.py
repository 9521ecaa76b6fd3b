"""The tables of `rocular.devices` that come from its hit-rate curves."""

from typing import Any

import numpy as np
import polars as pl

from rocular.commands.result import make_table
from rocular.data.arrays import Floats, ratio
from rocular.data.panel import DevicePanel
from rocular.rasch_roc.assessment import Assessment
from rocular.rasch_roc.hit_rates import Bracket, HitCurve, PopulationRisks, population_risks

POINTS = {"c5": 0.05, "c50": 0.5, "c95": 0.95}

_LABELS = ("device", "link")
_HIT_NUMBERS = (
    *(name + suffix for name in POINTS for suffix in ("", "_lower", "_upper")),
    "c50_minus_limit",
    "intercept",
    "slope",
    "deviance",
    "df",
    "p_fit",
    "last_negative",
    "first_positive",
    "blank_rate",
)
_RISKS = tuple(
    name + suffix
    for name in ("false_positive", "false_negative")
    for suffix in ("", "_lower", "_upper")
)


def blank_rate(panel: DevicePanel, device: int) -> float:
    """The share of positive results at concentration 0; NaN if the device had none there."""
    if panel.levels[0] > 0:
        return np.nan
    return float(ratio(panel.positive[device, 0], panel.trials[device, 0]))


def _tested_levels(panel: DevicePanel, device: int) -> Floats:
    return panel.levels.compress(panel.tested[device] & (panel.levels > 0))


def hit_rates_table(assessment: Assessment) -> pl.DataFrame:
    """C5, C50 and C95 of every curve, or the levels that bracket them where there is no curve."""
    panel, rows, flags = assessment.panel, [], []
    for (device, link), curve in assessment.hit_curves.items():
        row: dict[str, Any] = dict.fromkeys(_HIT_NUMBERS, np.nan)
        row |= {"device": panel.devices[device], "link": link}
        row["blank_rate"] = blank_rate(panel, device)
        if isinstance(curve, Bracket):
            row |= {"last_negative": curve.lower, "first_positive": curve.upper}
            flags.append(["falling" if curve.lower > curve.upper else "separated"])
        else:
            row |= _curve_columns(curve)
            row["c50_minus_limit"] = row["c50"] - (assessment.limit or np.nan)
            flags.append(_flags(curve, row, _tested_levels(panel, device)))
        rows.append(row)
    table = make_table(rows, labels=_LABELS, numbers=_HIT_NUMBERS)
    return table.with_columns(flags=pl.Series(flags, dtype=pl.List(pl.String)))


def _curve_columns(curve: HitCurve) -> dict[str, float]:
    logs = curve.log_concentrations(np.array(list(POINTS.values())))
    with np.errstate(over="ignore"):
        values = np.exp(logs)
    intercept, slope = curve.line.value
    return dict(zip(_HIT_NUMBERS, values.T.ravel(), strict=False)) | {
        "intercept": intercept - slope * curve.centre,
        "slope": slope,
        "deviance": curve.deviance,
        "df": curve.df,
        "p_fit": curve.p_fit,
    }


def _flags(curve: HitCurve, row: dict[str, Any], levels: Floats) -> list[str]:
    lowest, highest = (end[1] for end in curve.line.each(slice(None)).interval)
    flags = [f"{name} extrapolated" for name in POINTS if not levels[0] <= row[name] <= levels[-1]]
    if lowest <= 0:
        flags.append("falling" if highest < 0 else "slope uncertain")
    return flags + ["poor fit"] * bool(curve.p_fit < 0.01)


def risks_table(assessment: Assessment) -> pl.DataFrame:
    """The chance of a positive result just below the limit, and of a negative one at it."""
    rows, limit = [], assessment.limit
    for (device, link), curve in assessment.hit_curves.items():
        if limit and isinstance(curve, HitCurve):
            z = curve.predictor(np.array([limit]))
            value, lower, upper = np.concatenate([z.value, *z.interval])
            risks = curve.link.probability(np.array([value, lower, upper, -value, -upper, -lower]))
            labels = {"device": assessment.panel.devices[device], "link": link}
            rows.append(labels | dict(zip(_RISKS, risks, strict=True)))
    return make_table(rows, labels=_LABELS, numbers=_RISKS)


def population_table(
    assessment: Assessment, concentrations: Floats, weights: Floats
) -> pl.DataFrame:
    """The risks for a sample drawn from a population. A blank has the device's rate on blanks."""
    panel, rows = assessment.panel, []
    for (device, link), curve in assessment.hit_curves.items():
        if assessment.limit and len(weights) and isinstance(curve, HitCurve):
            probability = np.full(len(weights), np.nan_to_num(blank_rate(panel, device)))
            probability[concentrations > 0] = curve.probability(concentrations[concentrations > 0])
            risks = population_risks(probability, concentrations, weights, assessment.limit)
            rows.append({"device": panel.devices[device], "link": link} | risks._asdict())
    return make_table(rows, labels=_LABELS, numbers=PopulationRisks._fields)


def with_parties(risks: pl.DataFrame, conforming: str | None) -> pl.DataFrame:
    """Name the risks: the consumer's is that of accepting what does not conform."""
    if conforming is None:
        return risks
    missed, alarmed = pl.col("false_negative"), pl.col("false_positive")
    consumer, producer = (missed, alarmed) if conforming == "below" else (alarmed, missed)
    return risks.with_columns(consumer_risk=consumer, producer_risk=producer)
