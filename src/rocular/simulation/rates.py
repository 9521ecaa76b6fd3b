"""How often something happened in a Monte Carlo run, and how much of that is chance."""

import math
from dataclasses import dataclass
from typing import Self

from scipy import special

from rocular.data.arrays import Flags


@dataclass(frozen=True)
class Frequency:
    """A share of trials with its Monte Carlo standard error and Wilson's 95% interval."""

    value: float
    se: float
    lower: float
    upper: float

    @classmethod
    def of(cls, happened: Flags) -> Self:
        """Summarise one flag for each trial."""
        trials, share = len(happened), float(happened.mean())
        se, z = math.sqrt(share * (1 - share) / trials), float(special.ndtri(0.975))
        centre, reach = share + z**2 / (2 * trials), z * math.hypot(se, z / (2 * trials))
        shrink = 1 + z**2 / trials
        return cls(share, se, max((centre - reach) / shrink, 0), min((centre + reach) / shrink, 1))
