"""Truth and readings from arrays that are known to be valid. `io` validates users' input."""

import numpy as np
import polars as pl

from rocular.data.arrays import Flags, Floats, Indices, count_within
from rocular.data.study import Reading, Truth


def make_truth(lesion_count: Indices | Flags, cases: pl.DataFrame | None = None) -> Truth:
    """Make cases with this many equally weighted lesions. Labels count from 1 unless given."""
    counts = lesion_count.astype(np.intp)
    lesion_case = np.repeat(np.arange(len(counts)), counts)
    if cases is None:
        cases = pl.Series("case", np.arange(1, len(counts) + 1)).cast(pl.String).to_frame()
    labels = pl.Series("lesion", count_within(counts) + 1).cast(pl.String)
    return Truth(cases, labels.to_frame(), lesion_case, 1 / counts[lesion_case])


def make_reading(
    truth: Truth,
    modality: str,
    reader: str,
    *,
    hit_lesion: Indices,
    hit_rating: Floats,
    false_case: Indices,
    false_rating: Floats,
    cases: Indices | None = None,
    decisions: Flags | None = None,
) -> Reading:
    """Make a reading from marks that point at rows of the truth.

    `cases` lists the cases read, ascending, and defaults to all; `decisions` follows its order.
    The work is proportional to the cases read, so a split plot costs no more than it holds.
    """
    if cases is None or len(cases) == truth.cases.height:
        cases, diseased = truth.every_case, truth.diseased
        lesions, lesion_case, weights = truth.every_lesion, truth.lesion_case, truth.lesion_weight
    else:
        counts = truth.lesion_count[cases]
        diseased, lesion_case = counts > 0, np.repeat(np.arange(len(cases)), counts)
        lesions = truth.first_lesion[cases][lesion_case] + count_within(counts)
        weights = truth.lesion_weight[lesions]
        false_case = _positions_in(cases, false_case, truth.cases.height)
        hit_lesion = _positions_in(lesions, hit_lesion, truth.lesions.height)
    lesion_rating = np.full(len(lesions), np.nan)
    lesion_rating[hit_lesion] = hit_rating
    return Reading(
        modality=modality,
        reader=reader,
        cases=cases,
        diseased=diseased,
        lesions=lesions,
        lesion_case=lesion_case,
        lesion_weight=weights,
        lesion_rating=lesion_rating,
        false_case=false_case,
        false_rating=false_rating,
        decisions=decisions,
    )


def make_rated_reading(
    truth: Truth,
    modality: str,
    reader: str,
    *,
    ratings: Floats,
    cases: Indices | None = None,
    decisions: Flags | None = None,
) -> Reading:
    """Make a reading from one rating for each case read, in the ascending order of `cases`."""
    cases = truth.every_case if cases is None else cases
    diseased = truth.diseased[cases]
    hits, false_marks = np.flatnonzero(diseased), np.flatnonzero(~diseased)
    return make_reading(
        truth,
        modality,
        reader,
        hit_lesion=truth.first_lesion[cases[hits]],
        hit_rating=ratings[hits],
        false_case=cases[false_marks],
        false_rating=ratings[false_marks],
        cases=cases,
        decisions=decisions,
    )


def _positions_in(members: Indices, wanted: Indices, universe: int) -> Indices:
    position = np.empty(universe, np.intp)
    position[members] = np.arange(len(members))
    return position[wanted]
