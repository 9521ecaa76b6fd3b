"""Rating studies drawn from the model of Roe and Metz (1997).

Reader j's score for case k of class t in modality i is the sum of independent normal terms:

    X = t·μ_i + R_jt + (τR)_ijt + C_k + (τC)_ik + (RC)_jk + E_ijk

The variances of the last four sum to 1. Each class has its own reader terms, so a reader's
separation of the classes has twice their variance.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from rocular.data.build import make_rated_reading, make_truth
from rocular.data.study import Study
from rocular.options.choices import Paradigm
from rocular.simulation.layout import Layout
from rocular.simulation.population import Population, area_through, bin_scores
from rocular.simulation.variation import Variation


@dataclass(frozen=True, kw_only=True)
class RoeMetzPopulation(Population):
    """Readers who give each case one rating. n cut-offs make the ratings 1 to n + 1."""

    paradigm: ClassVar[Paradigm] = "roc"
    areas: ClassVar[tuple[str, ...]] = ("auc",)

    def draw(self, layout: Layout, rng: np.random.Generator) -> Study:
        """Draw new readers and new cases."""
        truth = make_truth(np.arange(layout.cases) >= layout.non_diseased, layout.case_table)
        shape = (layout.modalities, layout.every_reader)
        noise = self.variation.draw_scores(shape, truth, truth.every_case, rng)
        shifts = np.stack([self.variation.draw_shifts(shape, rng) for _ in range(2)]) / math.sqrt(2)

        readings = []
        for each in layout.assign(rng):
            i, j = each.modality, each.reader
            healthy, diseased = (0.0, 0.0) if each.system else shifts[:, i, j]
            scores = noise[i, j] + np.where(truth.diseased, self.mu[i] + diseased, healthy)
            scores = scores if each.cases is None else scores[each.cases]
            readings.append(
                make_rated_reading(
                    truth,
                    self.modalities[i],
                    layout.reader_labels[j],
                    ratings=bin_scores(scores, self.cutoffs) + 1 if self.cutoffs else scores,
                    cases=each.cases,
                )
            )
        return Study("roc", truth, tuple(readings))

    def area(self, metric: str, modality: int, *, system: bool = False) -> float:
        """Φ(μ/√(2 + the variance of the readers' μ)), less what binning loses."""
        mu, spread = self.mu[modality], _spread(self.variation, system)
        if not self.cutoffs:
            return float(special.ndtr(mu / (spread * math.sqrt(2))))
        cutoffs = np.array(self.cutoffs)
        return area_through(special.ndtr(-cutoffs / spread), special.ndtr((mu - cutoffs) / spread))


def separation_for(auc: float, variation: Variation, *, system: bool) -> float:
    """The μ that gives this mean ROC area before any binning."""
    return float(special.ndtri(auc)) * _spread(variation, system) * math.sqrt(2)


def _spread(variation: Variation, system: bool) -> float:
    """The standard deviation of one class's scores over cases and readers."""
    return 1.0 if system else math.sqrt(1 + variation.separation_sd**2 / 2)
