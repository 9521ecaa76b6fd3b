"""An estimate with its standard error and degrees of freedom, and what follows from them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from rocular.data.arrays import Floats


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
        upper = (1 + level) / 2
        quantile = special.ndtri(upper) if self.df > _NORMAL else special.stdtrit(self.df, upper)
        reach = float(quantile) * self.se
        return max(self.value - reach, bounds[0]), min(self.value + reach, bounds[1])


@dataclass(frozen=True)
class FTest:
    """An F statistic. With infinite `df2`, `df1` times the statistic is chi-square."""

    statistic: float
    df1: int
    df2: float

    @property
    def p(self) -> float:
        """The chance of so large a statistic if there is no difference."""
        if self.df2 > _NORMAL:
            return float(special.chdtrc(self.df1, self.df1 * self.statistic))
        return float(special.fdtrc(self.df1, self.df2, self.statistic))


def holm(p_values: Floats) -> Floats:
    """Adjust p-values for their number by Holm's (1979) step-down rule."""
    order = np.argsort(p_values)
    steps = p_values[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return adjusted


# Past this many degrees of freedom the limiting distribution is the more accurate one.
_NORMAL = 1e10


def _upper_tail(t: float, df: float) -> float:
    return float(special.ndtr(-t) if df > _NORMAL else special.stdtr(df, -t))
