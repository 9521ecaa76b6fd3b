"""The verdict of an analysis, in plain words."""

import math
from typing import Any

import polars as pl

from rocular.api.analysis_tables import OverallTest
from rocular.api.question import Question
from rocular.inference.modalities import Comparison
from rocular.report.cells import number
from rocular.words import count_of, named, p_value, percent

Row = dict[str, Any]


def state_finding(
    question: Question,
    modalities: pl.DataFrame,
    differences: pl.DataFrame,
    test: OverallTest | None,
) -> str:
    """Answer the question in one sentence."""
    means = {row["modality"]: row for row in modalities.iter_rows(named=True)}
    if len(means) == 1:
        (only,) = means.values()
        subject = "The readers' mean" if only["readers"] > 1 else "The"
        figure = f"{number(only['value'])} ({uncertainty(question, only)})"
        return f"{subject} {question.chosen.label} is {figure}."
    if len(means) == 2:
        return _two_modalities(question, means, differences.row(0, named=True))
    return _several_modalities(question, list(means.values()), differences, test)


def state_scope(question: Question, comparison: Comparison) -> str:
    """Say to which readers and cases the conclusion applies."""
    if question.fixed == "cases":
        return "Cases are fixed: the result applies to new readers, on these cases only."
    if question.fixed == "readers":
        return "Readers are fixed: the result applies to new cases, with these readers only."
    contrasts = [pair.contrast for pair in comparison.differences] or comparison.means.values()
    alone = [contrast.scatter_df == 0 for contrast in contrasts]
    if all(alone):
        return "One reader means a fixed reader: the result applies to new cases only."
    random = "Readers and cases are random: the result applies to new readers and new cases."
    return (
        f"{random} A difference that rests on one reader takes that reader as fixed."
        if any(alone)
        else random
    )


def uncertainty(question: Question, row: Row) -> str:
    """Give a row's interval and any p-value, or the reason why it has neither."""
    if row["lower"] is None:
        cause = "the estimated variance is zero" if row["se"] == 0 else "there are too few data"
        return f"no interval or test, as {cause}"
    interval = (
        f"{percent(question.confidence_level)} confidence interval "
        f"{number(row['lower'])} to {number(row['upper'])}"
    )
    return f"{interval}, {p_value(row['p'])}" if "p" in row else interval


def _two_modalities(question: Question, means: dict[str, Row], difference: Row) -> str:
    one, other = difference["modality"], difference["reference"]
    significant = difference["p"] is not None and difference["p"] < 1 - question.confidence_level
    if significant and (difference["value"] < 0) != question.chosen.metric.lower_is_better:
        one, other, difference = other, one, _turned_round(difference)
    figures = (
        f"{question.chosen.label} {number(means[one]['value'])} against "
        f"{number(means[other]['value'])}, a difference of {number(difference['value'])} "
        f"({uncertainty(question, difference)})"
    )
    one, other = named("modality", one), named("modality", other)
    if significant:
        return f"Performance was better with {one} than with {other}: {figures}."
    if difference["p"] is None:
        return f"This study cannot tell whether {one} and {other} differ: {figures}."
    return f"This study does not show a difference between {one} and {other}: {figures}."


def _turned_round(row: Row) -> Row:
    return row | {"value": -row["value"], "lower": -row["upper"], "upper": -row["lower"]}


def _several_modalities(
    question: Question, means: list[Row], differences: pl.DataFrame, test: OverallTest | None
) -> str:
    alpha, label = 1 - question.confidence_level, question.chosen.label
    lowest, *_, highest = (
        f"{number(row['value'])} ({named('modality', row['modality'])})"
        for row in sorted(means, key=lambda row: row["value"])
    )
    shown = int((differences["p_holm"] < alpha).sum())
    detail = (
        f"it runs from {lowest} to {highest}, and {shown or 'none'} of the "
        f"{count_of(differences.height, 'difference')} {'are' if shown > 1 else 'is'} significant "
        "after Holm's adjustment"
    )
    if test is None or math.isnan(test.p):
        return f"There is no overall test of the {label} of the {len(means)} modalities: {detail}."
    if test.p < alpha:
        return f"The {len(means)} modalities differ in {label} ({p_value(test.p)}): {detail}."
    return (
        f"This study does not show that the {len(means)} modalities differ in {label} "
        f"({p_value(test.p)}): {detail}."
    )
