"""The variance components of a study, and the Dorfman–Berbaum–Metz view of them."""

import math
from dataclasses import dataclass

import numpy as np

from rocular.data.arrays import Floats
from rocular.inference.scores import Scores


@dataclass(frozen=True)
class Covariances:
    """The mean covariance over cases of two figures, NaN where the study has no such pair.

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
    """The two-way analysis of variance of the I × J figures: MS(T), MS(R) and MS(TR)."""

    modality: float
    reader: float
    interaction: float


def average_covariances(scores: Scores) -> Covariances:
    """Average the covariances of each of the four kinds."""
    same_modality, same_reader = (
        codes[:, None] == codes
        for codes in (
            np.unique_inverse(labels).inverse_indices
            for labels in (scores.modalities, scores.readers)
        )
    )
    kinds = (
        same_modality & same_reader,
        ~same_modality & same_reader,
        same_modality & ~same_reader,
        ~same_modality & ~same_reader,
    )
    return Covariances(
        *(float(scores.covariance[kind].mean()) if kind.any() else math.nan for kind in kinds)
    )


def figure_matrix(scores: Scores) -> Floats | None:
    """The figures as modalities × readers, if there are several of each and none is absent."""
    readers = sorted(set(scores.readers))
    modalities = len(scores.panels)
    if min(modalities, len(readers)) < 2 or modalities * len(readers) != len(scores.values):
        return None
    return np.array([scores.values[scores.rows(modality, readers)] for modality in scores.panels])


def mean_squares(figures: Floats) -> MeanSquares:
    """Split the variation of modalities × readers figures."""
    modalities, readers = figures.shape
    by_modality, by_reader = figures.mean(axis=1), figures.mean(axis=0)
    residuals = figures - by_modality[:, None] - by_reader + figures.mean()
    return MeanSquares(
        float(readers * by_modality.var(ddof=1)),
        float(modalities * by_reader.var(ddof=1)),
        float(np.sum(residuals**2) / ((modalities - 1) * (readers - 1))),
    )


def reader_variances(figures: Floats, c: Covariances) -> dict[str, float]:
    """The variance between readers, and between one reader's modalities, net of case noise.

    These are moment estimates (Hillis, Obuchowski and Berbaum 2011) and may be negative.
    """
    squares, modalities = mean_squares(figures), len(figures)
    interaction = squares.interaction - c.var + c.cov1 + max(c.cov2 - c.cov3, 0)
    noise = c.var - c.cov2 + (modalities - 1) * (c.cov1 - c.cov3)
    reader = (squares.reader - noise - interaction) / modalities
    return {"reader": reader, "modality × reader": interaction}


def dbm_anova(figures: Floats, c: Covariances, cases: int) -> dict[str, tuple[int, float]]:
    """Give the degrees of freedom and mean square of each source in the pseudovalue ANOVA.

    The normalised pseudovalues average to the figures, and their covariance is K times the
    jackknife's, so the table follows without computing them (Hillis et al. 2005).
    """
    squares = mean_squares(figures)
    t, r, k = figures.shape[0] - 1, figures.shape[1] - 1, cases - 1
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
