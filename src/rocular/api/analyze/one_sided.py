"""Tests with a direction: non-inferiority within a margin, and performance beyond a goal."""

import math
from typing import Any

import numpy as np
import polars as pl

from rocular.api.analyze.evidence import Evidence
from rocular.api.analyze.question import Question
from rocular.api.result import make_table
from rocular.errors import RocularError
from rocular.inference.covariance import sample_size
from rocular.inference.estimate import Estimate, Share, holm


def noninferiority(question: Question, evidence: Evidence, margin: float) -> pl.DataFrame:
    """Test whether each loss is smaller than the margin: t = (d + m)/se."""
    if not evidence.main_differences:
        raise RocularError(f"--margin needs two modalities that have a {question.chosen.label}.")
    rows = []
    for pair in evidence.main_differences:
        estimate = pair.contrast.estimate(question.fixed)
        interval = estimate.interval(question.confidence_level, question.difference_bounds)
        rows.append(
            {"modality": pair.modality, "reference": pair.reference, "margin": margin}
            | _one_sided(question, estimate, interval, question.null)
        )
    return _with_verdicts(question, rows, ("modality", "reference"), "margin")


def goals(question: Question, evidence: Evidence, goal: float) -> pl.DataFrame:
    """Test whether each modality's mean, or a standalone system, is better than the goal."""
    usable, readings = evidence.scored.usable, evidence.scored.readings
    rows = []
    for name, mean in (evidence.system or evidence.comparison.means).items():
        members = evidence.standalone.plus[:1] if evidence.standalone else usable.rows(name)
        estimate = mean.estimate(question.fixed)
        if math.isfinite(question.bounds[1] - question.bounds[0]):
            size = min(
                sample_size(
                    question.study.truth, readings[at], question.chosen.figure(readings[at])
                )
                for at in members.tolist()
            )
            share = Share(estimate, size, question.bounds)
            estimate, interval = share.if_true(goal), share.interval(question.confidence_level)
        else:
            interval = estimate.interval(question.confidence_level, question.bounds)
        rows.append(
            {"modality": name, "goal": goal} | _one_sided(question, estimate, interval, goal)
        )
    return _with_verdicts(question, rows, ("modality",), "goal")


def _one_sided(
    question: Question, estimate: Estimate, interval: tuple[float, float], null: float
) -> dict[str, float]:
    sign = question.better
    return {
        "value": estimate.value,
        "bound": interval[0 if sign > 0 else 1],
        "p": Estimate(sign * estimate.value, estimate.se, estimate.df).p_above(sign * null),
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
