"""The verdict of an analysis, in plain words."""

import math
from dataclasses import asdict
from typing import Any

import polars as pl

from rocular.api.analyze.evidence import Evidence
from rocular.api.analyze.question import Question
from rocular.api.analyze.subgroups import Subgroups
from rocular.api.analyze.tables import Standalone
from rocular.inference.estimate import FTest
from rocular.report.cells import number
from rocular.words import count_of, listing, named, p_value, percent

Row = dict[str, Any]


def on_modalities(
    question: Question,
    modalities: pl.DataFrame,
    differences: pl.DataFrame,
    test: FTest | None,
) -> str:
    """Say whether the modalities differ, or give the figure of the only one."""
    means = {row["modality"]: row for row in modalities.iter_rows(named=True)}
    if len(means) == 1:
        (only,) = means.values()
        subject = "The readers' mean" if only["readers"] > 1 else "The"
        figure = f"{number(only['value'])} ({_uncertainty(question, only)})"
        return f"{subject} {question.chosen.label} is {figure}."
    if differences.height > 1:
        return _several_modalities(question, list(means.values()), differences, test)
    difference = differences.row(0, named=True)
    one, other = difference["modality"], difference["reference"]
    if _is_significant(question, difference) and question.better * difference["value"] < 0:
        one, other, difference = other, one, _turned_round(difference)
    values = means[one]["value"], means[other]["value"]
    return _two_sided(
        question, named("modality", one), named("modality", other), values, difference
    )


def on_standalone(question: Question, standalone: Standalone) -> str:
    """Say whether the system differs from the readers."""
    row = {key: None if value != value else value for key, value in asdict(standalone).items()}
    values = standalone.system_value, standalone.readers_value
    return _two_sided(question, *_sides(question, standalone), values, row)


def on_margin(question: Question, tests: pl.DataFrame, standalone: Standalone | None) -> str:
    """Say what is shown to be non-inferior."""
    first = tests.row(0, named=True)
    one, other = named("modality", first["modality"]), named("modality", first["reference"])
    if standalone:
        one, other = _sides(question, standalone)
    within = f"to {other} within a margin of {first['margin']:g} in {question.chosen.label}"
    if tests.height > 1:
        return f"Non-inferiority {within} is {_shown_for(tests)}."
    detail = f"the difference is {number(first['value'])}{_bound(question, first, question.null)}"
    if first["shown"]:
        return f"This study shows that {one} is non-inferior {within}: {detail}."
    return f"This study does not show that {one} is non-inferior {within}: {detail}."


def on_goal(question: Question, tests: pl.DataFrame) -> str:
    """Say what is shown to be better than the goal."""
    first = tests.row(0, named=True)
    beyond = f"{'above' if question.better > 0 else 'below'} the goal of {first['goal']:g}"
    if tests.height > 1:
        return f"That the {question.chosen.label} is {beyond} is {_shown_for(tests)}."
    owner = ""
    if question.standalone or len(question.study.modalities) > 1:
        owner = f" for {named('system' if question.standalone else 'modality', first['modality'])}"
    return (
        f"This study {'shows' if first['shown'] else 'does not show'} that the "
        f"{question.chosen.label}{owner} is {beyond}: it is {number(first['value'])}"
        f"{_bound(question, first, first['goal'])}."
    )


def on_subgroups(question: Question, subgroups: Subgroups) -> str:
    """Say whether the effect depends on the subgroup."""
    tests, column = subgroups.interactions, subgroups.column
    subject = question.chosen.label
    if subgroups.differences.height:
        sides = "system and the readers" if question.standalone else "modalities"
        subject = f"difference between the {sides}"
    if tests["p"].is_null().all():
        return f"There is no test of whether the {subject} depends on {column}."
    varying = int((tests["p"] < 1 - question.confidence_level).sum())
    if tests.height > 1:
        return (
            f"The interaction with {column} is significant for {varying or 'none'} of the "
            f"{tests.height} differences, before any adjustment."
        )
    opening = "The" if varying else "It is not shown that the"
    return f"{opening} {subject} depends on {column} (interaction {p_value(tests['p'][0])})."


def state_scope(question: Question, evidence: Evidence) -> str:
    """Say to which readers and cases the conclusion applies."""
    if question.fixed == "cases":
        return "Cases are fixed: the result applies to new readers, on these cases only."
    if question.fixed == "readers":
        return "Readers are fixed: the result applies to new cases, with these readers only."
    alone = evidence.of_one_reader
    if all(alone):
        return "One reader means a fixed reader: the result applies to new cases only."
    random = "Readers and cases are random: the result applies to new readers and new cases."
    return (
        f"{random} A difference that rests on one reader takes that reader as fixed."
        if any(alone)
        else random
    )


def _sides(question: Question, standalone: Standalone) -> tuple[str, str]:
    readers = standalone.readers
    panel = f"the {len(readers)} readers" if readers[1:] else named("reader", readers[0])
    if len(question.study.modalities) > 1:
        panel += f" ({named('modality', standalone.reference)})"
    return named("system", standalone.system), panel


def _is_significant(question: Question, row: Row) -> bool:
    return bool(row["p"] is not None and row["p"] < 1 - question.confidence_level)


def _two_sided(
    question: Question, one: str, other: str, values: tuple[float, float], difference: Row
) -> str:
    label, metric = question.chosen.label, question.chosen.metric
    numbers = (
        f"{number(values[0])} against {number(values[1])}, a difference of "
        f"{number(difference['value'])} ({_uncertainty(question, difference)})"
    )
    # A label such as "sensitivity at a specificity of 0.9" must not run into the figure.
    figures = f"the {label} was {numbers}" if label[-1].isdigit() else f"{label} {numbers}"
    if difference["p"] is None:
        return f"This study cannot tell whether {one} and {other} differ: {figures}."
    if not _is_significant(question, difference):
        return f"This study does not show a difference between {one} and {other}: {figures}."
    # A rate at one threshold is not performance: a laxer reader has a higher sensitivity.
    if metric.lower_is_better is None or "threshold" in metric.optional:
        side = "higher" if difference["value"] > 0 else "lower"
        return f"The {label} was {side} with {one} than with {other}: {numbers}."
    side = "better" if question.better * difference["value"] > 0 else "worse"
    return f"Performance was {side} with {one} than with {other}: {figures}."


def _uncertainty(question: Question, row: Row) -> str:
    """Give a row's interval and any p-value, or the reason why it has neither."""
    if row["lower"] is None:
        cause = "the estimated variance is zero" if row["se"] == 0 else "there are too few data"
        return f"no interval or test, as {cause}"
    interval = (
        f"{percent(question.confidence_level)} confidence interval "
        f"{number(row['lower'])} to {number(row['upper'])}"
    )
    return f"{interval}, {p_value(row['p'])}" if "p" in row else interval


def _bound(question: Question, row: Row, limit: float) -> str:
    if row["bound"] is None:
        return ", and its variance cannot be estimated"
    side, beyond = ("lower", "above") if question.better > 0 else ("upper", "below")
    # Rounding must not make a bound look equal to the limit that it just passes or misses.
    decimals = next((d for d in range(3, 8) if abs(row["bound"] - limit) > 10**-d), 8)
    return (
        f", and its {side} {percent((1 + question.confidence_level) / 2)} confidence bound of "
        f"{number(row['bound'], decimals)} is {'' if row['shown'] else 'not '}{beyond} {limit:g} "
        f"(one-sided {p_value(row['p'])})"
    )


def _shown_for(tests: pl.DataFrame) -> str:
    shown, others = (
        listing(named("modality", name) for name in tests.filter(shown=verdict)["modality"])
        for verdict in (True, False)
    )
    parts = [f"shown for {shown}"] * bool(shown) + [f"not shown for {others}"] * bool(others)
    return f"{', and '.join(parts)}, after Holm's adjustment"


def _turned_round(row: Row) -> Row:
    return row | {"value": -row["value"], "lower": -row["upper"], "upper": -row["lower"]}


def _several_modalities(
    question: Question, means: list[Row], differences: pl.DataFrame, test: FTest | None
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
