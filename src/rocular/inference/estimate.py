"""An estimate with its standard error and degrees of freedom, and what follows from them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from rocular.data.arrays import Floats, wilson_ends


@dataclass(frozen=True)
class Estimate:
    """A value whose error, over `se`, has Student's distribution; the normal if `df` is infinite.

    With a standard error of zero or NaN there is no test or interval, and those come out as NaN.
    """

    value: float
    se: float
    df: float = math.inf

    def t(self, null: float = 0.0) -> float:
        """The distance above a null value, in standard errors."""
        return (self.value - null) / self.se if self.se > 0 else math.nan

    def p_above(self, null: float) -> float:
        """The one-sided p-value for showing that the true value is above `null`."""
        return _upper_tail(self.t(null), self.df)

    def p_two_sided(self) -> float:
        """The p-value against a true value of zero."""
        return 2 * _upper_tail(abs(self.t()), self.df)

    def interval(self, level: float, bounds: tuple[float, float]) -> tuple[float, float]:
        """The confidence interval, cut to the values that are possible."""
        if not self.se > 0:
            return math.nan, math.nan
        reach = _critical_value(level, self.df) * self.se
        return max(self.value - reach, bounds[0]), min(self.value + reach, bounds[1])


@dataclass(frozen=True)
class Share:
    """An estimate between two bounds, whose variance shrinks towards either as a proportion's does.

    Its standard error gives an effective sample size, p(1−p)/se², for Wilson's (1927) interval
    and test. Unlike value ± t·se, these keep their level near a bound. At a bound the standard
    error is zero, and `cases` stands in as the sample size.
    """

    estimate: Estimate
    cases: int
    bounds: tuple[float, float] = (0.0, 1.0)

    @classmethod
    def of_trials(cls, share: float, trials: int) -> Self:
        """A plain proportion, with its binomial standard error."""
        return cls(Estimate(share, math.sqrt(share * (1 - share) / trials)), trials)

    def interval(self, level: float) -> tuple[float, float]:
        """Wilson's interval."""
        lowest, highest = self.bounds
        p = self._fraction(self.estimate.value)
        lower, upper = map(float, wilson_ends(p, self._size, _critical_value(level, self._df)))
        width = highest - lowest
        return lowest + width * max(lower, 0), lowest + width * min(upper, 1)

    def if_true(self, null: float) -> Estimate:
        """The estimate with the standard error that it would have if this were the true value."""
        p, width = self._fraction(null), self.bounds[1] - self.bounds[0]
        return Estimate(self.estimate.value, width * math.sqrt(p * (1 - p) / self._size), self._df)

    def _fraction(self, value: float) -> float:
        lowest, highest = self.bounds
        return min(max((value - lowest) / (highest - lowest), 0), 1)

    @property
    def _size(self) -> float:
        p = self._fraction(self.estimate.value)
        se = self.estimate.se / (self.bounds[1] - self.bounds[0])
        return self.cases if se == 0 or p * (1 - p) < 1e-12 else p * (1 - p) / se**2

    @property
    def _df(self) -> float:
        return self.estimate.df if self.estimate.se > 0 else math.inf


@dataclass(frozen=True)
class FTest:
    """An F test. With infinite `df2`, `df1` times the statistic is chi-square."""

    statistic: float
    df1: float
    df2: float
    p: float

    @classmethod
    def of(cls, t: float, df1: float, df2: float) -> Self:
        """The test whose statistic is t². Without one, it has no `df2` or `p`."""
        if math.isnan(t):
            return cls(t, df1, math.nan, math.nan)
        if df2 > _NORMAL:
            return cls(t**2, df1, df2, float(special.chdtrc(df1, df1 * t**2)))
        return cls(t**2, df1, df2, float(special.fdtrc(df1, df2, t**2)))


def holm(p_values: Floats) -> Floats:
    """Adjust p-values for their number by Holm's (1979) step-down rule."""
    order = np.argsort(p_values)
    steps = p_values[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return adjusted


# Past this many degrees of freedom the limiting distribution is the more accurate one.
_NORMAL = 1e10


def _critical_value(level: float, df: float) -> float:
    upper = (1 + level) / 2
    return float(special.ndtri(upper) if df > _NORMAL else special.stdtrit(df, upper))


def _upper_tail(t: float, df: float) -> float:
    return float(special.ndtr(-t) if df > _NORMAL else special.stdtr(df, -t))
