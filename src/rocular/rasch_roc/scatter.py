"""Variance components of one device's results: between its lots, its users, or its cells."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import special

from rocular.data.arrays import Floats, Indices
from rocular.data.panel import NO_GROUP
from rocular.rasch_roc.regression import Predictors

# As for any preliminary test of pooling, 5% would too often leave real scatter out.
EVIDENCE = 0.25
# So many groups estimate a variance well, and the work grows with the cube of their number.
_MOST_GROUPS = 500
# If the groups' squared residuals are expected to sum to less, one stray result passes for scatter.
_LEAST_INFORMATION = 2
_MOST_STEPS = 100


class Component(NamedTuple):
    """The variance τ² between the groups of one facet, in logits, and its degrees of freedom."""

    variance: float
    df: float


def variance_components(
    fixed: Predictors, residuals: Floats, weights: Floats, facets: Mapping[str, Indices]
) -> dict[str, Component]:
    """Estimate each facet's variance by restricted likelihood, in the linearised logistic model.

    With Z for the groups, u = Z′(y − n p) has the covariance A + A D A, where A is its binomial
    covariance after the fixed effects and D holds each group's τ². A facet enters only if its
    score test shows evidence, given those that entered before it. So a bad lot is not counted
    again as scatter between its rounds.

    Args:
        fixed: The effects that are not scatter.
        residuals: Each row's y − n p.
        weights: Each row's n p q.
        facets: Each row's group, numbered from 0, under each facet.
    """
    names, owner, scores, information = _group_scores(fixed, residuals, weights, facets)
    member = (owner[:, None] == np.arange(len(names))) * 1.0

    def moments(variances: Floats) -> tuple[Floats, Floats, Floats]:
        """Each facet's sum of squares, its expectation, and half the covariance of those sums."""
        spread = np.eye(len(owner)) + information * variances[owner]
        solved = np.linalg.solve(spread, np.column_stack([scores, information]))
        u, p = solved[:, 0], solved[:, 1:]
        return u**2 @ member, p.diagonal() @ member, member.T @ p**2 @ member

    variances = np.zeros(len(names))
    squares, expected, products = moments(variances)
    waiting = expected >= _LEAST_INFORMATION
    while waiting.any():
        scale = products.diagonal()[waiting] / expected[waiting]
        p = special.chdtrc(expected[waiting] / scale, squares[waiting] / scale)
        if p.min() >= EVIDENCE:
            break
        newest = np.flatnonzero(waiting)[p.round(12).argmin()]
        waiting[newest] = False
        for _ in range(_MOST_STEPS):
            free = (variances > 0) | (np.arange(len(names)) == newest)
            step = np.linalg.lstsq(products[np.ix_(free, free)], (squares - expected)[free])[0]
            before = variances.copy()
            variances[free] = np.maximum(variances[free] + step, 0)
            squares, expected, products = moments(variances)
            if np.abs(variances - before).max() <= 1e-5 * variances.max():
                break
    return {
        names[at]: Component(variances[at], max(1.0, expected[at] ** 2 / products[at, at]))
        for at in np.flatnonzero(variances).tolist()
    }


def _group_scores(
    fixed: Predictors, residuals: Floats, weights: Floats, facets: Mapping[str, Indices]
) -> tuple[list[str], Indices, Floats, Floats]:
    """The facets' names, each group's facet, and u and A."""
    coefficients, multipliers, owner = [fixed.coefficient], [fixed.multiplier], list[int]()
    for number, group in enumerate(facets.values()):
        stride = int(group.max()) // _MOST_GROUPS + 1
        counted = (group != NO_GROUP) & (group % stride == 0)
        coefficients.append(fixed.size + len(owner) + np.where(counted, group // stride, 0))
        multipliers.append(counted * 1.0)
        owner += [number] * (int(group.max()) // stride + 1)
    design, k = Predictors(np.column_stack(coefficients), np.column_stack(multipliers)), fixed.size
    information, sums = design.information(weights), design.sums(residuals)
    absorbed = information[k:, :k] @ np.linalg.pinv(information[:k, :k], hermitian=True)
    scores = sums[k:] - absorbed @ sums[:k]
    information = information[k:, k:] - absorbed @ information[:k, k:]
    return list(facets), np.array(owner), scores, information
