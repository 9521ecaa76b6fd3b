"""The variance components of a study, and the Dorfman–Berbaum–Metz view of them."""

import math
from dataclasses import dataclass

import numpy as np

from rocular.data.arrays import Floats
from rocular.mrmc.fom_estimates import FomEstimates


@dataclass(frozen=True)
class Covariances:
    """The mean covariance over cases of two estimates, NaN where the study has no such pair.

    Attributes:
        var: The same reader and modality.
        cov1: The same reader in different modalities.
        cov2: Different readers in the same modality.
        cov3: Different readers in different modalities.
    """

    var: float
    cov1: float
    cov2: float
    cov3: float


@dataclass(frozen=True)
class MeanSquares:
    """The two-way analysis of variance of the I × J estimates: MS(T), MS(R) and MS(TR)."""

    modality: float
    reader: float
    interaction: float


def average_covariances(estimates: FomEstimates) -> Covariances:
    """Average the covariances of each of the four kinds."""
    same_modality, same_reader = (
        codes[:, None] == codes
        for codes in (
            np.unique_inverse(labels).inverse_indices
            for labels in (estimates.modalities, estimates.readers)
        )
    )
    kinds = (
        same_modality & same_reader,
        ~same_modality & same_reader,
        same_modality & ~same_reader,
        ~same_modality & ~same_reader,
    )
    return Covariances(
        *(float(estimates.covariance[kind].mean()) if kind.any() else math.nan for kind in kinds)
    )


def estimate_matrix(estimates: FomEstimates) -> Floats | None:
    """The estimates as modalities × readers, if there are several of each and none is absent."""
    readers = sorted(set(estimates.readers))
    modalities = len(estimates.rows_by_modality)
    if min(modalities, len(readers)) < 2 or modalities * len(readers) != len(estimates.values):
        return None
    return np.array(
        [
            estimates.values[estimates.rows(modality, readers)]
            for modality in estimates.rows_by_modality
        ]
    )


def mean_squares(foms: Floats) -> MeanSquares:
    """Split the variation of modalities × readers estimates."""
    modalities, readers = foms.shape
    by_modality, by_reader = foms.mean(axis=1), foms.mean(axis=0)
    residuals = foms - by_modality[:, None] - by_reader + foms.mean()
    return MeanSquares(
        float(readers * by_modality.var(ddof=1)),
        float(modalities * by_reader.var(ddof=1)),
        float(np.sum(residuals**2) / ((modalities - 1) * (readers - 1))),
    )


def reader_variances(foms: Floats, c: Covariances) -> dict[str, float]:
    """The variance between readers, and between one reader's modalities, net of case noise.

    These are moment estimates (Hillis, Obuchowski and Berbaum 2011) and may be negative.
    """
    squares, modalities = mean_squares(foms), len(foms)
    interaction = squares.interaction - c.var + c.cov1 + max(c.cov2 - c.cov3, 0)
    noise = c.var - c.cov2 + (modalities - 1) * (c.cov1 - c.cov3)
    reader = (squares.reader - noise - interaction) / modalities
    return {"reader": reader, "modality × reader": interaction}


def dbm_anova(foms: Floats, c: Covariances, cases: int) -> dict[str, tuple[int, float]]:
    """Give the degrees of freedom and mean square of each source in the pseudovalue ANOVA.

    The normalised pseudovalues average to the estimates, and their covariance is K times the
    jackknife's, so the table follows without computing them (Hillis et al. 2005).
    """
    squares = mean_squares(foms)
    t, r, k = foms.shape[0] - 1, foms.shape[1] - 1, cases - 1
    table = {
        "modality": (t, squares.modality),
        "reader": (r, squares.reader),
        "case": (k, c.var + t * c.cov1 + r * c.cov2 + t * r * c.cov3),
        "modality × reader": (t * r, squares.interaction),
        "modality × case": (t * k, c.var - c.cov1 + r * (c.cov2 - c.cov3)),
        "reader × case": (r * k, c.var - c.cov2 + t * (c.cov1 - c.cov3)),
        "modality × reader × case": (t * r * k, c.var - c.cov1 - c.cov2 + c.cov3),
    }
    return {source: (df, cases * square) for source, (df, square) in table.items()}
