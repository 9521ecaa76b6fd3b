"""Tests with a direction: non-inferiority within a margin, and performance beyond a goal."""

import math
from dataclasses import replace

from rocular.data.arrays import Row
from rocular.errors import RocularError
from rocular.mrmc.fit import MrmcFit
from rocular.mrmc.model import MrmcModel
from rocular.mrmc.summaries import with_holm
from rocular.options.choices import IntervalKind
from rocular.stats.estimates import ScaledEstimate, SymmetricEstimate


def noninferiority(fit: MrmcFit) -> list[Row]:
    """Test whether each loss is smaller than the margin: t = (d + m)/se."""
    model, margin = fit.model, fit.model.spec.margin
    if not fit.main_differences:
        raise RocularError(f"`margin=` needs two modalities that have a {model.chosen.label}.")
    rows = []
    for pair in fit.main_differences:
        estimate = SymmetricEstimate(model.estimate(pair.contrast), model.difference_bounds)
        rows.append(
            {"modality": pair.modality, "reference": pair.reference, "margin": margin}
            | _one_sided(model, estimate, model.null)
        )
    return _with_verdicts(model, rows)


def goals(fit: MrmcFit, goal: float) -> list[Row]:
    """Test whether each modality's mean, or a standalone system, is better than the goal."""
    model = fit.model
    null = math.log(goal) if model.chosen.metric.logarithmic else goal
    rows = [
        {"modality": name, "goal": goal}
        | _one_sided(model, fit.mean(members, goal_scale(model)), null)
        for name, members in (fit.system or fit.comparison.rows).items()
    ]
    return _with_verdicts(model, rows)


def goal_scale(model: MrmcModel) -> IntervalKind:
    """The scale of the test against a goal. A symmetric test near a bound rejects too often."""
    if model.chosen.metric.interval == "logit" and not model.spec.classic:
        return "logit"
    return "wilson" if math.isfinite(model.difference_bounds[1]) else "symmetric"


def _one_sided(model: MrmcModel, scaled: ScaledEstimate, null: float) -> Row:
    excess = scaled.excess_over(null)
    lower, upper = scaled.interval(model.spec.confidence_level)
    return {
        "value": scaled.estimate.value,
        "lower": lower,
        "upper": upper,
        "bound": lower if model.better > 0 else upper,
        "p": replace(excess, value=model.better * excess.value).p_above(0),
    }


def _with_verdicts(model: MrmcModel, rows: list[Row]) -> list[Row]:
    """Add whether each claim is shown; among several claims, after Holm's adjustment."""
    alpha = (1 - model.spec.confidence_level) / 2
    return [
        row | {"shown": bool(row["p_holm" if len(rows) > 1 else "p"] < alpha)}
        for row in with_holm(rows)
    ]
