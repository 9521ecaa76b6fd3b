"""The profile-likelihood interval of λ, for fits in which it trades against the threshold z₁."""

import math

import numpy as np
from scipy.special import ndtr, ndtri, ndtri_exp

from rocular.data.arrays import Floats
from rocular.models.fitter import Fit
from rocular.models.model import Start
from rocular.models.multistart import maximize_from_starts
from rocular.models.search_forms import LOG_LAMBDA, MOST_SITES_PER_MARK, FreeSearch


def site_rate_interval(model: FreeSearch, fit: Fit, level: float) -> tuple[float, float]:
    """The values of λ at which the best fit lies within χ²₁(level)/2 of the maximum.

    The upper limit is infinite if the data allow a hundred sites for every one that is marked.
    """
    lam, table = fit.parameters[1], fit.table
    if not (lam > 0 and table.size > 1):
        return math.nan, math.nan
    critical = float(ndtri((1 + level) / 2))
    marks = model.end_point(table, softened=True)[0]
    highest = math.log(max(marks * MOST_SITES_PER_MARK, lam))
    error = 1 / math.sqrt(table.counts[0, 1:].sum() + 1)
    near = math.log(marks) + critical * error * np.array([-8, -3, -1.5, -1, -0.5, 0, 0.5, 1, 2])
    places = np.append(near[near < highest], np.linspace(math.log(marks), highest, 6)[1:])
    # The estimate itself is always within the interval.
    tried = {math.log(lam): 0.0}
    for _ in range(3):
        tried = dict(zip(places, _shortfall(model, fit, places), strict=True)) | tried
        brackets = [_bracket(tried, critical, side) for side in (-1, 1)]
        places = np.concatenate([np.linspace(*ends, 5)[1:-1] for ends in brackets])
    lower, upper = (
        side * math.inf
        if inside == outside
        else np.interp(critical, (tried[inside], tried[outside]), (inside, outside))
        for side, (inside, outside) in zip((-1, 1), brackets, strict=True)
    )
    return math.exp(lower), math.exp(upper)


def _bracket(tried: dict[float, float], critical: float, side: int) -> tuple[float, float]:
    """The outermost place within the interval, and the next beyond it, or itself if none is."""
    outwards = sorted(tried, reverse=side < 0)
    last = max(at for at, place in enumerate(outwards) if tried[place] <= critical)
    return outwards[last], outwards[min(last + 1, len(outwards) - 1)]


def _shortfall(model: FreeSearch, fit: Fit, log_rates: Floats) -> Floats:
    """√(2·(maximum − best log-likelihood)) at each log λ, which is nearly linear in it."""
    marks, hits = model.end_point(fit.table, softened=True)
    separations = (float(np.clip(np.nan_to_num(fit.parameters[0]), 0.3, 8.0)), 2.0)
    starts = []
    for log_rate in log_rates:
        log_share = min(max(math.log(marks) - log_rate, model.lower[-1]), 0.0)
        for mu in separations:
            nu = min(max(hits / ndtr(mu + ndtri_exp(log_share)), 0.05), 0.95)
            starts.append(Start((mu, nu, log_rate, log_share), held=(LOG_LAMBDA,)))
    multistart = maximize_from_starts(model, fit.table, starts, starts_per_fit=len(separations))
    return np.sqrt(2 * np.clip(fit.loglik - multistart.surface.loglik[multistart.best], 0, 1e12))
