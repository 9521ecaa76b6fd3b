"""Free-response studies drawn from Chakraborty's search model.

Each reading on its own follows the model exactly: Poisson(λ) noise sites scored N(0, 1) in every
case, and lesions that are found with probability ν and scored N(μ, 1). Readings are correlated
because they draw on the same sites, and because each site looks alike to all who see it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from rocular.data.arrays import Floats, Indices
from rocular.data.build import make_reading
from rocular.data.study import Study, Truth


@dataclass(frozen=True)
class SearchSkill:
    """A typical reader's μ, λ and ν in one modality."""

    mu: float
    lam: float
    nu: float


@dataclass(frozen=True)
class SearchVariation:
    """How readings resemble and differ from each other.

    Attributes:
        reader_sd: The standard deviation of μ between readers.
        reader_modality_sd: The standard deviation of μ between one reader's modalities.
        case: The share of a site's score variance that all readings have in common.
        modality_case: The further share that readings in one modality have in common.
        reader_case: The further share that one reader's readings have in common.
        site_overlap: The share of a case's noise sites that the reading with the most of them
            finds. At 1, readings with equal λ find the very same sites.
    """

    reader_sd: float = 0.25
    reader_modality_sd: float = 0.1
    case: float = 0.4
    modality_case: float = 0.1
    reader_case: float = 0.1
    site_overlap: float = 0.5


def simulate_search(
    truth: Truth,
    skills: Mapping[str, SearchSkill],
    readers: Sequence[str],
    variation: SearchVariation,
    rng: np.random.Generator,
    cutoffs: Sequence[float] = (),
) -> Study:
    """Draw a crossed study of these cases.

    Scores below the first cut-off go unmarked. Two or more cut-offs bin the marks into the
    ratings 1, 2, ...; otherwise the scores themselves are the ratings.
    """
    shape = (len(skills), len(readers))
    site_rate = max(skill.lam for skill in skills.values()) / variation.site_overlap
    site_case = np.repeat(truth.every_case, rng.poisson(site_rate, len(truth.every_case)))
    site_salience, site_score, lesion_salience, lesion_score = (
        _correlated_normals(shape, count, variation, rng)
        for count in (len(site_case),) * 2 + (len(truth.lesion_case),) * 2
    )
    shifts = rng.normal(0, variation.reader_sd, len(readers))
    shifts = shifts + rng.normal(0, variation.reader_modality_sd, shape)

    readings = []
    for i, (modality, skill) in enumerate(skills.items()):
        for j, reader in enumerate(readers):
            share_found = skill.lam / site_rate if site_rate else 0.0
            sites, false_rating = _marks(
                site_salience[i, j], share_found, site_score[i, j], cutoffs
            )
            scores = lesion_score[i, j] + max(skill.mu + shifts[i, j], 0)
            hit_lesion, hit_rating = _marks(lesion_salience[i, j], skill.nu, scores, cutoffs)
            readings.append(
                make_reading(
                    truth,
                    modality,
                    reader,
                    hit_lesion=hit_lesion,
                    hit_rating=hit_rating,
                    false_case=site_case[sites],
                    false_rating=false_rating,
                )
            )
    return Study("froc", truth, tuple(readings))


def _correlated_normals(
    shape: tuple[int, int], count: int, variation: SearchVariation, rng: np.random.Generator
) -> Floats:
    """Draw modalities × readers × count standard normals with the shared parts of `variation`."""
    modalities, readers = shape
    shares = [variation.case, variation.modality_case, variation.reader_case]
    own = math.sqrt(max(1 - sum(shares), 0)) * rng.standard_normal((modalities, readers, count))
    for share, varies_over in zip(shares, [(1, 1), (modalities, 1), (1, readers)], strict=True):
        own += math.sqrt(share) * rng.standard_normal((*varies_over, count))
    return own


def _marks(
    salience: Floats, share_found: float, scores: Floats, cutoffs: Sequence[float]
) -> tuple[Indices, Floats]:
    lowest = cutoffs[0] if len(cutoffs) else -math.inf
    marked = np.flatnonzero((salience < special.ndtri(share_found)) & (scores >= lowest))
    if len(cutoffs) < 2:
        return marked, scores[marked]
    return marked, np.searchsorted(cutoffs, scores[marked], "right").astype(np.float64)
