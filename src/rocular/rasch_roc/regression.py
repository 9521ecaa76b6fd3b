"""Binomial regression, and the scatter about it that binomial sampling does not explain."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from rocular.data.arrays import Floats, Indices, sum_by

_MOST_STEPS = 500

# If the residuals' squares are expected to sum to less, one stray result would pass for scatter.
_LEAST_INFORMATION = 2


class Link(NamedTuple):
    """A distribution symmetric about 0: its quantiles, log probabilities and log density."""

    quantile: Callable[[Floats], Floats]
    log_chance: Callable[[Floats], Floats]
    log_density: Callable[[Floats], Floats]

    def probability(self, predictor: Floats) -> Floats:
        """The chance of a positive result."""
        return np.exp(self.log_chance(predictor))


LINKS = {
    "logit": Link(
        special.logit, special.log_expit, lambda z: special.log_expit(z) + special.log_expit(-z)
    ),
    "probit": Link(special.ndtri, special.log_ndtr, lambda z: -(z**2 + np.log(2 * np.pi)) / 2),
}


@dataclass(frozen=True, eq=False)
class Predictors:
    """A sparse design matrix: each cell's few terms, as a coefficient and a multiplier.

    Attributes:
        coefficient: Cells by terms.
        multiplier: Cells by terms.
        ridge: A slight pull of the coefficients towards 0, for a design that cannot fix them all.
    """

    coefficient: Indices
    multiplier: Floats
    ridge: float = 0.0

    @classmethod
    def line(cls, x: Floats, ridge: float = 0.0) -> "Predictors":
        """An intercept and a slope."""
        return cls(np.tile([0, 1], (len(x), 1)), np.column_stack([np.ones_like(x), x]), ridge)

    @property
    def size(self) -> int:
        """The number of coefficients."""
        return int(self.coefficient.max()) + 1

    def predict(self, coefficients: Floats) -> Floats:
        """X β."""
        return np.asarray(np.sum(coefficients[self.coefficient] * self.multiplier, axis=1))

    def sums(self, values: Floats) -> Floats:
        """X′ v."""
        terms = self.multiplier * values[:, None]
        return sum_by(self.coefficient.ravel(), terms.ravel(), self.size)

    def information(self, weights: Floats) -> Floats:
        """X′ diag(w) X, with the ridge."""
        size = self.size
        pairs = self.coefficient[:, :, None] * size + self.coefficient[:, None, :]
        terms = self.multiplier[:, :, None] * self.multiplier[:, None, :] * weights[:, None, None]
        sums = sum_by(pairs.ravel(), terms.ravel(), size**2).reshape(size, size)
        return sums + self.ridge * np.eye(size)

    def covariance(self, weights: Floats) -> Floats:
        """The inverse of the information."""
        return np.asarray(np.linalg.inv(self.information(weights)))

    def variances(self, covariance: Floats) -> Floats:
        """The diagonal of X C X′."""
        among = covariance[self.coefficient[:, :, None], self.coefficient[:, None, :]]
        return np.asarray(np.einsum("cs,cst,ct->c", self.multiplier, among, self.multiplier))


class Regression(NamedTuple):
    """The coefficients, and each cell's score and expected information on the link's scale."""

    coefficients: Floats
    log_likelihood: float
    scores: Floats
    weights: Floats


def regress(predictors: Predictors, positive: Floats, trials: Floats, link: Link) -> Regression:
    """Maximise the binomial likelihood by Fisher scoring. The caller sees that a maximum exists."""

    def at(coefficients: Floats) -> Regression:
        z, negative = predictors.predict(coefficients), trials - positive
        log_p, log_q, log_density = link.log_chance(z), link.log_chance(-z), link.log_density(z)
        up, down = np.exp(log_density - log_p), np.exp(log_density - log_q)
        penalty = predictors.ridge * (coefficients @ coefficients) / 2
        height = float(positive @ log_p + negative @ log_q - penalty)
        return Regression(coefficients, height, positive * up - negative * down, trials * up * down)

    fit = at(np.zeros(predictors.size))
    for _ in range(_MOST_STEPS):
        gradient = predictors.sums(fit.scores) - predictors.ridge * fit.coefficients
        step = np.linalg.solve(predictors.information(fit.weights), gradient)
        if step @ gradient < 1e-14:
            break
        rounding = 1e-12 * abs(fit.log_likelihood)
        while (ahead := at(fit.coefficients + step)).log_likelihood < fit.log_likelihood - rounding:
            step /= 2
        fit = ahead
    return fit


class Scatter(NamedTuple):
    """The variance τ² of cells about a regression, on the link's scale, and its freedom."""

    variance: float
    df: float


def extra_scatter(predictors: Predictors, fit: Regression, trials: Floats) -> Scatter:
    """Estimate the scatter by restricted likelihood, in the regression linearised at its fit.

    A cell of n trials and information W has the working variance 1/W + τ² (n − 1)/n.
    """
    share, variance = 1 - 1 / trials, 0.0
    for _ in range(_MOST_STEPS):
        shrinkage = 1 / (1 + variance * share * fit.weights)
        weights, scores = fit.weights * shrinkage, fit.scores * shrinkage
        covariance = predictors.covariance(weights)
        scores = scores - weights * predictors.predict(covariance @ predictors.sums(scores))
        freedom = np.maximum(1 - weights * predictors.variances(covariance), 0)
        expected, information = (float(freedom @ (share * weights) ** k) for k in (1, 2))
        if variance == 0 and expected < _LEAST_INFORMATION:
            return Scatter(0.0, np.inf)
        before = variance
        variance = max(0.0, variance + (float(share @ scores**2) - expected) / information)
        if abs(variance - before) <= 1e-4 * variance:
            break
    return Scatter(variance, max(1.0, expected**2 / information))
