"""An analysis in plain words: its verdict, its scope, and what could mislead."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from rocular.commands.analyze.result import Standalone
from rocular.data.arrays import Row
from rocular.data.design import cases_read
from rocular.data.subsets import Partition
from rocular.mrmc.fit import MrmcFit
from rocular.mrmc.fom_estimates import FomEstimates
from rocular.mrmc.modalities import Comparison, Difference
from rocular.mrmc.model import MrmcModel
from rocular.mrmc.readings import ReadingEstimates
from rocular.mrmc.subgroups import Subgroups
from rocular.report.cells import number
from rocular.words import count_of, listing, named, p_value, percent


def state_finding(
    fit: MrmcFit, tables: Mapping[str, Any], classic: Mapping[str, Any], subgroups: Subgroups | None
) -> str:
    """Answer each question that was asked. `classic` holds the classic analysis's tests."""
    model, standalone = fit.model, tables.get("standalone")
    alpha, sentences = 1 - model.spec.confidence_level, []

    def answer(sentence: str, table: str, size: float) -> None:
        sentences.extend([sentence, *on_classic(tables[table], classic[table], size)])

    if "noninferiority" in tables:
        answer(on_margin(model, tables["noninferiority"], standalone), "noninferiority", alpha / 2)
    if "goals" in tables:
        answer(on_goal(model, tables["goals"]), "goals", alpha / 2)
    if not sentences and standalone:
        answer(on_standalone(model, standalone), "main", alpha)
    if not sentences:
        answer(on_modalities(model, tables["modalities"], tables["main"]), "main", alpha)
    if subgroups:
        answer(
            on_subgroups(fit, tables["interactions"], subgroups.split.column), "interactions", alpha
        )
    return " ".join([*sentences, *on_two_readers(model, fit)])


def on_modalities(model: MrmcModel, modalities: pl.DataFrame, differences: pl.DataFrame) -> str:
    """Say whether the modalities differ, or give the estimate of the only one."""
    means = {row["modality"]: row for row in modalities.iter_rows(named=True)}
    if len(means) == 1:
        (only,) = means.values()
        subject = "The readers' mean" if only["readers"] > 1 else "The"
        estimate = f"{number(only['value'])} ({_uncertainty(model, only)})"
        return f"{subject} {model.chosen.label} is {estimate}."
    if differences.height > 1:
        return _several_modalities(model, list(means.values()), differences)
    difference = differences.row(0, named=True)
    one, other = difference["modality"], difference["reference"]
    values = means[one]["value"], means[other]["value"]
    return _two_sided(model, named("modality", one), named("modality", other), values, difference)


def on_standalone(model: MrmcModel, standalone: Standalone) -> str:
    """Say whether the system differs from the readers."""
    row = {key: None if value != value else value for key, value in asdict(standalone).items()}
    values = standalone.system_value, standalone.readers_value
    return _two_sided(model, *_sides(model, standalone), values, row)


def on_margin(model: MrmcModel, tests: pl.DataFrame, standalone: Standalone | None) -> str:
    """Say what is shown to be non-inferior."""
    first = tests.row(0, named=True)
    one, other = named("modality", first["modality"]), named("modality", first["reference"])
    if standalone:
        one, other = _sides(model, standalone)
    within = f"to {other} within a margin of {first['margin']:g} in {model.chosen.label}"
    if tests.height > 1:
        return f"Non-inferiority {within} is {_shown_for(tests)}."
    detail = f"the difference is {number(first['value'])}{_bound(model, first, model.null)}"
    if first["shown"]:
        return f"This study shows that {one} is non-inferior {within}: {detail}."
    return f"This study does not show that {one} is non-inferior {within}: {detail}."


def on_goal(model: MrmcModel, tests: pl.DataFrame) -> str:
    """Say what is shown to be better than the goal."""
    first = tests.row(0, named=True)
    beyond = f"{'above' if model.better > 0 else 'below'} the goal of {first['goal']:g}"
    if tests.height > 1:
        return f"That the {model.chosen.label} is {beyond} is {_shown_for(tests)}."
    owner = ""
    if model.spec.standalone or len(model.study.modalities) > 1:
        owner = (
            f" for {named('system' if model.spec.standalone else 'modality', first['modality'])}"
        )
    return (
        f"This study {'shows' if first['shown'] else 'does not show'} that the "
        f"{model.chosen.label}{owner} is {beyond}: it is {number(first['value'])}"
        f"{_bound(model, first, first['goal'])}."
    )


def on_subgroups(fit: MrmcFit, tests: pl.DataFrame, column: str) -> str:
    """Say whether the effect depends on the subgroup."""
    model, subject = fit.model, fit.model.chosen.label
    if fit.main_differences:
        sides = "system and the readers" if model.spec.standalone else "modalities"
        subject = f"difference between the {sides}"
    if tests["p"].is_null().all():
        return f"There is no test of whether the {subject} depends on {column}."
    varying = int((tests["p"] < 1 - model.spec.confidence_level).sum())
    if tests.height > 1:
        return (
            f"The interaction with {column} is significant for {varying or 'none'} of the "
            f"{tests.height} differences, before any adjustment."
        )
    opening = "The" if varying else "It is not shown that the"
    return f"{opening} {subject} depends on {column} (interaction {p_value(tests['p'][0])})."


def on_classic(tests: pl.DataFrame, classic: pl.DataFrame, alpha: float) -> Iterator[str]:
    """Give the classic p of each claim on which the classic analysis has the other verdict."""
    column = "p_holm" if "p_holm" in tests.columns else "p"
    significant = (pl.col(column) < alpha).fill_null(False)
    differs = tests.select(significant).to_series() != classic.select(significant).to_series()
    others = [
        p_value(row[column]) + (f" for {_claim(row)}" if tests.height > 1 else "")
        for row in classic.filter(differs).drop_nulls(column).to_dicts()
    ]
    if others:
        yield (
            f"The classic analysis (`classic=True`) has another verdict: {listing(others, most=4)}."
        )


def on_two_readers(model: MrmcModel, fit: MrmcFit) -> Iterator[str]:
    """Point to the question that two readers can answer."""
    if model.spec.fixed is None and 1 in fit.reader_dfs:
        yield (
            "Two readers say little about new readers. To conclude about these two, give "
            "`fixed='readers'`."
        )


def state_scope(model: MrmcModel, fit: MrmcFit) -> str:
    """Say to which readers and cases the conclusion applies."""
    if model.spec.fixed == "cases":
        return "Cases are fixed: the result applies to new readers, on these cases only."
    if model.spec.fixed == "readers":
        return "Readers are fixed: the result applies to new cases, with these readers only."
    alone = [df == 0 for df in fit.reader_dfs]
    if all(alone):
        return "One reader means a fixed reader: the result applies to new cases only."
    random = "Readers and cases are random: the result applies to new readers and new cases."
    return (
        f"{random} A difference that rests on one reader takes that reader as fixed."
        if any(alone)
        else random
    )


def _sides(model: MrmcModel, standalone: Standalone) -> tuple[str, str]:
    readers = standalone.readers
    panel = f"the {len(readers)} readers" if len(readers) > 1 else named("reader", readers[0])
    if len(model.study.modalities) > 1:
        panel += f" ({named('modality', standalone.reference)})"
    return named("system", standalone.system), panel


def _is_significant(model: MrmcModel, row: Row) -> bool:
    return bool(row["p"] is not None and row["p"] < 1 - model.spec.confidence_level)


def _two_sided(
    model: MrmcModel, one: str, other: str, values: tuple[float, float], difference: Row
) -> str:
    label, metric = model.chosen.label, model.chosen.metric
    numbers = (
        f"{number(values[0])} against {number(values[1])}, a difference of "
        f"{number(difference['value'])} ({_uncertainty(model, difference)})"
    )
    # A label such as "sensitivity at a specificity of 0.9" must not run into the estimate.
    detail = f"the {label} was {numbers}" if label[-1].isdigit() else f"{label} {numbers}"
    if difference["p"] is None:
        return f"This study cannot tell whether {one} and {other} differ: {detail}."
    if not _is_significant(model, difference):
        return f"This study does not show a difference between {one} and {other}: {detail}."
    # A rate at one threshold is not performance: a laxer reader has a higher sensitivity.
    if metric.lower_is_better is None or metric.at_one_threshold:
        side = "higher" if difference["value"] > 0 else "lower"
        return f"The {label} was {side} with {one} than with {other}: {numbers}."
    side = "better" if model.better * difference["value"] > 0 else "worse"
    return f"Performance was {side} with {one} than with {other}: {detail}."


def _uncertainty(model: MrmcModel, row: Row) -> str:
    """Give a row's interval and any p-value, or the reason why it has neither."""
    if row["lower"] is None:
        cause = "the estimated variance is zero" if row["se"] == 0 else "there are too few data"
        return f"no interval or test, as {cause}"
    interval = (
        f"{percent(model.spec.confidence_level)} confidence interval "
        f"{number(row['lower'])} to {number(row['upper'])}"
    )
    return f"{interval}, {p_value(row['p'])}" if "p" in row else interval


def _bound(model: MrmcModel, row: Row, limit: float) -> str:
    if row["bound"] is None:
        return ", and its variance cannot be estimated"
    side, beyond = ("lower", "above") if model.better > 0 else ("upper", "below")
    # Rounding must not make a bound look equal to the limit that it just passes or misses.
    decimals = next((d for d in range(3, 8) if abs(row["bound"] - limit) > 10**-d), 8)
    return (
        f", and its {side} {percent((1 + model.spec.confidence_level) / 2)} confidence bound of "
        f"{number(row['bound'], decimals)} is {'' if row['shown'] else 'not '}{beyond} {limit:g} "
        f"(one-sided {p_value(row['p'])})"
    )


def _shown_for(tests: pl.DataFrame) -> str:
    shown, others = (
        listing(named("modality", name) for name in tests.filter(shown=verdict)["modality"])
        for verdict in (True, False)
    )
    parts = [
        f"{verdict} for {who}" for verdict, who in (("shown", shown), ("not shown", others)) if who
    ]
    return f"{', and '.join(parts)}, after Holm's adjustment"


def _several_modalities(model: MrmcModel, means: list[Row], differences: pl.DataFrame) -> str:
    """The verdict is that of the adjusted differences, so it cannot contradict their table."""
    lowest, *_, highest = (
        f"{number(row['value'])} ({named('modality', row['modality'])})"
        for row in sorted(means, key=lambda row: row["value"])
    )
    label, of_all = model.chosen.label, count_of(differences.height, "difference")
    if differences["p"].is_null().all():
        return (
            f"This study cannot tell whether the modalities differ in {label}: no difference has "
            "a test."
        )
    shown = differences.filter(pl.col("p_holm") < 1 - model.spec.confidence_level).to_dicts()
    if not shown:
        subject = f"the {len(means)} modalities differ"
        if model.spec.reference is not None:
            subject = f"any modality differs from {named('modality', model.spec.reference)}"
        return (
            f"This study does not show that {subject} in {label}: it runs from {lowest} to "
            f"{highest}, and none of the {of_all} is significant after Holm's adjustment."
        )
    pairs = [f"{_claim(row)} ({number(row['value'])}, {p_value(row['p_holm'])})" for row in shown]
    return (
        f"The {len(means)} modalities differ in {label}: it runs from {lowest} to {highest}, and "
        f"{len(shown)} of the {of_all} {'are' if len(shown) > 1 else 'is'} significant after "
        f"Holm's adjustment: {listing(pairs, most=4)}."
    )


def _claim(row: Row) -> str:
    modality = named("modality", row["modality"])
    if row.get("reference") is None:
        return modality
    return f"{modality} minus {named('modality', row['reference'])}"


def unpaired_warnings(estimates: FomEstimates, comparison: Comparison) -> Iterator[str]:
    """Name the readers whom a difference left out, and say so if there is no overall test."""
    for pair in comparison.differences:
        used = {estimates.readers[at] for at in (*pair.plus, *pair.minus)}
        either = {
            **estimates.rows_by_modality[pair.modality],
            **estimates.rows_by_modality[pair.reference],
        }
        if left_out := [reader for reader in either if reader not in used]:
            reason = "have no estimate in one of the two" if pair.paired else "are in both panels"
            yield (
                f"The comparison of modalities {pair.modality} and {pair.reference} leaves out "
                f"the readers who {reason}: {listing(left_out)}."
            )
    if comparison.differences and comparison.omnibus is None:
        yield (
            "There is no overall test, because the modalities have neither two readers in common "
            "nor a panel each. Use the Holm-adjusted p of each difference."
        )


def system_warnings(estimates: ReadingEstimates, pair: Difference | None) -> Iterator[str]:
    """Say so if a standalone system and its readers were judged on different cases."""
    if pair is None:
        return
    own = estimates.readings[pair.plus[0]].cases
    theirs = cases_read(estimates.readings[at] for at in pair.minus)
    both = len(np.intersect1d(own, theirs, assume_unique=True))
    if both < max(len(own), len(theirs)):
        yield (
            f"The system's estimate is from {count_of(len(own), 'case')} and the readers' from "
            f"{len(theirs):,}, with {both:,} in common. The comparison is fair only if the two "
            "sets are equally difficult; otherwise give only the cases in common."
        )


def variance_warnings(modalities: pl.DataFrame, differences: pl.DataFrame) -> Iterator[str]:
    """Explain a standard error of zero."""
    without_interval = modalities.filter(pl.col("lower").is_null(), se=0)
    names = [f"modality {modality}" for modality in without_interval["modality"]]
    pairs = differences["modality", "reference", "se"].rows()
    names += [f"{modality} minus {reference}" for modality, reference, se in pairs if se == 0]
    if names:
        yield (
            f"The estimated variance is zero for {listing(names)}, as happens with perfect or "
            "identical readings. The uncertainty is unknown, not zero, "
            "so there is no interval or p."
        )


def describe_subgroups(split: Partition) -> str:
    """Say how the subgroups were formed."""
    labels = listing(subgroup.label for subgroup in split.subgroups)
    if split.of_lesions:
        how = "Each keeps all non-diseased cases, and drops the other lesions and their hits."
    elif split.shared:
        how = "Each value occurs in one class only, and is set against all of the other class."
    else:
        how = "Each case is in one of them."
    return f"Subgroups by {split.column}: {labels}. {how}"


def further_counts(model: MrmcModel, fit: MrmcFit) -> list[str]:
    """Say what counted as positive, and which cases, clusters and readers took part."""
    truth, counts = model.study.truth, []
    read = cases_read(model.readings)
    if model.chosen.calls:
        counts.append(model.chosen.calls)
    if unread := truth.cases.height - len(read):
        counts.append(f"No reader read {unread:,} of the cases, which therefore take no part.")
    if truth.clusters is not None:
        clusters = count_of(len(np.unique(truth.clusters[read])), "cluster")
        counts.append(f"The cases form {clusters}, each sampled as one.")
    if pair := fit.standalone:
        system = model.readings[-1]
        readers = listing((fit.panel.readers[at] for at in pair.minus), most=12)
        where = f" ({named('modality', pair.reference)})" if len(model.study.modalities) > 1 else ""
        counts.append(
            f"The standalone system {system.reader} read {count_of(len(system.cases), 'case')}. "
            f"It is compared with these readers{where}: {readers}."
        )
    return counts
