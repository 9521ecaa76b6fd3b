"""Tests with a direction: non-inferiority within a margin, and performance beyond a goal."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rocular.commands.result import make_table
from rocular.errors import RocularError
from rocular.mrmc.fit import MrmcFit
from rocular.mrmc.model import MrmcModel
from rocular.options.choices import IntervalKind
from rocular.stats.estimates import ScaledEstimate, SymmetricEstimate, holm


def noninferiority(model: MrmcModel, fit: MrmcFit, margin: float) -> pl.DataFrame:
    """Test whether each loss is smaller than the margin: t = (d + m)/se."""
    if not fit.main_differences:
        raise RocularError(f"--margin needs two modalities that have a {model.chosen.label}.")
    rows = []
    for pair in fit.main_differences:
        estimate = SymmetricEstimate(model.estimate(pair.contrast), model.difference_bounds)
        rows.append(
            {"modality": pair.modality, "reference": pair.reference, "margin": margin}
            | _one_sided(model, estimate, model.null)
        )
    return _with_verdicts(model, rows, ("modality", "reference"), "margin")


def goals(model: MrmcModel, fit: MrmcFit, goal: float) -> pl.DataFrame:
    """Test whether each modality's mean, or a standalone system, is better than the goal."""
    rows = [
        {"modality": name, "goal": goal}
        | _one_sided(model, fit.mean(members, goal_scale(model)), goal)
        for name, members in (fit.system or fit.comparison.rows).items()
    ]
    return _with_verdicts(model, rows, ("modality",), "goal")


def goal_scale(model: MrmcModel) -> IntervalKind:
    """The scale of the test against a goal. A symmetric test near a bound rejects too often."""
    if model.chosen.metric.interval == "logit" and not model.classic:
        return "logit"
    return "wilson" if math.isfinite(model.difference_bounds[1]) else "symmetric"


def _one_sided(model: MrmcModel, scaled: ScaledEstimate, null: float) -> dict[str, float]:
    excess = scaled.excess_over(null)
    return {
        "value": scaled.estimate.value,
        "bound": scaled.interval(model.confidence_level)[0 if model.better > 0 else 1],
        "p": replace(excess, value=model.better * excess.value).p_above(0),
    }


def _with_verdicts(
    model: MrmcModel, rows: list[dict[str, Any]], labels: tuple[str, ...], limit: str
) -> pl.DataFrame:
    """Add whether each claim is shown; among several claims, after Holm's adjustment."""
    table = make_table(rows, labels=labels, numbers=("value", limit, "bound", "p"))
    adjusted = holm(np.array([row["p"] for row in rows]))
    if len(rows) > 1:
        table = table.with_columns(pl.Series("p_holm", adjusted, nan_to_null=True))
    return table.with_columns(pl.Series("shown", adjusted < (1 - model.confidence_level) / 2))
