"""Look for a second dimension in the residuals, against panels that have none."""

import numpy as np

from rocular.data.arrays import Floats, Indices
from rocular.progress import tracked
from rocular.rasch_model.components import MOST_COMPONENTS, ResidualComponents, first_eigenvalues
from rocular.rasch_model.fit import RaschFit
from rocular.rasch_roc.scales import expected_cells, joint_covariance
from rocular.rasch_roc.scorings import Scored

SIMULATED_PANELS = 200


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
    count = min(devices.sum() - 2, levels.sum() - 2, MOST_COMPONENTS)
    if count < 1:
        return None
    inside, covariance = weights > 0, joint_covariance(weights, fit)
    trials = np.where(inside, scored.trials, 0).round().astype(np.int64)
    sd = np.sqrt(np.where(inside, weights, 1))

    draw = _draw_cumulative if scored.cumulative else _draw_cells

    def eigenvalues(residuals: Floats) -> Floats:
        return first_eigenvalues((residuals / sd)[np.ix_(devices, levels)], count)

    def simulate() -> Floats:
        drawn = draw(trials, probability, rng)
        residuals = np.where(inside, drawn - trials * probability, 0)
        step = covariance @ np.append(residuals.sum(axis=1), -residuals.sum(axis=0))
        return np.asarray(residuals - weights * np.subtract.outer(*np.split(step, [len(devices)])))

    observed = eigenvalues(np.where(inside, scored.successes - trials * probability, 0))
    draws = tracked("Simulating residuals", range(SIMULATED_PANELS))
    simulated = np.array([eigenvalues(simulate()) for _ in draws])
    return ResidualComponents(observed, simulated, int(levels.sum()))


def _draw_cells(trials: Indices, probability: Floats, rng: np.random.Generator) -> Indices:
    return rng.binomial(trials, probability)


def _draw_cumulative(trials: Indices, probability: Floats, rng: np.random.Generator) -> Indices:
    """Deal each device's results out to the levels, and count them from each level up."""
    reach = np.minimum.accumulate(np.where(trials > 0, probability, 1), axis=1)
    shares = -np.diff(reach, axis=1, prepend=1, append=0)
    dealt = rng.multinomial(trials.max(axis=1), shares)
    return np.cumsum(dealt[:, :0:-1], axis=1)[:, ::-1]


def unexplained_share(scored: Scored, fit: RaschFit) -> float:
    """The share of the variance of the cells' rates that the measures leave unexplained."""
    probability, weights = expected_cells(scored, fit)
    inside = weights > 0
    rates = scored.successes[inside] / scored.trials[inside]
    return float(np.mean((rates - probability[inside]) ** 2) / (rates.var() or np.nan))
