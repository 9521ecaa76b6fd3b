"""The Obuchowski–Rockette test with Hillis's degrees of freedom, for any design.

Every question is a mean over readers: of their figures in one modality, of their differences
between two, or of a system's lead over each of them. Its variance has a part that shows in the
readers' scatter and a part that they share, because they read the same cases.
"""

import math
from dataclasses import dataclass

import numpy as np

from rocular.data.arrays import Floats, Indices
from rocular.inference.estimate import Estimate
from rocular.inference.scores import Scores
from rocular.names import Fixed

# With fewer readers, a 5% test with Hillis's degrees of freedom rejects more than 6% of the time.
ENOUGH_READERS = 5

# A standard error below this share of the figures' size is rounding error, and means zero.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Contrast:
    """A mean over readers, with the parts of its variance.

    Attributes:
        value: The mean.
        scatter: The variance of the mean that the readers' scatter implies, s²/J.
        scatter_df: The degrees of freedom of that scatter; 0 with one reader.
        shared: The mean covariance between different readers, which may come out negative.
        over_cases: The variance of the mean over samples of cases, with these very readers.
        readers: The number of readers J.
    """

    value: float
    scatter: float
    scatter_df: float
    shared: float
    over_cases: float
    readers: float

    def variance(self, fixed: Fixed | None, *, classic: bool) -> tuple[float, float]:
        """The variance and its degrees of freedom. One reader is always a fixed reader."""
        if fixed == "cases":
            return (self.scatter, self.scatter_df) if self.scatter_df else (math.nan, math.nan)
        if fixed == "readers" or not self.scatter_df:
            # A negative shared covariance is taken as zero here too.
            return self.over_cases - min(self.shared, 0) * (1 - 1 / self.readers), math.inf
        shared = max(self.shared, 0)
        if not self.scatter:
            return shared, math.inf
        df = denominator_df(self.scatter, shared, self.scatter_df, classic=classic)
        return self.scatter + shared, float(df)

    def estimate(self, fixed: Fixed | None, *, classic: bool) -> Estimate:
        """The mean with its standard error, when readers, cases or neither are fixed."""
        variance, df = self.variance(fixed, classic=classic)
        return Estimate(self.value, math.sqrt(max(variance, 0)), df)


def denominator_df(
    scatter: float | Floats, shared: float | Floats, scatter_df: float | Indices, *, classic: bool
) -> Floats:
    """Give the degrees of freedom of a variance S + C, of which S has ν degrees of freedom.

        df = ν·((kS + C)/(kS))²

    Hillis (2007) has k = 1. When S is small by chance, the variance is too small and the degrees
    of freedom too many, both at once. So with fewer than five readers k = 1 + 8/ν², which is our
    own correction: docs/methods.md derives it.
    """
    corrected = (scatter_df < ENOUGH_READERS - 1) & (not classic)
    k = np.where(corrected, 1 + 8 / np.square(scatter_df), 1)
    return np.asarray(scatter_df * (1 + shared / (k * scatter)) ** 2)


def mean_of(scores: Scores, plus: Indices, minus: Indices | None = None) -> Contrast:
    """The mean over readers of the figures at `plus`, less those at `minus` reader by reader."""
    values, covariance = scores.values[plus], _block(scores, plus, plus)
    scale = float(np.abs(values).max()), abs(float(np.trace(covariance)))
    if minus is not None:
        between = _block(scores, plus, minus)
        values = values - scores.values[minus]
        covariance = covariance + _block(scores, minus, minus) - between - between.T
    return mean_over_readers(values, covariance.sum(), np.trace(covariance), scale)


def mean_over_readers(
    values: Floats, total: float, trace: float, scale: tuple[float, float] | None = None
) -> Contrast:
    """The mean of one value per reader, given the sum and the trace of their covariance matrix.

    `scale` is the size and the trace of whatever cancelled in making them, and so says how much
    of a variance can be rounding error.
    """
    readers, several = len(values), len(values) > 1
    size, uncancelled = scale or (float(np.abs(values).max()), trace)
    noise = (_ROUNDING * 10 * size) ** 2 + _ROUNDING * uncancelled / readers
    scatter = np.var(values, ddof=1) / readers if several else 0.0
    shared = (total - trace) / (readers * (readers - 1)) if several else 0.0
    return Contrast(
        value=_above(np.mean(values), _ROUNDING * size / 1000),
        scatter=_above(scatter, (_ROUNDING * size) ** 2),
        scatter_df=readers - 1,
        shared=_above(shared, noise),
        over_cases=_above(total / readers**2, noise),
        readers=readers,
    )


def difference_of_panels(scores: Scores, plus: Indices, minus: Indices) -> Contrast:
    """The difference between two sets of readers with no one in common (Hillis 2014).

    A side with one reader is a fixed system, which each reader of the other side is set against.
    """
    if min(len(plus), len(minus)) == 1:
        return mean_of(scores, *np.broadcast_arrays(plus, minus))
    one, other = mean_of(scores, plus), mean_of(scores, minus)
    between = float(_block(scores, plus, minus).mean())
    df = one.scatter_df + other.scatter_df
    mean_square = sum(side.scatter * side.readers * side.scatter_df for side in (one, other)) / df
    inverse_readers = 1 / one.readers + 1 / other.readers
    return Contrast(
        value=one.value - other.value,
        scatter=mean_square * inverse_readers,
        scatter_df=df,
        shared=one.shared + other.shared - 2 * between,
        over_cases=one.over_cases + other.over_cases - 2 * between,
        readers=2 / inverse_readers,
    )


def _block(scores: Scores, rows: Indices, columns: Indices) -> Floats:
    return scores.covariance[rows[:, None], columns]


def _above(value: float | np.floating, noise: float) -> float:
    return 0.0 if abs(float(value)) <= noise else float(value)
