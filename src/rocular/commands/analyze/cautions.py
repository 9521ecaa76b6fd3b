"""What could mislead in the comparisons of an analysis."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from rocular.data.design import cases_read
from rocular.mrmc.fom_estimates import FomEstimates
from rocular.mrmc.modalities import Comparison, Difference
from rocular.mrmc.readings import ReadingEstimates
from rocular.words import count_of, listing


def unpaired_warnings(scores: FomEstimates, comparison: Comparison) -> Iterator[str]:
    """Name the readers whom a difference left out, and say so if there is no overall test."""
    for pair in comparison.differences:
        used = {scores.readers[at] for at in (*pair.plus, *pair.minus)}
        either = {**scores.panels[pair.modality], **scores.panels[pair.reference]}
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
