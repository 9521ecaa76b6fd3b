"""The published formulas, maximised by a general optimiser: the fitter's slow twin."""

import numpy as np
from scipy import integrate, optimize
from scipy.special import ndtr, xlogy


def rates(model, parameters, z, shares=(1,)):
    """FPF and TPF at the thresholds z."""
    if model == "binormal":
        a, b = parameters
        return ndtr(-z), ndtr(a - b * z)
    if model == "cbm":
        mu, alpha = parameters
        return ndtr(-z), (1 - alpha) * ndtr(-z) + alpha * ndtr(mu - z)
    if model == "proproc":
        c, d_a = parameters
        r = d_a * np.sqrt(1 + c * c)
        z = np.maximum(z, r / (4 * c)) if c < 0 else np.minimum(z, r / (4 * c))
        return tuple(
            ndtr(-slope * z + side * r / 2) + ndtr(-slope * z + r / (2 * c)) - (c > 0)
            for slope, side in ((1 - c, -1), (1 + c, 1))
        )
    mu, lam, nu = parameters
    clear, missed = np.exp(-lam * ndtr(-z)), 1 - nu * ndtr(mu - z)
    return 1 - clear, 1 - clear * sum(f * missed**s for s, f in enumerate(shares, 1))


def area(model, parameters, shares=(1,)):
    z = np.sinh(np.linspace(5, -5, 20_001))
    x, y = rates(model, parameters, z, shares)
    return integrate.trapezoid(np.r_[0, y, 1], np.r_[0, x, 1])


def probabilities(model, parameters, z, shares=(1,)):
    return -np.diff(rates(model, parameters, z, shares), prepend=1, append=0)


def loglik(model, parameters, z, counts, shares=(1,)):
    return xlogy(counts, np.maximum(probabilities(model, parameters, z, shares), 1e-30)).sum()


BOUNDS = {
    "binormal": [(-5, 8), (0.05, 8)],
    "cbm": [(0, 9), (0, 1)],
    "proproc": [(-0.9, 0.9), (0, 6)],
    "search": [(0, 9), (0.001, 30), (0, 1)],
}


def fit(model, counts, *, free=False, shares=(1,), starts=3, bounds=None):
    """The best log-likelihood from random starts, with its parameters and thresholds."""
    rng, counts, bounds = np.random.default_rng(0), np.array(counts), bounds or BOUNDS[model]
    pinned = [-np.inf] if model == "search" and not free else []
    size, thresholds = len(bounds), counts.shape[1] - 1 - len(pinned)

    def unpack(x):
        return x[:size], np.r_[pinned, np.cumsum(x[size:])]

    results = [
        optimize.minimize(
            lambda x: -loglik(model, *unpack(x), counts, shares),
            [rng.uniform(low, min(high, max(low, 3))) for low, high in bounds]
            + [-0.3]
            + [2.5 / thresholds] * (thresholds - 1),
            method="SLSQP",
            bounds=bounds + [(-8, 8)] + [(1e-4, 9)] * (thresholds - 1),
            options={"ftol": 1e-11, "maxiter": 200},
        )
        for _ in range(starts)
    ]
    best = min(results, key=lambda result: result.fun)
    return -best.fun, *unpack(best.x)


def counts_table(**readers):
    """A counts table from each reader's non-diseased and diseased counts."""
    rows = [
        (reader, truth, rating, count)
        for reader, classes in readers.items()
        for truth, row in enumerate(classes)
        for rating, count in enumerate(row)
    ]
    return dict(zip(("reader", "truth", "rating", "count"), zip(*rows, strict=True), strict=True))
