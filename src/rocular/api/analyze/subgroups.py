"""An analysis repeated in each subgroup, and the test of whether the subgroups differ."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from rocular.api.analyze import tables
from rocular.api.analyze.evidence import Evidence, weigh
from rocular.api.analyze.question import Question
from rocular.api.result import make_table
from rocular.data.arrays import Indices
from rocular.data.design import cases_read
from rocular.data.subsets import Partition, partition
from rocular.errors import RocularError
from rocular.inference.estimate import FTest
from rocular.inference.interaction import interaction_between_panels, interaction_within_readers
from rocular.inference.modalities import Difference
from rocular.inference.scores import Scores
from rocular.words import count_of, listing

# The joint covariance is a square matrix with this side.
MOST_FIGURES = 4_000


@dataclass(frozen=True, eq=False)
class Subgroups:
    """The tables of a subgroup analysis, and what to say about it."""

    column: str
    means: pl.DataFrame
    system: pl.DataFrame | None
    differences: pl.DataFrame
    interactions: pl.DataFrame
    classic_interactions: pl.DataFrame
    description: str
    warnings: list[str]


def analyze_subgroups(question: Question, whole: Evidence, column: str) -> Subgroups:
    """Answer the question in each subgroup, as if it were a study by itself."""
    split = partition(question.study, column)
    if len(split.subgroups) * len(question.readings) > MOST_FIGURES:
        raise RocularError(
            f"--by {column}: {len(split.subgroups)} subgroups × {len(question.readings):,} "
            f"readings is past the limit of {MOST_FIGURES:,} figures. Merge some subgroups."
        )
    found, warnings = {}, list(_blank_warning(split))
    for subgroup in split.subgroups:
        try:
            found[subgroup.label] = weigh(question, subgroup.readings(whole.scored.readings))
        except RocularError:
            warnings.append(
                f"There is no result for {split.column} {subgroup.label}, as the "
                f"{question.chosen.label} needs {question.chosen.metric.needs} in the readings "
                "that are compared."
            )
        else:
            where = f"In {split.column} {subgroup.label}"
            warnings += [f"{where}: {each}" for each in found[subgroup.label].scored.left_out]
    if not found:
        raise RocularError(f"--by {column}: no subgroup has {question.chosen.metric.needs}.")
    means = _stack(question, found, lambda each: tables.modalities(each, each.comparison.rows))
    system = None
    if whole.standalone:
        system = _stack(question, found, lambda each: tables.modalities(each, each.system))
        system = system.rename({"modality": "system"}).drop("df")
    interactions = _interactions(question, whole, found)
    return Subgroups(
        split.column,
        means,
        system,
        _stack(question, found, lambda each: tables.differences(question, each.main_differences)),
        interactions.drop("classic_p"),
        interactions.with_columns(p="classic_p"),
        _describe(split),
        warnings,
    )


def _stack(
    question: Question, found: dict[str, Evidence], table_of: Callable[[Evidence], pl.DataFrame]
) -> pl.DataFrame:
    """One table of each subgroup, with the numbers of its cases that were read."""
    parts = []
    for label, evidence in found.items():
        diseased = question.study.truth.diseased[cases_read(evidence.scored.readings)]
        parts.append(
            table_of(evidence)
            .select(
                pl.repeat(label, pl.len(), dtype=pl.String).alias("subgroup"),
                pl.exclude("p_holm", "readers"),
            )
            .with_columns(
                non_diseased=pl.lit(np.sum(~diseased), pl.Int64),
                diseased=pl.lit(np.sum(diseased), pl.Int64),
            )
        )
    return pl.concat(parts)


def _interactions(question: Question, whole: Evidence, found: dict[str, Evidence]) -> pl.DataFrame:
    """Test each main difference, or the one modality's mean, across the subgroups."""
    readings = [reading for each in found.values() for reading in each.scored.readings]
    joint = question.estimator.scores(question.study.truth, readings, question.chosen.figure)
    sizes = [len(each.scored.readings) for each in found.values()]
    starts = dict(zip(found, (np.cumsum(sizes) - sizes).tolist(), strict=True))
    rows = []
    pairs: list[Difference | None] = [*whole.main_differences]
    for pair in pairs or [None]:
        effects = {
            label: (plus + starts[label], None if minus is None else minus + starts[label])
            for label, each in found.items()
            for plus, minus in _effect(question, each, pair, joint, starts[label])
        }
        test = (
            interaction_within_readers
            if pair is None or pair.paired
            else interaction_between_panels
        )
        omnibus = test(joint, effects) if len(effects) > 1 else None
        result, classic = (
            omnibus.box_test(question.fixed, classic=classic)
            if omnibus
            else FTest.of(math.nan, math.nan, math.nan)
            for classic in (question.classic, True)
        )
        rows.append(
            asdict(result)
            | {"classic_p": classic.p}
            | {"modality": pair.modality if pair else joint.modalities[0]}
            | {"reference": pair.reference if pair else None}
        )
    numbers = ("statistic", "df1", "df2", "p", "classic_p")
    return make_table(rows, labels=("modality", "reference"), numbers=numbers)


def _effect(
    question: Question, subgroup: Evidence, pair: Difference | None, joint: Scores, start: int
) -> Iterator[tuple[Indices, Indices | None]]:
    """The rows of a subgroup's own version of an effect, if it has one with a standard error."""
    if question.fixed != "cases" and np.isnan(joint.covariance[start, start]):
        return
    if pair is None:
        yield np.arange(len(subgroup.panel.values)), None
        return
    for own in subgroup.main_differences:
        if (own.modality, own.reference, own.paired) == (
            pair.modality,
            pair.reference,
            pair.paired,
        ):
            yield own.plus, own.minus


def _describe(split: Partition) -> str:
    labels = listing(subgroup.label for subgroup in split.subgroups)
    if split.of_lesions:
        how = "Each keeps all non-diseased cases, and drops the other lesions and their hits."
    elif split.shared:
        how = "Each value occurs in one class only, and is set against all of the other class."
    else:
        how = "Each case is in one of them."
    return f"Subgroups by {split.column}: {labels}. {how}"


def _blank_warning(split: Partition) -> Iterator[str]:
    if split.blank:
        blank = count_of(split.blank, "lesion" if split.of_lesions else "case")
        yield f"The {split.column} is blank for {blank}, which no subgroup includes."
