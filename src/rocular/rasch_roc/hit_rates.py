"""A device's chance of a positive result against concentration, and the risks that follow."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from rocular.data.arrays import Flags, Floats, ratio
from rocular.data.panel import DevicePanel
from rocular.rasch_roc.noise import Noise
from rocular.rasch_roc.regression import Link, Predictors, Regression, regress
from rocular.rasch_roc.uncertain import Correlated, Uncertain, student_factor
from rocular.stats.estimates import critical_value

POINTS = {"c5": 0.05, "c50": 0.5, "c95": 0.95}
# A curve gets Finney's heterogeneity factor if both tests of its fit have a lower p.
POOR_FIT = 0.05
# An interval that reaches a thousandfold beyond the levels is called unbounded on that side.
_FURTHEST = np.log(1_000)


@dataclass(frozen=True, eq=False)
class Curve:
    """link(p) = a + b × (ln x − centre).

    Attributes:
        link: The link.
        line: a and b, with their errors.
        centre: The mean log concentration, which keeps the fit well conditioned.
    """

    link: Link
    line: Correlated
    centre: float

    def predictor(self, concentrations: Floats) -> Uncertain:
        """link(p) at concentrations above 0."""
        terms = Predictors.line(np.log(concentrations) - self.centre).multiplier
        return self.line.function(terms @ self.line.value, terms)

    def probability(self, concentrations: Floats) -> Floats:
        """The chance of a positive result at concentrations above 0."""
        return self.link.probability(self.predictor(concentrations).value)

    @property
    def critical_t(self) -> float:
        """Student's 97.5% point, which is the normal one without Finney's factor."""
        return float(critical_value(0.95, self.line.scatter_df))

    def fieller(self, probabilities: Floats) -> Floats:
        """Find ln Cq = centre + (link(q) − a) / b, and the ends of Fieller's 95% interval.

        The ends are where the curve's band meets q: the roots of (a + b x − link(q))² = t² Var(a +
        b x). They are NaN if the slope could be 0, as the interval is then unbounded.
        """
        intercept, slope = self.line.value
        rise, covariance = (
            self.link.quantile(probabilities) - intercept,
            self.line.binomial + self.line.scatter,
        )
        (of_intercept, shared), (_, of_slope) = self.critical_t**2 * covariance
        square = slope**2 - of_slope if slope**2 > of_slope else np.nan
        middle = (rise * slope + shared) / square
        reach = np.sqrt(middle**2 - (rise**2 - of_intercept) / square)
        return self.centre + np.array([ratio(rise, slope), middle - reach, middle + reach])


@dataclass(frozen=True, eq=False)
class HitCurve(Curve):
    """One device's curve, fitted by maximum likelihood.

    Attributes:
        levels: The levels in the fit: those above 0, and below any hook.
        positive: Their positive results.
        trials: Their results.
        deviance: The lack of fit, which is about chi-square.
        heterogeneity: How many times the binomial variances those of the line are.
    """

    levels: Floats
    positive: Floats
    trials: Floats
    deviance: float
    heterogeneity: float

    @property
    def df(self) -> int:
        """The degrees of freedom of the deviance."""
        return len(self.levels) - 2

    @property
    def p_fit(self) -> float:
        """The p-value of the test of lack of fit."""
        return float(special.chdtrc(self.df, self.deviance)) if self.df else np.nan

    def log_concentrations(self, probabilities: Floats) -> Floats:
        """Each ln Cq with Fieller's interval, or the profile likelihood's if that is unbounded."""
        found = self.fieller(probabilities)
        if self.line.value[1] > 0:
            for at in np.flatnonzero(np.isfinite(found[0]) & np.isnan(found[1])):
                found[1:, at] = self._profile_interval(probabilities[at], found[0, at])
        found[1, found[1] < np.log(self.levels[0]) - _FURTHEST] = -np.inf
        found[2, found[2] > np.log(self.levels[-1]) + _FURTHEST] = np.inf
        return found

    def _profile_interval(self, probability: float, estimate: float) -> list[float]:
        """The x₀ at which the best rising curve through (x₀, q) is t² h worse in deviance."""
        from scipy.optimize import brentq

        x, through = np.log(self.levels), float(self.link.quantile(np.array(probability)))
        cells, zeros = (self.positive, self.trials), np.zeros((len(x), 1), np.intp)
        best = self.link.terms(self.predictor(self.levels).value, *cells)[0].sum()
        flat = self.link.terms(np.full(len(x), through), *cells)[0].sum()

        def excess(point: float) -> float:
            slope = Predictors(zeros, (x - point)[:, None], 1e-9)
            fit = regress(slope, *cells, self.link, offset=through)
            height = fit.log_likelihood if fit.coefficients[0] > 0 else flat
            return float(2 * (best - height) - self.critical_t**2 * self.heterogeneity)

        ends = []
        for direction, edge in ((-1, min(x[0], estimate)), (1, max(x[-1], estimate))):
            far = edge + direction * _FURTHEST
            ends.append(brentq(excess, estimate, far) if excess(far) > 0 else direction * np.inf)
        return ends


class Bracket(NamedTuple):
    """What stands in for a curve when the likelihood has no maximum.

    Attributes:
        lower: The highest level with a negative result; NaN if there is none.
        upper: The lowest level with a positive result; NaN if there is none.
        levels: The number of levels above 0.
    """

    lower: float
    upper: float
    levels: int

    @property
    def reason(self) -> str:
        """Why there is no curve."""
        if self.levels < 2:
            return "only one level above 0 was tested" if self.levels else "only blanks were tested"
        if np.isnan(self.lower) or np.isnan(self.upper):
            return f"every result above 0 is {'positive' if np.isnan(self.lower) else 'negative'}"
        if self.lower == self.upper:
            return "only one level has both negative and positive results"
        if self.lower > self.upper:
            return "the positive results lie below the negative ones"
        return "negative and positive results do not overlap"


def bracket_if_separated(levels: Floats, positive: Floats, trials: Floats) -> Bracket | None:
    """The bracket of results that do not overlap, at ascending levels."""
    hits, misses = levels[positive > 0], levels[positive < trials]
    if len(hits) and len(misses) and misses[-1] > hits[0] and hits[-1] > misses[0]:
        return None
    ends = misses[-1] if len(misses) else np.nan, hits[0] if len(hits) else np.nan
    return Bracket(*ends, len(levels))


def fit_hit_curve(
    panel: DevicePanel, device: int, link: Link, noise: Noise, hook: float
) -> HitCurve | Bracket:
    """Fit one device's curve, as in Finney's probit analysis.

    If it fits badly, its covariance is multiplied by h = Pearson's χ² / df, and its intervals use
    Student's t on those df. That factor is too small for scatter, which weighs most on the mixed
    levels. So a device's scatter counts instead, if it has any and that gives more mid-curve.
    """
    used = panel.tested[device] & (panel.levels > 0) & (panel.levels < hook)
    levels, positive = panel.levels[used], panel.positive[device, used]
    trials, df = panel.trials[device, used], len(levels) - 2
    if bracket := bracket_if_separated(levels, positive, trials):
        return bracket
    centre = float(np.log(levels).mean())
    predictors = Predictors.line(np.log(levels) - centre)
    fit = regress(predictors, positive, trials, link)
    counts = np.array([positive, trials - positive])
    deviance = max(0.0, 2 * (np.sum(special.xlogy(counts, counts / trials)) - fit.log_likelihood))
    # A stray result in a far tail upsets Pearson's statistic, and small cells the deviance.
    pearson = float(np.sum(fit.scores**2 / np.maximum(fit.weights, 1e-300)))
    binomial = predictors.covariance(fit.weights)
    line, factor = Correlated(fit.coefficients, binomial, 0 * binomial), 1.0
    if df and special.chdtrc(df, min(pearson, deviance)) < POOR_FIT:
        factor = pearson / df
        line = Correlated(fit.coefficients, 0 * binomial, factor * binomial, df)
    if noise.components[device]:
        extra = _from_scatter(noise, device, used, predictors, fit, link)
        middle = predictors.sums(fit.weights)
        between = 1 + float(middle @ extra @ middle) / float(middle @ binomial @ middle)
        if between > factor * student_factor(line.scatter_df):
            factor = between
            line = Correlated(fit.coefficients, binomial, extra)
    return HitCurve(link, line, centre, levels, positive, trials, deviance, factor)


def _from_scatter(
    noise: Noise,
    device: int,
    used: Flags,
    predictors: Predictors,
    fit: Regression,
    link: Link,
) -> Floats:
    """The covariance that the device's scatter adds to a and b, by their slopes in the counts."""
    z = predictors.predict(fit.coefficients)
    per_positive = np.exp(link.log_density(z) - link.log_chance(z) - link.log_miss(z))
    slopes = predictors.covariance(fit.weights) @ predictors.multiplier.T * per_positive
    return noise.covariances(device, used, slopes)[1]


class PopulationRisks(NamedTuple):
    """The chances of a wrong decision on a sample from a population.

    Attributes:
        false_positive: P(below the limit and positive).
        false_negative: P(at or above the limit and negative).
        wrong_if_positive: P(below the limit | positive).
        wrong_if_negative: P(at or above the limit | negative).
    """

    false_positive: float
    false_negative: float
    wrong_if_positive: float
    wrong_if_negative: float


def population_risks(
    probability: Floats, concentrations: Floats, weights: Floats, limit: float
) -> PopulationRisks:
    """Weigh the chance of a positive result by how often each concentration occurs.

    Example:
        >>> chance, levels = np.array([0.2, 0.9]), np.array([10.0, 40.0])
        >>> np.round(population_risks(chance, levels, np.array([3.0, 1.0]), 25), 3)
        array([0.15 , 0.025, 0.4  , 0.04 ])
    """
    below, share = concentrations < limit, weights / weights.sum()
    positive, negative = share * probability, share * (1 - probability)
    false_positive, false_negative = float(positive[below].sum()), float(negative[~below].sum())
    return PopulationRisks(
        false_positive,
        false_negative,
        float(ratio(false_positive, positive.sum())),
        float(ratio(false_negative, negative.sum())),
    )
