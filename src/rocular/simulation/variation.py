"""The random effects that make simulated readings resemble and differ from each other."""

import math
from dataclasses import dataclass, field

import numpy as np

from rocular.data.arrays import Floats, Indices
from rocular.data.study import Truth
from rocular.options.scenario import ScenarioOptions


@dataclass(frozen=True)
class Variation:
    """How readings resemble and differ from each other. A score's own variance is 1.

    Attributes:
        reader_sd: The standard deviation of the separation μ between readers.
        reader_modality_sd: The standard deviation of μ between one reader's modalities.
        case: The share of a score's variance that all readings have in common.
        modality_case: The further share that readings in one modality have in common.
        reader_case: The further share that one reader's readings have in common.
        cluster: The share of each of those parts, and of the rest, that a cluster's cases have
            in common.
    """

    reader_sd: float = ScenarioOptions.reader_sd
    reader_modality_sd: float = ScenarioOptions.reader_modality_sd
    case: float = ScenarioOptions.case_share
    modality_case: float = ScenarioOptions.modality_case_share
    reader_case: float = ScenarioOptions.reader_case_share
    cluster: float = field(default=ScenarioOptions.cluster_share, kw_only=True)

    @property
    def separation_sd(self) -> float:
        """The standard deviation of μ between readers in one modality."""
        return math.hypot(self.reader_sd, self.reader_modality_sd)

    def draw_shifts(self, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
        """Draw each reader's departure from the typical μ, as modalities × readers."""
        by_reader = rng.normal(0, self.reader_sd, shape[1])
        return by_reader + rng.normal(0, self.reader_modality_sd, shape)

    def draw_scores(
        self, shape: tuple[int, int], truth: Truth, case: Indices, rng: np.random.Generator
    ) -> Floats:
        """Draw modalities × readers × sites standard normals, for sites in these cases.

        `case` ascends. The sites of one case are independent of each other, as the search model
        requires: in a cluster, a case's nth site resembles only the nth of its other cases.
        """
        scores = self._correlated_normals(shape, len(case), rng)
        if truth.clusters is None:
            return scores
        nth = np.arange(len(case)) - np.searchsorted(case, case)
        kin = nth * 2 * truth.units + 2 * truth.clusters[case] + truth.diseased[case]
        families, family = np.unique(kin, return_inverse=True)
        common = self._correlated_normals(shape, len(families), rng)[:, :, family]
        return math.sqrt(1 - self.cluster) * scores + math.sqrt(self.cluster) * common

    def _correlated_normals(
        self, shape: tuple[int, int], count: int, rng: np.random.Generator
    ) -> Floats:
        modalities, readers = shape
        shares = [self.case, self.modality_case, self.reader_case]
        scores = rng.standard_normal((modalities, readers, count))
        scores *= math.sqrt(max(1 - sum(shares), 0))
        for share, varies_over in zip(shares, [(1, 1), (modalities, 1), (1, readers)], strict=True):
            scores += math.sqrt(share) * rng.standard_normal((*varies_over, count))
        return scores
