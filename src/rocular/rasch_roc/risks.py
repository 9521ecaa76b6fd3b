"""What the hit-rate curves report, as rows or columns of named numbers."""

import numpy as np

from rocular.data.arrays import Floats, Row, ratio
from rocular.data.panel import DevicePanel
from rocular.rasch_roc.assessment import Assessment
from rocular.rasch_roc.hit_rates import Bracket, HitCurve, population_risks

POINTS = {"c5": 0.05, "c50": 0.5, "c95": 0.95}


def blank_rate(panel: DevicePanel, device: int) -> float:
    """The share of positive results at concentration 0; NaN if the device had none there."""
    if panel.levels[0] > 0:
        return np.nan
    return float(ratio(panel.positive[device, 0], panel.trials[device, 0]))


def _tested_levels(panel: DevicePanel, device: int) -> Floats:
    return panel.levels.compress(panel.tested[device] & (panel.levels > 0))


def hit_rates_rows(assessment: Assessment) -> list[Row]:
    """C5, C50 and C95 of every curve, or the levels that bracket them where there is no curve."""
    panel, rows = assessment.panel, []
    for (device, link), curve in assessment.hit_curves.items():
        row: Row = {"device": panel.devices[device], "link": link}
        row["blank_rate"] = blank_rate(panel, device)
        if isinstance(curve, Bracket):
            row |= {"last_negative": curve.lower, "first_positive": curve.upper}
            row["flags"] = ["falling" if curve.lower > curve.upper else "separated"]
        else:
            row |= _curve_columns(curve)
            row["c50_minus_limit"] = row["c50"] - (assessment.limit or np.nan)
            row["flags"] = _flags(curve, row, _tested_levels(panel, device))
        rows.append(row)
    return rows


def _curve_columns(curve: HitCurve) -> dict[str, float]:
    logs = curve.log_concentrations(np.array(list(POINTS.values())))
    with np.errstate(over="ignore"):
        values = np.exp(logs)
    intercept, slope = curve.line.value
    return dict(zip(with_ends(*POINTS), values.T.ravel(), strict=True)) | {
        "intercept": intercept - slope * curve.centre,
        "slope": slope,
        "deviance": curve.deviance,
        "df": curve.df,
        "p_fit": curve.p_fit,
    }


def _flags(curve: HitCurve, row: Row, levels: Floats) -> list[str]:
    lowest, highest = (end[1] for end in curve.line.each(slice(None)).interval)
    flags = [f"{name} extrapolated" for name in POINTS if not levels[0] <= row[name] <= levels[-1]]
    if lowest <= 0:
        flags.append("falling" if highest < 0 else "slope uncertain")
    return [*flags, "poor fit"] if curve.p_fit < 0.01 else flags


def with_ends(*names: str) -> list[str]:
    """These columns, each followed by those for the ends of its interval."""
    return [name + suffix for name in names for suffix in ("", "_lower", "_upper")]


def risks_rows(assessment: Assessment) -> list[Row]:
    """The chance of a positive result just below the limit, and of a negative one at it."""
    rows, limit = [], assessment.limit
    for (device, link), curve in assessment.hit_curves.items():
        if limit and isinstance(curve, HitCurve):
            z = curve.predictor(np.array([limit]))
            value, lower, upper = np.concatenate([z.value, *z.interval])
            risks = curve.link.probability(np.array([value, lower, upper, -value, -upper, -lower]))
            labels = {"device": assessment.panel.devices[device], "link": link}
            rows.append(
                labels
                | dict(zip(with_ends("false_positive", "false_negative"), risks, strict=True))
            )
    return rows


def population_risk_rows(
    assessment: Assessment, concentrations: Floats, weights: Floats
) -> list[Row]:
    """The risks for a sample drawn from a population. A blank has the device's rate on blanks."""
    panel, rows = assessment.panel, []
    for (device, link), curve in assessment.hit_curves.items():
        if assessment.limit and len(weights) and isinstance(curve, HitCurve):
            probability = np.full(len(weights), np.nan_to_num(blank_rate(panel, device)))
            probability[concentrations > 0] = curve.probability(concentrations[concentrations > 0])
            risks = population_risks(probability, concentrations, weights, assessment.limit)
            rows.append({"device": panel.devices[device], "link": link} | risks._asdict())
    return rows
