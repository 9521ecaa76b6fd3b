"""The fitted areas of many tables that each differ a little from one that is already fitted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocular.data.arrays import Flags, Floats
from rocular.models.fitter import Fit
from rocular.models.flags import Flag
from rocular.models.limits import known_limit
from rocular.models.model import Model, Start
from rocular.models.summits import find_summits
from rocular.models.tables import Categories

# A table this short can change its best maximum with one case, and is cheap to search afresh.
_SHORT = 8
# A maximum this far behind in log-likelihood may yet be the best of a nearby table.
_IN_REACH = 3.0
# Tables are climbed in batches of this many cuts, which bounds the memory.
_BATCH_CUTS = 2**14


def refit_areas(fit: Fit, tables: Categories) -> Floats:
    """The area of each of a stack of tables, which may have empty categories or classes."""
    model, filled = fit.model, tables.counts.sum(axis=1) > 0
    areas = np.full(len(filled), np.nan)
    to_search = np.zeros(len(filled), bool)
    for row in np.flatnonzero(tables.totals.min(axis=(1, 2))).tolist():
        limit = known_limit(model, tables.row(row).without_empty())
        areas[row], to_search[row] = limit.area if limit else np.nan, limit is None
    sizes, warm = filled.sum(axis=1), _warm_starts(fit)
    for size in np.unique(sizes[to_search]).tolist():
        rows = np.flatnonzero(to_search & (sizes == size))
        alike = tables.take(rows)
        kept = alike.counts.transpose(0, 2, 1)[filled[rows]].reshape(len(rows), size, 2)
        alike = replace(alike, counts=kept.transpose(0, 2, 1))
        cold = model.starts(alike.row(0) if size == 2 else fit.table)
        areas[rows], arrived = _areas(model, alike, warm if warm and size > _SHORT else cold)
        if not arrived.all():
            lost = np.flatnonzero(~arrived)
            areas[rows[lost]] = _areas(model, alike.take(lost), [*cold, *warm])[0]
    return areas


def _areas(model: Model, tables: Categories, starts: Sequence[Start]) -> tuple[Floats, Flags]:
    count = len(tables.counts)
    areas, arrived = np.empty(count), np.empty(count, bool)
    batches = 1 + count * len(starts) * tables.size // _BATCH_CUTS
    for rows in np.array_split(np.arange(count), min(batches, count)):
        batch = tables.take(rows)
        summits = find_summits(model, batch, starts)
        shapes = summits.surface.point[summits.best, : len(model.lower)]
        areas[rows], arrived[rows] = (
            model.area(shapes.T, batch.lesions),
            summits.arrived[summits.best],
        )
    return areas, arrived


def _warm_starts(fit: Fit) -> list[Start]:
    """The distinct maxima that are in reach; none if the fit has no search to learn from."""
    if fit.summits is None or fit.shape is None:
        return []
    cold, surface = fit.model.starts(fit.table), fit.summits.surface
    warm: list[Start] = []
    for start, point, loglik in zip(cold, surface.point, surface.loglik, strict=True):
        shape = point[: len(fit.shape)]
        is_new = all(np.abs(shape - other.shape).max() > 0.05 for other in warm)
        if is_new and loglik > fit.loglik - _IN_REACH:
            warm.append(Start(shape, start.held))
    if Flag.BOUNDARY in fit.flags:
        # The likelihood is flat at a limit, so no climb from there finds a maximum inside.
        inside = [start for start in cold if not start.held]
        distances = [np.abs(fit.shape - start.shape).sum() for start in inside]
        warm += [inside[at] for at in np.argsort(distances)[:1]]
    return warm
