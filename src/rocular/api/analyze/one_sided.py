"""Tests with a direction: non-inferiority within a margin, and performance beyond a goal."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rocular.api.analyze.evidence import Evidence
from rocular.api.analyze.question import Question
from rocular.api.result import make_table
from rocular.errors import RocularError
from rocular.inference.estimate import ScaledEstimate, SymmetricEstimate, holm
from rocular.names import IntervalKind


def noninferiority(question: Question, evidence: Evidence, margin: float) -> pl.DataFrame:
    """Test whether each loss is smaller than the margin: t = (d + m)/se."""
    if not evidence.main_differences:
        raise RocularError(f"--margin needs two modalities that have a {question.chosen.label}.")
    rows = []
    for pair in evidence.main_differences:
        estimate = SymmetricEstimate(question.estimate(pair.contrast), question.difference_bounds)
        rows.append(
            {"modality": pair.modality, "reference": pair.reference, "margin": margin}
            | _one_sided(question, estimate, question.null)
        )
    return _with_verdicts(question, rows, ("modality", "reference"), "margin")


def goals(question: Question, evidence: Evidence, goal: float) -> pl.DataFrame:
    """Test whether each modality's mean, or a standalone system, is better than the goal."""
    rows = [
        {"modality": name, "goal": goal}
        | _one_sided(question, evidence.mean(members, goal_scale(question)), goal)
        for name, members in (evidence.system or evidence.comparison.rows).items()
    ]
    return _with_verdicts(question, rows, ("modality",), "goal")


def goal_scale(question: Question) -> IntervalKind:
    """The scale of the test against a goal. A symmetric test near a bound rejects too often."""
    if question.chosen.metric.interval == "logit" and not question.classic:
        return "logit"
    return "wilson" if math.isfinite(question.difference_bounds[1]) else "symmetric"


def _one_sided(question: Question, scaled: ScaledEstimate, null: float) -> dict[str, float]:
    excess = scaled.excess_over(null)
    return {
        "value": scaled.estimate.value,
        "bound": scaled.interval(question.confidence_level)[0 if question.better > 0 else 1],
        "p": replace(excess, value=question.better * excess.value).p_above(0),
    }


def _with_verdicts(
    question: Question, rows: list[dict[str, Any]], labels: tuple[str, ...], limit: str
) -> pl.DataFrame:
    """Add whether each claim is shown; among several claims, after Holm's adjustment."""
    table = make_table(rows, labels=labels, numbers=("value", limit, "bound", "p"))
    adjusted = holm(np.array([row["p"] for row in rows]))
    if len(rows) > 1:
        table = table.with_columns(pl.Series("p_holm", adjusted, nan_to_null=True))
    return table.with_columns(pl.Series("shown", adjusted < (1 - question.confidence_level) / 2))
