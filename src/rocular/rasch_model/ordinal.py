"""The rating-scale and partial-credit models, by conditional maximum likelihood.

    ln P(score k) / P(score k − 1) = the row's measure − the column's threshold k

A column's measure is the mean of its thresholds. In Andrich's rating scale, all columns have their
thresholds at the same distances from that mean. In Masters's partial credit, each has its own.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocular.data.arrays import Flags, Floats, Indices, ratio
from rocular.progress import report
from rocular.rasch_model.polytomous import Conditional, Patterns, given_totals, locate

Ends = tuple[Indices, Indices]

_MOST_STEPS = 60
_LONGEST_STEP = 2.0
# The last step is taken too, which leaves an error of about this squared.
_TOLERANCE = 1e-4
# Less information than this, in some direction, shows a measure that is infinite or not linked.
_LEAST_INFORMATION = 1e-6


class Core(NamedTuple):
    """The part of a table that tells of the columns' thresholds.

    Attributes:
        rows: Whether each row is in it.
        columns: Whether each column is.
        counts: Those columns' counts of each category, in those rows.
        allowed: The categories that each of them can have.
    """

    rows: Flags
    columns: Flags
    counts: Floats
    allowed: Flags


def ends_of(allowed: Flags) -> Ends:
    """Each column's lowest and highest category."""
    return allowed.argmax(axis=1), allowed.shape[1] - 1 - allowed[:, ::-1].argmax(axis=1)


def find_core(
    scores: Indices, categories: int, shared: bool, anchored: Flags | bool = False
) -> Core:
    """Set aside extreme rows and columns, and categories without an answer, until none is left.

    A row with one answer, or with the lowest or highest total, is settled by its total.
    """
    rows, columns = np.ones(len(scores), bool), np.ones(scores.shape[1], bool)
    anchored = np.broadcast_to(anchored, len(columns))
    while True:
        part = scores[rows][:, columns]
        counts = np.column_stack([np.sum(part == k, axis=0) for k in range(categories)]) * 1.0
        allowed = np.broadcast_to(counts.any(axis=0), counts.shape) if shared else counts > 0
        lowest, highest = ends_of(allowed)
        answered = part >= 0
        above, below = answered & (part > lowest), answered & (part < highest)
        kept_rows = above.any(axis=1) & below.any(axis=1) & (answered.sum(axis=1) > 1)
        kept_columns = above.any(axis=0) & below.any(axis=0)
        # An anchor needs no estimate, and still links the others if its answers are all alike.
        kept_columns |= anchored[columns] & answered.any(axis=0) & (lowest < highest)
        if kept_rows.all() and kept_columns.all():
            return Core(rows, columns, counts, allowed)
        rows[rows], columns[columns] = kept_rows, kept_columns


@dataclass(frozen=True, eq=False)
class Calibration:
    """The columns' thresholds.

    Attributes:
        core: The rows, columns and categories that were fitted.
        patterns: Those rows, grouped.
        parameters: Each fitted column's measure, and then the free terms κ of β = k × measure + κ.
        covariance: Their covariance.
        design: How β, by column and category, follows from them.
        ends: For each column, the two categories between which its measure is the mean threshold.
        free: Whether each parameter was estimated.
        log_likelihood: The conditional log-likelihood.
        probabilities: Each group's chances given its total, by column and category.
    """

    core: Core
    patterns: Patterns
    parameters: Floats
    covariance: Floats
    design: Floats
    ends: Ends
    free: Flags
    log_likelihood: float
    probabilities: Floats

    @property
    def measures(self) -> Floats:
        """The mean threshold of each fitted column."""
        return self.parameters[: len(self.design)]

    @property
    def measure_covariance(self) -> Floats:
        """Their covariance."""
        return self.covariance[: len(self.design), : len(self.design)]

    @property
    def beta(self) -> Floats:
        """The sums of thresholds; infinite for a category that a column does not have."""
        return np.where(self.core.allowed, self.design @ self.parameters, np.inf)

    def thresholds(self, *, relative: bool) -> tuple[Floats, Floats]:
        """Each column's thresholds and their errors, if `relative` from its own measure.

        They are NaN beside an empty category.
        """
        steps, allowed = np.diff(self.design, axis=1), self.core.allowed
        if relative:
            steps[:, :, : len(steps)] = 0
        known = np.where(allowed[:, 1:] & allowed[:, :-1], 1, np.nan)
        variance = np.sum(steps @ self.covariance * steps, axis=2)
        return known * (steps @ self.parameters), known * np.sqrt(np.maximum(variance, 0))


def mean_thresholds(beta: Floats, ends: Ends) -> Floats:
    """Each column's mean threshold between two categories, from its sums of thresholds."""
    (lowest, highest), column = ends, np.arange(len(beta))
    return ratio(beta[column, highest] - beta[column, lowest], (highest - lowest) * 1.0)


def _design(allowed: Flags, ends: Ends, shared: bool) -> Floats:
    """κ is 0 at a column's two ends, so its measure is its mean threshold between them."""
    (columns, categories), (lowest, highest) = allowed.shape, ends
    k = np.arange(categories)
    column, category = np.nonzero(allowed & (k != lowest[:, None]) & (k != highest[:, None]))
    term = np.unique(category, return_inverse=True)[1] if shared else np.arange(len(column))
    design = np.zeros((columns, categories, columns + term.max(initial=-1) + 1))
    design[np.arange(columns), :, np.arange(columns)] = k
    design[column, category, columns + term] = 1
    # A constant in a column's β changes no chance, and the fit needs β = 0 in the first category.
    return design - design[:, :1]


def calibrate(
    scores: Indices, categories: int, *, shared: bool, anchors: Floats | None = None
) -> Calibration | None:
    """Maximise the likelihood of the scores given each row's total, by Newton's method.

    Args:
        scores: Rows by columns, from 0 up, and −1 for no answer.
        categories: The number of categories.
        shared: Whether it is a rating scale.
        anchors: The sums of thresholds at which to fix each column and category, from any origin,
            or NaN. If none, the measures average 0.

    Returns:
        None if the answers do not put two columns or more on one finite scale.

    Example:
        With two right-or-wrong columns, the gap is the log of the ratio of the discordant rows.

        >>> scores = np.array([[1, 0], [1, 0], [1, 0], [0, 1], [1, 1]])
        >>> np.exp(np.diff(calibrate(scores, 2, shared=True).measures)).round(6)
        array([3.])
    """
    anchored = False if anchors is None else np.asarray(np.isfinite(anchors).any(axis=1))
    core = find_core(scores, categories, shared, anchored)
    columns = int(core.columns.sum())
    if columns < 2 or not core.rows.any():
        return None
    patterns, ends = Patterns.of(scores[core.rows][:, core.columns]), ends_of(core.allowed)
    if anchors is not None:
        anchors, ends = _in_common(anchors[core.columns], core.allowed, shared)
        if np.isnan(anchors).all():
            return None
    design = _design(core.allowed, ends, shared)
    parameters, free = _start(core, design), np.arange(design.shape[2]) > 0
    if anchors is not None:
        fixed = _fixed_by(anchors, design, ends)
        free = np.isnan(fixed)
        parameters[:columns] += np.nanmean((fixed - parameters)[:columns])
        parameters = np.where(free, parameters, fixed)
    if (found := _maximise(core, patterns, design, parameters, free)) is None:
        return None
    parameters, information, log_likelihood, point = found
    covariance = np.zeros((len(free), len(free)))
    covariance[np.ix_(free, free)] = np.linalg.inv(information)
    if anchors is None:
        centring = np.eye(len(free))
        centring[:columns, :columns] -= 1 / columns
        parameters, covariance = centring @ parameters, centring @ covariance @ centring.T
    estimates = parameters, covariance, design, ends, free, log_likelihood
    return Calibration(core, patterns, *estimates, point.probabilities)


def _in_common(anchors: Floats, allowed: Flags, shared: bool) -> tuple[Floats, Ends]:
    """Keep the categories that both the anchors and the answers have, and give their ends.

    A mean over any other thresholds would move the whole scale.
    """
    known = np.isfinite(anchors) & allowed
    linked = known.sum(axis=1, keepdims=True) > 1
    common = np.where(linked, known, allowed)
    if shared:
        common = np.broadcast_to(common.all(axis=0), common.shape)
    linked &= common.sum(axis=1, keepdims=True) > 1
    return np.where(common & linked, anchors, np.nan), ends_of(common)


def _fixed_by(anchors: Floats, design: Floats, ends: Ends) -> Floats:
    """The measures and the terms κ that the anchors give; NaN for those left to estimate."""
    columns, categories = anchors.shape
    measures = mean_thresholds(anchors, ends)
    kappa = anchors - np.outer(measures, np.arange(categories))
    kappa -= kappa[np.arange(columns), ends[0], None]
    terms = (design - design[np.arange(columns), ends[0], None])[np.isfinite(kappa), columns:]
    return np.append(measures, ratio(kappa[np.isfinite(kappa)] @ terms, terms.sum(axis=0)))


def _start(core: Core, design: Floats) -> Floats:
    """The parameters that come nearest to each column's own log frequencies."""
    counts = core.counts + 0.5
    weight = np.sqrt(counts * core.allowed)

    def centred(values: Floats) -> Floats:
        mean = np.einsum("jk,jkp->jp", weight**2, values) / np.sum(weight**2, axis=1)[:, None]
        return np.reshape((values - mean[:, None]) * weight[:, :, None], (weight.size, -1))

    x, y = centred(design), centred(-np.log(counts)[:, :, None])
    return np.asarray(np.linalg.solve(x.T @ x, x.T @ y)[:, 0])


def _maximise(
    core: Core, patterns: Patterns, design: Floats, parameters: Floats, free: Flags
) -> tuple[Floats, Floats, float, Conditional] | None:
    """The parameters, the information of the free ones, the log-likelihood and the last point."""
    slopes = design[:, 1:, free].reshape(design[:, 1:, 0].size, -1)
    rough = np.full(len(patterns.total), parameters[: len(design)].mean())

    def at(values: Floats) -> tuple[float, Conditional]:
        beta = design @ values
        barred = np.where(core.allowed, beta, np.inf)
        rough[:] = locate(patterns, barred, rough, weighted=False, tolerance=0.1)[0]
        point = given_totals(patterns, barred, rough)
        return -float(np.sum(core.counts * beta)) - point.log_gamma, point

    height, point = at(parameters)
    for done in range(_MOST_STEPS):
        report("Fitting thresholds", min(done, 7), 8)
        expected = np.tensordot(patterns.size, point.probabilities, 1)
        gradient = (expected - core.counts)[:, 1:].ravel() @ slopes
        information = slopes.T @ point.covariance @ slopes
        try:
            np.linalg.cholesky(information - _LEAST_INFORMATION * np.eye(len(information)))
        except np.linalg.LinAlgError:
            break
        step = np.zeros(len(free))
        step[free] = np.linalg.solve(information, gradient)
        if (length := np.abs(step).max()) < _TOLERANCE:
            report("Fitting thresholds", 8, 8)
            return parameters + step, information, height + float(gradient @ step[free]) / 2, point
        step *= min(1, _LONGEST_STEP / length)
        while (ahead := at(parameters + step))[0] < height - 1e-7 * abs(height):
            step /= 2
        parameters, (height, point) = parameters + step, ahead
    report("Fitting thresholds", 8, 8)
    return None
