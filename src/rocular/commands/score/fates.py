"""What became of each mark and each lesion, as tables that can run to millions of rows."""

from pathlib import Path

import numpy as np
import polars as pl

from rocular.commands.score.inputs import Inputs
from rocular.data.places import Marks
from rocular.data.study import Study
from rocular.scoring.contacts import Contacts
from rocular.scoring.outcome import Outcome
from rocular.scoring.rules import Fate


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
