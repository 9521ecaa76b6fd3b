"""Degenerate tables, whose best fit has a closed form and would mislead the optimiser."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from rocular.models.model import Model
from rocular.models.tables import Categories


@dataclass(frozen=True)
class Limit:
    """A fit at the very edge of a model. A parameter that it leaves open is NaN."""

    parameters: tuple[float, ...]
    area: float
    loglik: float


def known_limit(model: Model, table: Categories) -> Limit | None:
    """The fit of a table that has no empty category, if it has a closed form."""
    if table.cases_searched:
        false_marks, hits = table.counts[:, 1:].sum(axis=1)
        if not hits:
            return Limit(model.at_chance(table), 0.5, _saturated(table))
        return None if false_marks else Limit(*model.on_edges(table), _saturated(table))
    x, y = table.points
    # No concave curve comes closer to points below the chance line than that line does.
    if table.size == 1 or (model.proper and (y <= x).all()):
        return chance_line(model, table)
    if ((x == 0) | (y == 1)).all():
        return Limit(*model.on_edges(table), _saturated(table))
    if ((y == 0) | (x == 1)).all():
        return Limit((math.nan,) * len(model.names), 0.0, _saturated(table))
    return None


def chance_line(model: Model, table: Categories) -> Limit:
    """The fit in which both classes have the same ratings."""
    pooled = table.counts.sum(axis=0)
    return Limit(model.at_chance(table), 0.5, float(xlogy(pooled, pooled / pooled.sum()).sum()))


def _saturated(table: Categories) -> float:
    """The log-likelihood of a curve through every operating point."""
    loglik = xlogy(table.counts, table.counts / table.totals).sum(axis=1)
    if table.cases_searched:
        loglik[0] = np.sum(xlogy(table.counts[0], table.counts[0]) - table.counts[0])
    return float(loglik.sum())
