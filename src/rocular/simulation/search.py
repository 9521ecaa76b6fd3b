"""Free-response studies drawn from Chakraborty's search model.

Each reading on its own follows the model exactly: Poisson(λ) noise sites scored N(0, 1) in every
case, and lesions that are found with probability ν and scored N(μ, 1). Readings are correlated
because they draw on the same sites, and because each site looks alike to all who see it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from rocular.data.arrays import Flags, Floats, Indices
from rocular.data.build import make_reading, make_truth
from rocular.data.study import Study, Truth
from rocular.models.search import PredictedKind, SearchModel
from rocular.options.choices import Paradigm
from rocular.options.scenario import ScenarioOptions
from rocular.simulation.layout import Assignment, Layout, crossed
from rocular.simulation.population import Population, area_through, bin_scores, normal_quadrature
from rocular.simulation.variation import Variation


@dataclass(frozen=True)
class SearchSkill:
    """A typical reader's μ, λ and ν in one modality."""

    mu: float
    lam: float
    nu: float


@dataclass(frozen=True)
class SearchVariation(Variation):
    """The random effects, which apply both to a site's score and to whether it is found.

    Attributes:
        site_overlap: The share of a case's noise sites that the reading with the most of them
            finds. At 1, readings with equal λ find the very same sites.
    """

    site_overlap: float = ScenarioOptions.site_overlap


@dataclass(frozen=True, kw_only=True)
class SearchPopulation(Population):
    """Readers who mark and rate suspicious sites.

    Attributes:
        lam: The mean number of noise sites found in a case, in each modality.
        nu: The chance of finding a lesion, in each modality.
        lesions: The shares of diseased cases that have 1, 2, ... lesions.
    """

    paradigm: ClassVar[Paradigm] = "froc"
    areas: ClassVar[tuple[str, ...]] = ("wafroc", "afroc", "auc")

    variation: SearchVariation
    lam: tuple[float, ...]
    nu: tuple[float, ...]
    lesions: tuple[float, ...]

    def draw(self, layout: Layout, rng: np.random.Generator) -> Study:
        """Draw new readers and new cases."""
        counts = np.zeros(layout.cases, np.intp)
        counts[layout.non_diseased :] = 1 + rng.choice(
            len(self.lesions), layout.diseased, p=self.lesions
        )
        skills = map(SearchSkill, self.mu, self.lam, self.nu)
        return simulate_search(
            make_truth(counts, layout.case_table),
            dict(zip(self.modalities, skills, strict=True)),
            layout.reader_labels,
            self.variation,
            rng,
            self.cutoffs,
            layout.assign(rng),
        )

    def area(self, metric: str, modality: int, *, system: bool = False) -> float:
        """The mean over readers' μ of the area that the model predicts at these cut-offs."""
        kind: PredictedKind = "roc" if metric == "auc" else "afroc"

        def area_at(mu: float) -> float:
            reader = SearchModel(mu, self.lam[modality], self.nu[modality], lesions=self.lesions)
            if len(self.cutoffs) > 1:
                return area_through(*reader.rates(self.cutoffs).axes(kind))
            return reader.area(kind, threshold=max(self.cutoffs, default=-math.inf))

        shifts, weights = normal_quadrature(0 if system else self.variation.separation_sd)
        return float(weights @ [area_at(max(self.mu[modality] + each, 0)) for each in shifts])


def simulate_search(
    truth: Truth,
    skills: Mapping[str, SearchSkill],
    readers: Sequence[str],
    variation: SearchVariation,
    rng: np.random.Generator,
    cutoffs: Sequence[float] = (),
    assignments: Sequence[Assignment] | None = None,
) -> Study:
    """Draw a study of these cases; a crossed one unless there are assignments.

    Scores below the first cut-off go unmarked. Two or more cut-offs bin the marks into the
    ratings 1, 2, ...; otherwise the scores themselves are the ratings.
    """
    shape = (len(skills), len(readers))
    site_rate = max(skill.lam for skill in skills.values()) / variation.site_overlap
    site_case = np.repeat(truth.every_case, rng.poisson(site_rate, len(truth.every_case)))
    site_salience, site_score, lesion_salience, lesion_score = (
        variation.draw_scores(shape, truth, case, rng)
        for case in (site_case, site_case, truth.lesion_case, truth.lesion_case)
    )
    shifts = variation.draw_shifts(shape, rng)

    readings, modalities = [], list(skills)
    for each in crossed(*shape) if assignments is None else assignments:
        i, j = each.modality, each.reader
        skill = skills[modalities[i]]
        sites = site_salience[i, j] < special.ndtri(skill.lam / site_rate if site_rate else 0.0)
        lesions = lesion_salience[i, j] < special.ndtri(skill.nu)
        if each.cases is not None:
            read = np.zeros(len(truth.every_case), bool)
            read[each.cases] = True
            sites, lesions = sites & read[site_case], lesions & read[truth.lesion_case]
        mu = skill.mu if each.system else max(skill.mu + shifts[i, j], 0)
        false_site, false_rating = _marks(sites, site_score[i, j], cutoffs)
        hit_lesion, hit_rating = _marks(lesions, lesion_score[i, j] + mu, cutoffs)
        readings.append(
            make_reading(
                truth,
                modalities[i],
                readers[j],
                hit_lesion=hit_lesion,
                hit_rating=hit_rating,
                false_case=site_case[false_site],
                false_rating=false_rating,
                cases=each.cases,
            )
        )
    return Study("froc", truth, tuple(readings))


def _marks(found: Flags, scores: Floats, cutoffs: Sequence[float]) -> tuple[Indices, Floats]:
    marked = np.flatnonzero(found & (scores >= (cutoffs[0] if len(cutoffs) else -math.inf)))
    return marked, scores[marked] if len(cutoffs) < 2 else bin_scores(scores[marked], cutoffs)
