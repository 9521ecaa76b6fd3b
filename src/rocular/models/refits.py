"""The fitted areas of many tables that are made from the cases of one that is already fitted."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from rocular.data.arrays import Floats, sum_by
from rocular.models.fitter import Fit
from rocular.models.flags import Flag
from rocular.models.limits import known_limit
from rocular.models.model import Model, Start
from rocular.models.multistart import maximize_from_starts
from rocular.models.tables import Categories

# A table this short can change its best maximum with one case, and is cheap to search afresh.
_SHORT = 8
# A table that has changed by more than this share of a class starts afresh too.
_NEAR = 0.1
# A maximum this far behind in log-likelihood may yet be the best of a nearby table.
_IN_REACH = 3.0
# Tables are searched in batches of this many thresholds, which bounds the memory.
_BATCH_THRESHOLDS = 2**14


def refit_areas(fit: Fit, tables: Categories, *, from_fit: bool = False) -> Floats:
    """The area of each of a stack of tables, which may have empty categories or classes.

    A table near the fit's own starts from the fit's maxima, and with `from_fit` every table does.
    """
    model, warm = fit.model, _warm_starts(fit)
    moved = np.abs(tables.counts - fit.table.counts).sum(axis=2) / fit.table.totals.T
    areas = np.full(len(moved), np.nan)
    near: dict[int, Categories] = {}
    far: dict[int, Categories] = {}
    for row in np.flatnonzero(tables.totals.min(axis=(1, 2))).tolist():
        table = tables.row(row).without_empty()
        if limit := known_limit(model, table):
            areas[row] = limit.area
        elif warm and (from_fit or (table.size > _SHORT and moved[row].max() <= _NEAR)):
            near[row] = table
        else:
            far[row] = table
    for row, area, converged in _maximize_batches(model, near, lambda _: warm):
        areas[row] = area
        if not converged:
            far[row] = near[row]
    for row, area, _ in _maximize_batches(model, far, model.starts):
        areas[row] = area
    return areas


def jackknife_error(fit: Fit) -> float:
    """The standard error of the area, from refits that leave out a case of each cell in turn.

    Unlike the error from the likelihood's curvature, it holds at a limit of the parameters.
    """
    truth, category = np.nonzero(fit.table.counts)
    counts, cases = fit.table.counts[truth, category], fit.table.totals[truth, 0]
    # Among very many cases, one alone moves the area by less than the search resolves.
    left_out = np.clip(cases / 1000, 1, counts)
    tables = fit.table.take(np.zeros(len(counts), np.intp))
    tables.counts[np.arange(len(counts)), truth, category] -= left_out
    shifts = (refit_areas(fit, tables) - fit.area) / left_out
    shifts -= sum_by(truth, shifts * counts / cases, 2)[truth]
    return float(np.sqrt(np.sum(counts * shifts**2 * (cases - 1) / cases)))


def _maximize_batches(
    model: Model, tables: Mapping[int, Categories], starts_of: Callable[[Categories], list[Start]]
) -> Iterator[tuple[int, float, bool]]:
    """Search tables of one size together. Give each one's key and area, and whether it settled."""
    starts = {row: starts_of(table) for row, table in tables.items()}
    alike: dict[tuple[int, int], list[int]] = {}
    for row, table in tables.items():
        alike.setdefault((table.size, len(starts[row])), []).append(row)
    for (size, count), rows in alike.items():
        step = max(_BATCH_THRESHOLDS // (size * count), 1)
        for batch in (rows[at : at + step] for at in range(0, len(rows), step)):
            stack = Categories.stack([tables[row] for row in batch])
            multistart = maximize_from_starts(
                model, stack, [each for row in batch for each in starts[row]]
            )
            shapes = multistart.surface.point[multistart.best, : len(model.lower)]
            areas = model.area(shapes.T, stack.lesions)
            yield from zip(batch, areas, multistart.converged[multistart.best], strict=True)


def _warm_starts(fit: Fit) -> list[Start]:
    """The distinct maxima that are in reach; none if the fit has no search to learn from."""
    if fit.multistart is None or fit.shape is None:
        return []
    cold, surface = fit.model.starts(fit.table), fit.multistart.surface
    warm: list[Start] = []
    for start, point, loglik in zip(cold, surface.point, surface.loglik, strict=True):
        shape = point[: len(fit.shape)]
        is_new = all(np.abs(shape - other.shape).max() > 0.05 for other in warm)
        if is_new and loglik > fit.loglik - _IN_REACH:
            warm.append(Start(shape, start.held))
    if Flag.BOUNDARY in fit.flags:
        # The likelihood is flat at a limit, so no search from there finds a maximum inside.
        inside = [start for start in cold if not start.held]
        distances = [np.abs(fit.shape - start.shape).sum() for start in inside]
        warm += [inside[at] for at in np.argsort(distances)[:1]]
    return warm
