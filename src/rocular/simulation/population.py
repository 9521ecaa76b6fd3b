"""A population of readers and cases, and a study design to sample it with."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from rocular.data.arrays import Floats
from rocular.data.study import Study
from rocular.options.choices import Paradigm
from rocular.simulation.layout import Layout
from rocular.simulation.variation import Variation

# Beyond this separation no area rises any further.
_WIDEST_SEPARATION = 20.0


@dataclass(frozen=True, kw_only=True)
class Population(ABC):
    """A model from which studies are drawn, and whose true areas are known.

    Attributes:
        modalities: The modalities' labels.
        mu: The typical reader's separation of signal from noise in each modality.
        variation: The random effects.
        cutoffs: The ascending scores that divide the ratings; none for continuous ratings.
    """

    paradigm: ClassVar[Paradigm]
    # The metrics whose true value `area` gives, with the usual one first.
    areas: ClassVar[tuple[str, ...]]

    modalities: tuple[str, ...]
    mu: tuple[float, ...]
    variation: Variation
    cutoffs: tuple[float, ...] = ()

    @abstractmethod
    def draw(self, layout: Layout, rng: np.random.Generator) -> Study:
        """Draw new readers and new cases."""

    @abstractmethod
    def area(self, metric: str, modality: int, *, system: bool = False) -> float:
        """The mean empirical area over all readers and cases, or that of a fixed system."""


@dataclass(frozen=True)
class Scenario:
    """All that is needed to draw a study."""

    population: Population
    layout: Layout

    def draw(self, rng: np.random.Generator) -> Study:
        """Draw one study."""
        return self.population.draw(self.layout, rng)

    def area(self, metric: str, modality: int) -> float:
        """The true area of whoever reads in the modality at this position."""
        is_last = modality % self.layout.modalities == self.layout.modalities - 1
        return self.population.area(metric, modality, system=self.layout.has_system and is_last)

    def effect(self, metric: str) -> float:
        """The true area of the last modality minus that of the first."""
        return self.area(metric, -1) - self.area(metric, 0)

    def effect_range(self, metric: str) -> tuple[float, float]:
        """The effects that the last modality's μ can produce."""
        lowest, highest = (self._with_last_mu(mu).effect(metric) for mu in (0, _WIDEST_SEPARATION))
        return lowest, highest

    def with_effect(self, metric: str, effect: float) -> Self:
        """Move the last modality's μ until the effect is this one, from within `effect_range`."""
        from scipy.optimize import brentq

        if self.effect(metric) == effect:
            return self
        mu = brentq(
            lambda mu: self._with_last_mu(mu).effect(metric) - effect, 0, _WIDEST_SEPARATION
        )
        # Rounding keeps the last bits of the solver out of the studies that a seed gives.
        return self._with_last_mu(round(mu, 8))

    def _with_last_mu(self, mu: float) -> Self:
        return replace(self, population=replace(self.population, mu=(*self.population.mu[:-1], mu)))


def area_through(x: Floats, y: Floats) -> float:
    """The area under straight lines from (1, 1) through points of rising threshold to (0, 0)."""
    x, y = (np.concatenate([[0.0], axis[::-1], [1.0]]) for axis in (x, y))
    return float(np.trapezoid(y, x))


def bin_scores(scores: Floats, cutoffs: Sequence[float]) -> Floats:
    """Count the cut-offs that each score reaches."""
    return np.searchsorted(cutoffs, scores, "right").astype(np.float64)


def normal_quadrature(sd: float) -> tuple[Floats, Floats]:
    """Points and weights that average a function, kinks and all, over a centred normal."""
    if sd == 0:
        return np.zeros(1), np.ones(1)
    points = np.linspace(-6, 6, 49 * math.ceil(2 * sd))
    weights = np.exp(-(points**2) / 2)
    return sd * points, weights / weights.sum()
