"""The tables of a scoring."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rocular.commands.score.inputs import Inputs
from rocular.data.arrays import Floats
from rocular.data.places import Marks
from rocular.data.study import Reading, Study
from rocular.empirical.heights import CPM_RATES
from rocular.options.choices import RuleName
from rocular.scoring.contacts import Contacts
from rocular.scoring.outcome import Outcome
from rocular.scoring.performance import AT_CPM_RATES, Intervals, Sensitivities, average_precision
from rocular.scoring.rules import Fate

# More readers than this in one modality are drawn as their mean.
MOST_SINGLE_CURVES = 4


def curve_groups(study: Study) -> dict[str, list[int]]:
    """Name the curves of the plot, each with the positions of the readings that it averages."""
    apart = len(study.modalities) == 1 and len(study.readings) <= MOST_SINGLE_CURVES
    groups: dict[str, list[int]] = {}
    for at, reading in enumerate(study.readings):
        if len(reading.lesions):
            groups.setdefault(reading.reader if apart else reading.modality, []).append(at)
    return groups


def summary_table(
    curves: Sequence[Sensitivities], outcome: Outcome, intervals: Intervals, rule: RuleName
) -> pl.DataFrame:
    """One row for each reading: its counts, then its figures."""
    heights = np.array([curve.value()[AT_CPM_RATES] for curve in curves])
    precision = np.array([average_precision(curve.reading) for curve in curves])
    auc = np.array([outcome.case_auc(curve.reading) for curve in curves])
    figures: dict[str, Floats] = {
        "cpm": heights.mean(axis=1),
        "cpm_lower": intervals.cpm[0],
        "cpm_upper": intervals.cpm[1],
        "average_precision": precision,
        "auc": auc,
    }
    if rule == "camelyon16":
        figures["challenge_score"] = heights[:, 1:].mean(axis=1)
    if rule == "picai":
        figures["challenge_score"] = (precision + auc) / 2
    return pl.DataFrame([_counts(curve.reading, outcome) for curve in curves]).with_columns(
        pl.Series("sensitivities", [pl.Series(row, nan_to_null=True) for row in heights]),
        *(pl.Series(name, values, nan_to_null=True) for name, values in figures.items()),
    )


def sensitivity_table(summary: pl.DataFrame, intervals: Intervals) -> pl.DataFrame:
    """One row for each reading and rate of false marks."""
    lower, upper = intervals.sensitivities.reshape(2, -1)
    rows = summary.select("modality", "reader", value="sensitivities").explode("value")
    return rows.select(
        "modality",
        "reader",
        pl.Series("rate", np.tile(CPM_RATES, summary.height)),
        "value",
        pl.Series("lower", lower, nan_to_null=True),
        pl.Series("upper", upper, nan_to_null=True),
    )


def fates_table(inputs: Inputs, outcome: Outcome, *, reversed_scale: bool) -> pl.DataFrame:
    """One row for each mark, in the order of the inputs."""
    entries, matching, truth = outcome.entries, outcome.matching, inputs.lesions.truth
    # A mark is shown with one lesion: the nearest that it counts for, or else that it hits.
    contacts = Contacts.joined([matching.hits, matching.duplicates])
    contacts = contacts.take(pl.Series(contacts.mark).is_first_distinct().to_numpy())
    lesion, gap = np.full(len(entries.case), np.nan), np.full(len(entries.case), np.nan)
    lesion[contacts.mark], gap[contacts.mark] = contacts.target, contacts.gap
    gaps = {"distance": np.where(gap >= 0, gap, np.nan), "overlap": np.where(gap < 0, -gap, np.nan)}
    modalities, readers = zip(*outcome.numbers, strict=True)
    origins = pl.concat((_origins(marks) for marks, _ in inputs.marks), how="diagonal")
    return origins.select(
        "file",
        "row",
        pl.Series("modality", modalities).gather(entries.reading),
        pl.Series("reader", readers).gather(entries.reading),
        truth.cases["case"].gather(entries.case),
        pl.exclude("file", "row"),
        pl.Series("rating", -entries.rating if reversed_scale else entries.rating),
        pl.Series("fate", [fate.name.lower() for fate in Fate]).gather(matching.fate),
        inputs.lesions.labels.gather(pl.Series(lesion, nan_to_null=True).cast(pl.Int64)).rename(
            "lesion"
        ),
        *(pl.Series(name, values, nan_to_null=True) for name, values in gaps.items()),
    )


def misses_table(study: Study, inputs: Inputs) -> pl.DataFrame:
    """One row for each lesion that a reading missed, with its attributes."""
    truth = study.truth
    lesions = truth.cases[truth.lesion_case].select("case").hstack(truth.lesions)
    lesions = lesions.with_columns(lesion=inputs.lesions.labels)
    lesions = lesions.select(pl.exclude("modality", "reader"))
    return pl.concat(
        lesions[reading.lesions[~reading.hit]].select(
            pl.repeat(reading.modality, pl.len()).alias("modality"),
            pl.repeat(reading.reader, pl.len()).alias("reader"),
            pl.all(),
        )
        for reading in study.readings
    )


def _counts(reading: Reading, outcome: Outcome) -> dict[str, Any]:
    hits = int(np.count_nonzero(reading.hit))
    return {
        "modality": reading.modality,
        "reader": reading.reader,
        "cases": len(reading.cases),
        "diseased_cases": int(np.count_nonzero(reading.diseased)),
        "lesions": len(reading.lesions),
        "hits": hits,
        "missed": len(reading.lesions) - hits,
        "false_marks": len(reading.false_case),
    } | outcome.counts((reading.modality, reading.reader))


def _origins(marks: Marks) -> pl.DataFrame:
    """Where each mark of one input came from, and its centre."""
    count = len(marks.places)
    rows = [None] * count if marks.rows is None else marks.rows
    return pl.DataFrame(
        {
            "file": pl.repeat(Path(marks.places.name).name, count, eager=True),
            "row": pl.Series(rows, dtype=pl.Int64),
            **dict(zip("xyz", marks.places.centre, strict=False)),
        }
    )
