"""Ratings that come as counts. They give curves and fits, but their cases cannot be paired."""

from dataclasses import dataclass, field

import numpy as np

from rocular.data.arrays import Floats, freeze_arrays
from rocular.data.build import make_rated_reading, make_truth
from rocular.data.provenance import Provenance
from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.words import count_of

# The most ratings that `Counts.to_study` will write out one by one.
MAX_EXPANDED = 10_000_000


@dataclass(frozen=True, eq=False)
class CountedReading:
    """How often one reader gave each rating in one modality.

    Attributes:
        modality: The modality's label.
        reader: The reader's label.
        ratings: The distinct ratings, ascending.
        counts: The number of non-diseased cases (row 0) and diseased cases (row 1) with each.
    """

    modality: str
    reader: str
    ratings: Floats
    counts: Floats

    def __post_init__(self) -> None:
        freeze_arrays(self)

    @property
    def name(self) -> str:
        """The reading as messages call it."""
        return f"reader {self.reader} in modality {self.modality}"


@dataclass(frozen=True, eq=False)
class Counts:
    """A counts table. Its attributes mean the same as a `Study`'s."""

    readings: tuple[CountedReading, ...]
    provenance: Provenance = field(default_factory=Provenance)
    reversed_scale: bool = False

    @property
    def modalities(self) -> tuple[str, ...]:
        """The modalities' labels."""
        return tuple(dict.fromkeys(reading.modality for reading in self.readings))

    @property
    def readers(self) -> tuple[str, ...]:
        """The readers' labels."""
        return tuple(dict.fromkeys(reading.reader for reading in self.readings))

    @property
    def total(self) -> int:
        """The number of ratings counted."""
        return sum(int(reading.counts.sum()) for reading in self.readings)

    def describe(self) -> str:
        """Count the modalities, readers and ratings in one sentence."""
        modalities, readers = len(self.modalities), len(self.readers)
        diseased = sum(int(reading.counts[1].sum()) for reading in self.readings)
        return (
            f"{count_of(modalities, 'modality', 'modalities')} and {count_of(readers, 'reader')}; "
            f"counts of {count_of(self.total, 'rating')} ({self.total - diseased:,} of "
            f"non-diseased and {diseased:,} of diseased cases)."
        )

    def to_study(self) -> Study:
        """Make up a case for each rating. This serves curves, and never a paired comparison."""
        if self.total > MAX_EXPANDED:
            raise RocularError(
                f"The counts add up to {self.total:,}, and the limit for empirical curves is "
                f"{MAX_EXPANDED:,}. Check the count column, or use `rocular fit`."
            )
        totals = np.array([reading.counts.sum(axis=1) for reading in self.readings], np.intp)
        most = totals.max(axis=0)
        truth = make_truth(np.repeat([0, 1], most))
        readings = tuple(
            make_rated_reading(
                truth,
                each.modality,
                each.reader,
                ratings=np.repeat(np.tile(each.ratings, 2), each.counts.ravel().astype(np.intp)),
                cases=np.append(np.arange(non_diseased), most[0] + np.arange(diseased)),
            )
            for each, (non_diseased, diseased) in zip(self.readings, totals, strict=True)
        )
        return Study("roc", truth, readings, self.provenance, self.reversed_scale)
