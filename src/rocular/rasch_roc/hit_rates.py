"""A device's chance of a positive result against concentration, and the risks that follow."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from rocular.data.arrays import Floats, ratio
from rocular.data.panel import DevicePanel
from rocular.rasch_roc.regression import Link, Predictors, Scatter, extra_scatter, regress
from rocular.rasch_roc.uncertain import Correlated, Uncertain
from rocular.stats.estimates import critical_value


@dataclass(frozen=True, eq=False)
class HitCurve:
    """link(p) = a + b × (ln x − centre), fitted by maximum likelihood to the levels above 0.

    Attributes:
        link: Logit or probit.
        line: a and b. Their errors include the scatter of the levels about the curve.
        centre: The mean log concentration, which keeps the fit well conditioned.
        deviance: The lack of fit, which is about chi-square.
        df: The number of levels less 2.
    """

    link: Link
    line: Correlated
    centre: float
    deviance: float
    df: int

    def predictor(self, concentrations: Floats) -> Uncertain:
        """link(p) at concentrations above 0."""
        terms = Predictors.line(np.log(concentrations) - self.centre).multiplier
        return self.line.function(terms @ self.line.value, terms)

    def probability(self, concentrations: Floats) -> Floats:
        """The chance of a positive result at concentrations above 0."""
        return self.link.probability(self.predictor(concentrations).value)

    def log_concentrations(self, probabilities: Floats) -> Floats:
        """Find ln Cq = centre + (link(q) − a) / b, and the ends of Fieller's 95% interval.

        The ends are where the curve's band meets q: the roots of (a + b x − link(q))² = t² Var(a +
        b x). They are NaN if the slope could be 0, as the interval is then unbounded.
        """
        intercept, slope = self.line.value
        rise, t = (
            self.link.quantile(probabilities) - intercept,
            critical_value(0.95, self.line.each(slice(None)).df)[1],
        )
        (of_intercept, shared), (_, of_slope) = t**2 * (self.line.binomial + self.line.scatter)
        square = slope**2 - of_slope if slope**2 > of_slope else np.nan
        middle = (rise * slope + shared) / square
        reach = np.sqrt(middle**2 - (rise**2 - of_intercept) / square)
        return self.centre + np.array([ratio(rise, slope), middle - reach, middle + reach])

    @property
    def p_fit(self) -> float:
        """The p-value of the test of lack of fit."""
        return float(special.chdtrc(self.df, self.deviance)) if self.df else np.nan


class Bracket(NamedTuple):
    """What stands in for a curve when negative and positive results do not overlap.

    Attributes:
        lower: The highest level with a negative result; NaN if there is none.
        upper: The lowest level with a positive result; NaN if there is none.
    """

    lower: float
    upper: float


def fit_hit_curve(
    panel: DevicePanel, device: int, link: Link, least: Scatter
) -> HitCurve | Bracket:
    """Fit one device's curve. If results do not overlap, the likelihood has no maximum.

    A steep curve has too few mixed levels to show its own scatter, so it gets at least that of
    the whole panel, `least`, which is in logits.
    """
    used = panel.tested[device] & (panel.levels > 0)
    levels, trials = panel.levels[used], panel.trials[device, used]
    positive, negative = panel.positive[device, used], panel.negative[device, used]
    hits, misses = levels[positive > 0], levels[negative > 0]
    if not (len(hits) and len(misses) and misses[-1] > hits[0] and hits[-1] > misses[0]):
        return Bracket(misses[-1] if len(misses) else np.nan, hits[0] if len(hits) else np.nan)
    centre = float(np.log(levels).mean())
    predictors = Predictors.line(np.log(levels) - centre)
    fit = regress(predictors, positive, trials, link)
    own = extra_scatter(predictors, fit, trials)
    per_logit = 0.25 / np.exp(link.log_density(np.zeros(1))[0])
    scatter = Scatter(
        max(own.variance, least.variance * per_logit**2),
        max((each.df for each in (own, least) if each.df < np.inf), default=np.inf),
    )
    binomial = predictors.covariance(fit.weights)
    extra = predictors.information(scatter.variance * (1 - 1 / trials) * fit.weights**2)
    line = Correlated(fit.coefficients, binomial, binomial @ extra @ binomial, scatter.df)
    saturated = np.sum(special.xlogy([positive, negative], np.array([positive, negative]) / trials))
    deviance = max(0.0, 2 * (saturated - fit.log_likelihood))
    return HitCurve(link, line, centre, deviance, len(levels) - 2)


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
