"""One threshold's sensitivity, specificity, likelihood ratios and predictive values."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from rocular.data.arrays import Flags, Floats, Indices, Row, reaches
from rocular.data.study import Reading, Truth
from rocular.empirical.figure_of_merit import Rate
from rocular.mrmc.contrasts import Contrast, mean_over_readers
from rocular.mrmc.covariance import binomial, groups_of
from rocular.stats.estimates import Estimate, WilsonEstimate

# A value, and its lower and upper limits.
Limited = tuple[float, float, float]

# Enough for every point of a scale from 0 to 100.
MOST_THRESHOLDS = 101


@dataclass(frozen=True, eq=False)
class Calls:
    """The readers' true- and false-positive fractions at one threshold.

    Attributes:
        fractions: 2 × readers: the true-positive fractions, then the false-positive ones.
        covariance: 2 × readers × 2 × readers: their covariance over cases or clusters.
        sizes: 2 × readers: the cases or clusters behind each.
    """

    fractions: Floats
    covariance: Floats
    sizes: Indices

    def of_reader(self, at: int) -> "Calls":
        """One reader's own part."""
        own = slice(at, at + 1)
        return Calls(self.fractions[:, own], self.covariance[:, own, :, own], self.sizes[:, own])

    def linear(self, weights: tuple[float, float]) -> Contrast:
        """The readers' mean of a weighted sum of the two fractions."""
        covariance = np.einsum("a,aibj,b->ij", weights, self.covariance, weights)
        values = np.array(weights) @ self.fractions
        return mean_over_readers(values, covariance.sum(), covariance.trace())


def positive_calls(
    panel: Sequence[Reading], thresholds: Floats
) -> Iterator[tuple[float, list[Flags]]]:
    """Each threshold from the highest down, with the cases that each reader calls positive.

    By default the readers' decisions come first, at a threshold of NaN, and then every rating.
    """
    ratings = [each.case_ratings() for each in panel]
    if not len(thresholds):
        decisions = [each.decisions for each in panel if each.decisions is not None]
        if len(decisions) == len(panel):
            yield np.nan, decisions
        given = np.unique(np.concatenate(ratings))
        given = given[~np.isnan(given)] if len(given) > 1 else np.nan_to_num(given)
        spread = np.linspace(0, len(given) - 1, min(len(given), MOST_THRESHOLDS))
        thresholds = given[spread.round().astype(np.intp)]
    for threshold in thresholds[::-1].tolist():
        yield threshold, [reaches(own, threshold) for own in ratings]


def count_calls(truth: Truth, readings: Sequence[Reading], positive: Sequence[Flags]) -> Calls:
    """Count the positive calls in readings that hold both classes."""
    twice, shape = [*readings, *readings], (2, len(readings))
    rates = [
        Rate.of_cases(called, among=reading.diseased == diseased)
        for diseased in (True, False)
        for reading, called in zip(readings, positive, strict=True)
    ]
    sizes = [
        rate.rests_on(groups_of(truth, reading)[1]).sum()
        for reading, rate in zip(twice, rates, strict=True)
    ]
    estimates = binomial(truth, twice, rates)
    return Calls(
        estimates.values.reshape(shape),
        estimates.covariance.reshape(shape * 2),
        np.reshape(sizes, shape),
    )


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    """What follows from the readers' mean calls, each estimate with its interval."""

    calls: Calls
    level: float
    classic: bool

    def row(self, prevalence: float | None) -> Row:
        """Every measure and the ends of its interval. Predictive values need a prevalence."""
        true, false = self._means
        positive, negative = self._ratio(true, false), self._ratio(1 - true, 1 - false)
        measures = {"sensitivity": self._share(0), "specificity": _complement(self._share(1))}
        measures |= {"positive_lr": positive, "negative_lr": negative}
        if prevalence is not None:
            measures["ppv"] = _after(prevalence, positive)
            measures["npv"] = _complement(_after(prevalence, negative))
        return {
            name + end: value
            for name, limited in measures.items()
            for end, value in zip(("", "_lower", "_upper"), limited, strict=True)
        }

    @cached_property
    def _means(self) -> Floats:
        return np.asarray(self.calls.fractions.mean(axis=1))

    def _share(self, which: int) -> Limited:
        estimate = self.calls.linear((1 - which, which)).estimate(None, classic=self.classic)
        share = WilsonEstimate(estimate, int(self.calls.sizes[which].min()))
        return estimate.value, *share.interval(self.level)

    def _ratio(self, true: float, false: float) -> Limited:
        """A likelihood ratio, with the delta method's interval for its logarithm."""
        if not true or not false:
            return 0.0 if false else math.inf if true else math.nan, math.nan, math.nan
        error = self.calls.linear((1 / true, -1 / false)).estimate(None, classic=self.classic)
        logarithm = Estimate(math.log(true / false), error.se, error.df)
        lower, upper = np.exp(logarithm.interval(self.level, (-700, 700)))
        return true / false, lower, upper


def _complement(limited: Limited) -> Limited:
    value, lower, upper = limited
    return 1 - value, 1 - upper, 1 - lower


def _after(prevalence: float, likelihood_ratio: Limited) -> Limited:
    """The chance of disease after a result with this likelihood ratio, by Bayes's rule."""
    with np.errstate(divide="ignore"):
        value, lower, upper = special.expit(special.logit(prevalence) + np.log(likelihood_ratio))
    return value, lower, upper
