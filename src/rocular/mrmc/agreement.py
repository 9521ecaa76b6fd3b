"""How well readers agree with each other, whatever the truth.

Each statistic takes a matrix of readers × cases, with NaN where a case was not read, and gives its
value under each column of case weights.
"""

from collections.abc import Callable, Sequence

import numpy as np

from rocular.data.arrays import Floats, Row, ratio
from rocular.data.study import Reading, Truth
from rocular.empirical.figure_of_merit import Rate
from rocular.mrmc.covariance import binomial, sample_size
from rocular.options.shared import Seed
from rocular.stats.estimates import Estimate, WilsonEstimate
from rocular.stats.resampling import Resampler, bias_corrected_interval

Statistic = Callable[[Floats], Floats]


def as_matrix(truth: Truth, readings: Sequence[Reading], values: Sequence[Floats]) -> Floats:
    """Lay out a value of each case read as readers × cases."""
    matrix = np.full((len(readings), truth.cases.height), np.nan)
    for row, reading, own in zip(matrix, readings, values, strict=True):
        row[reading.cases] = own
    return matrix


def icc(ratings: Floats, weights: Floats) -> Floats:
    """ICC(2,1) of Shrout and Fleiss (1979): σ²(case) / (σ²(case) + σ²(reader) + σ²(error)).

    The variances solve the equations of Henderson's first method. Where everyone read every case,
    those are the equations of the two-way analysis of variance.
    """
    read = ~np.isnan(ratings)
    x = np.where(read, ratings - np.nanmean(ratings), 0)
    of_case, of_reader = read.sum(axis=0), read @ weights
    total, cases, readers = of_case @ weights, (of_case > 0) @ weights, (of_reader > 0).sum(axis=0)
    mean = (x.sum(axis=0) @ weights) ** 2 / total
    squares = [
        np.nan_to_num(ratio(x.sum(axis=0) ** 2, of_case)) @ weights - mean,
        np.nansum(ratio((x @ weights) ** 2, of_reader), axis=0) - mean,
        (x**2).sum(axis=0) @ weights - mean,
    ]
    k_case, k_reader = of_case**2 @ weights / total, (of_reader**2).sum(axis=0) / total
    expected = [
        [total - k_case, cases - k_reader, cases - 1],
        [readers - k_case, total - k_reader, readers - 1],
        [total - k_case, total - k_reader, total - 1],
    ]
    equations = np.moveaxis(np.array(expected, np.float64), -1, 0)
    variances = (np.linalg.pinv(equations) @ np.transpose(squares)[..., None])[..., 0]
    solvable = np.linalg.matrix_rank(equations) == 3
    return np.where(
        solvable, variances[:, 0] / np.where(squares[2] > 0, variances.sum(axis=1), np.nan), np.nan
    )


def fleiss_kappa(calls: Floats, weights: Floats) -> Floats:
    """(observed − chance)/(1 − chance), with chance = π² + (1 − π)² (Fleiss 1971)."""
    observed, positive = _observed_agreement(calls, weights)
    return 1 - ratio(1 - observed, 2 * positive * (1 - positive))


def gwet_ac1(calls: Floats, weights: Floats) -> Floats:
    """The same with chance = 2π(1 − π) (Gwet 2008), which does not near 1 when calls are rare."""
    observed, positive = _observed_agreement(calls, weights)
    return 1 - ratio(1 - observed, 1 - 2 * positive * (1 - positive))


def _observed_agreement(calls: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean share of a case's pairs of readers who agree, and the mean share π who say yes."""
    n, yes = np.sum(~np.isnan(calls), axis=0), np.nansum(calls, axis=0)
    agree = 1 - ratio(2 * yes * (n - yes), n * (n - 1))

    def mean(values: Floats) -> Floats:
        return ratio(np.nan_to_num(values) @ weights, ~np.isnan(values) @ weights)

    return mean(agree), mean(ratio(yes, n))


def weighted_kappa(pair: Floats, weights: Floats) -> Floats:
    """1 − mean (x − y)² / its value by chance. For calls of 0 and 1, this is Cohen's kappa."""
    both = ~np.isnan(pair).any(axis=0)
    x, y = np.where(both, pair - np.nanmean(pair), 0)
    mean_x, mean_y, squares, product = ratio(
        np.array([x, y, x**2 + y**2, x * y]) @ weights, both @ weights
    )
    chance = squares - 2 * mean_x * mean_y
    return np.asarray(1 - (squares - 2 * product) / np.where(chance > 0, chance, np.nan))


def with_intervals(
    statistics: Sequence[Statistic], resampler: Resampler, draws: int, rng: Seed, level: float
) -> list[tuple[float, float, float]]:
    """Give each statistic with an interval from its draws, unless those all agree."""
    ones = np.ones((resampler.truth.cases.height, 1))
    batches = [[each(weights) for each in statistics] for weights in resampler.weights(draws, rng)]
    results, units = [], sum(map(len, resampler.strata))
    for statistic, drawn in zip(statistics, np.hstack(batches), strict=True):
        value, defined = float(statistic(ones)[0]), drawn[np.isfinite(drawn)]
        lower = upper = np.nan
        if len(defined) > draws / 2 and np.ptp(defined) > 1e-12:
            lower, upper = bias_corrected_interval(value, defined, units, level)
        results.append((value, lower, upper))
    return results


def agreement_with(truth: Truth, reading: Reading, calls: Floats, level: float) -> Row:
    """The shares of a comparator's positive and negative calls that a reading repeats.

    `calls` has the reading's row and then the comparator's.
    """
    own, theirs = calls[:, reading.cases]
    row: Row = {}
    for name, call in (("positive_agreement", 1), ("negative_agreement", 0)):
        rate = Rate.of_cases(own == call, among=theirs == call)
        if size := sample_size(truth, reading, rate):
            se = np.sqrt(binomial(truth, [reading], [rate]).covariance[0, 0])
            lower, upper = WilsonEstimate(Estimate(rate.value(), se), size).interval(level)
            row |= {name: rate.value(), f"{name}_lower": lower, f"{name}_upper": upper}
    return row
