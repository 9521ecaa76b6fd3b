"""Look for a second dimension in the residuals, against panels that have none."""

from typing import NamedTuple

import numpy as np

from rocular.data.arrays import Floats
from rocular.rasch_model.fit import RaschFit
from rocular.rasch_roc.scales import expected_cells, joint_covariance
from rocular.rasch_roc.scorings import Scored

SIMULATED_PANELS = 200
_MOST_COMPONENTS = 4


class ResidualComponents(NamedTuple):
    """The first eigenvalues of the panel, and those of each simulated panel in a row."""

    eigenvalues: Floats
    simulated: Floats
    levels: int


def residual_components(
    scored: Scored, fit: RaschFit, rng: np.random.Generator
) -> ResidualComponents | None:
    """Find the principal components of the standardised residuals, correlated between levels.

    The usual rule, that the first eigenvalue should be below 2, fails with few devices: a perfect
    5 × 18 panel gives about 7. So panels are drawn from the fit, and each is refitted by one
    Newton step. None with fewer than three devices or levels to compare.
    """
    probability, weights = expected_cells(scored, fit)
    devices, levels = fit.persons.fitted, np.count_nonzero(weights, axis=0) > 1
    count = min(devices.sum() - 2, levels.sum() - 2, _MOST_COMPONENTS)
    if count < 1:
        return None
    inside, covariance = weights > 0, joint_covariance(weights, fit)
    trials = np.where(inside, scored.trials, 0).round().astype(np.int64)
    sd = np.sqrt(np.where(inside, weights, 1))

    def eigenvalues(residuals: Floats) -> Floats:
        z = (residuals / sd)[np.ix_(devices, levels)]
        z -= z.mean(axis=0)
        z /= np.linalg.norm(z, axis=0) + 1e-6
        products = z @ z.T if len(z) < len(z.T) else z.T @ z
        return np.asarray(np.linalg.eigvalsh(products)[::-1][:count])

    def simulate() -> Floats:
        residuals = rng.binomial(trials, probability) - trials * probability
        step = covariance @ np.append(residuals.sum(axis=1), -residuals.sum(axis=0))
        return np.asarray(residuals - weights * np.subtract.outer(*np.split(step, [len(devices)])))

    observed = eigenvalues(np.where(inside, scored.successes - trials * probability, 0))
    simulated = np.array([eigenvalues(simulate()) for _ in range(SIMULATED_PANELS)])
    return ResidualComponents(observed, simulated, int(levels.sum()))


def unexplained_share(scored: Scored, fit: RaschFit) -> float:
    """The share of the variance of the cells' rates that the measures leave unexplained."""
    probability, weights = expected_cells(scored, fit)
    inside = weights > 0
    rates = scored.successes[inside] / scored.trials[inside]
    return float(np.mean((rates - probability[inside]) ** 2) / (rates.var() or np.nan))
