"""An analysis repeated in each subgroup, and the test of whether the subgroups differ."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from rocular.commands.analyze import tables
from rocular.commands.result import make_table
from rocular.data.arrays import Indices
from rocular.data.design import cases_read
from rocular.data.subsets import Partition, partition
from rocular.errors import RocularError
from rocular.mrmc.fit import MrmcFit, fit_mrmc
from rocular.mrmc.fom_estimates import FomEstimates
from rocular.mrmc.interaction import interaction_between_panels, interaction_within_readers
from rocular.mrmc.modalities import Difference
from rocular.mrmc.model import MrmcModel
from rocular.stats.estimates import FTest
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


def analyze_subgroups(model: MrmcModel, whole: MrmcFit, column: str) -> Subgroups:
    """Answer the question in each subgroup, as if it were a study by itself."""
    split = partition(model.study, column)
    if len(split.subgroups) * len(model.readings) > MOST_FIGURES:
        raise RocularError(
            f"--by {column}: {len(split.subgroups)} subgroups × {len(model.readings):,} "
            f"readings is past the limit of {MOST_FIGURES:,} estimates. Merge some subgroups."
        )
    found, warnings = {}, list(_blank_warning(split))
    for subgroup in split.subgroups:
        try:
            found[subgroup.label] = fit_mrmc(model, subgroup.readings(whole.estimates.readings))
        except RocularError:
            warnings.append(
                f"There is no result for {split.column} {subgroup.label}, as the "
                f"{model.chosen.label} needs {model.chosen.metric.needs} in the readings "
                "that are compared."
            )
        else:
            where = f"In {split.column} {subgroup.label}"
            warnings += [f"{where}: {each}" for each in found[subgroup.label].estimates.left_out]
    if not found:
        raise RocularError(f"--by {column}: no subgroup has {model.chosen.metric.needs}.")
    means = _stack(model, found, lambda each: tables.modalities(each, each.comparison.rows))
    system = None
    if whole.standalone:
        system = _stack(model, found, lambda each: tables.modalities(each, each.system))
        system = system.rename({"modality": "system"}).drop("df")
    interactions = _interactions(model, whole, found)
    return Subgroups(
        split.column,
        means,
        system,
        _stack(model, found, lambda each: tables.differences(model, each.main_differences)),
        interactions.drop("classic_p"),
        interactions.with_columns(p="classic_p"),
        _describe(split),
        warnings,
    )


def _stack(
    model: MrmcModel, found: dict[str, MrmcFit], table_of: Callable[[MrmcFit], pl.DataFrame]
) -> pl.DataFrame:
    """One table of each subgroup, with the numbers of its cases that were read."""
    parts = []
    for label, fit in found.items():
        diseased = model.study.truth.diseased[cases_read(fit.estimates.readings)]
        parts.append(
            table_of(fit)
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


def _interactions(model: MrmcModel, whole: MrmcFit, found: dict[str, MrmcFit]) -> pl.DataFrame:
    """Test each main difference, or the one modality's mean, across the subgroups."""
    readings = [reading for each in found.values() for reading in each.estimates.readings]
    joint = model.estimator.estimate(model.study.truth, readings, model.chosen.fom)
    sizes = [len(each.estimates.readings) for each in found.values()]
    starts = dict(zip(found, (np.cumsum(sizes) - sizes).tolist(), strict=True))
    rows = []
    pairs: list[Difference | None] = [*whole.main_differences]
    for pair in pairs or [None]:
        effects = {
            label: (plus + starts[label], None if minus is None else minus + starts[label])
            for label, each in found.items()
            for plus, minus in _effect(model, each, pair, joint, starts[label])
        }
        test = (
            interaction_within_readers
            if pair is None or pair.paired
            else interaction_between_panels
        )
        omnibus = test(joint, effects) if len(effects) > 1 else None
        result, classic = (
            omnibus.box_test(model.fixed, classic=classic)
            if omnibus
            else FTest.of(math.nan, math.nan, math.nan)
            for classic in (model.classic, True)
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
    model: MrmcModel, subgroup: MrmcFit, pair: Difference | None, joint: FomEstimates, start: int
) -> Iterator[tuple[Indices, Indices | None]]:
    """The rows of a subgroup's own version of an effect, if it has one with a standard error."""
    if model.fixed != "cases" and np.isnan(joint.covariance[start, start]):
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
