"""How much each cell of a panel would vary if the study were repeated.

Every measure of a device is a smooth function of the raw counts, and the cells are independent.
So one model of the cells gives every standard error, even for cumulative rates, whose points
are far from independent.
"""

from dataclasses import dataclass

import numpy as np

from rocular.data.arrays import Floats
from rocular.data.panel import DevicePanel
from rocular.rasch_roc.regression import LINKS, Predictors, Scatter, extra_scatter, regress
from rocular.rasch_roc.uncertain import Uncertain

# A device's curve counts for this many results in each cell's rate.
_WEIGHT_OF_CURVE = 4
_RIDGE = 1e-3


@dataclass(frozen=True, eq=False)
class Noise:
    """The variance of each cell's positives: n p q + τ² n (n − 1) (p q)².

    Attributes:
        probability: The rate p, drawn towards the device's curve so that 0 of 3 does not pass for
            certainty. Where a device was not tested, it is the curve.
        binomial: The first term.
        extra: The second term.
        scatter: τ², the variance in logits of a cell about its expected rate.
    """

    probability: Floats
    binomial: Floats
    extra: Floats
    scatter: Scatter

    def of_devices(self, value: Floats, gradient: Floats) -> Uncertain:
        """Give an estimate of each device its error, from its slope in that device's positives."""
        binomial, extra = (np.sum(gradient**2 * v, axis=1) for v in (self.binomial, self.extra))
        return Uncertain(value, binomial, extra, self.scatter.df)


def measure_noise(panel: DevicePanel) -> Noise:
    """Estimate the variance of every cell."""
    x, trials = _log_levels(panel.levels), panel.trials
    curves = np.array([_smooth_curve(x, *row) for row in zip(panel.positive, trials, strict=True)])
    padded = trials + _WEIGHT_OF_CURVE
    probability = np.clip((panel.positive + _WEIGHT_OF_CURVE * curves) / padded, 1e-12, 1 - 1e-12)
    # The divisor undoes the bias of p q, as n − 1 does for a sample variance.
    per_trial = probability * (1 - probability) / (1 - trials / padded**2)
    scatter = _scatter(panel, x)
    extra = scatter.variance * trials * (trials - 1) * per_trial**2
    return Noise(probability, trials * per_trial, extra, scatter)


def _log_levels(levels: Floats) -> Floats:
    """Log concentration, standardised. A blank is put well below the lowest other level."""
    x = np.log(np.maximum(levels, levels.min(initial=levels[-1] or 1, where=levels > 0) / 4))
    return np.asarray((x - x.mean()) / (x.std() or 1))


def _smooth_curve(x: Floats, positive: Floats, trials: Floats) -> Floats:
    """A logistic curve, kept off 0 and 1 by half a result of each kind spread over the levels."""
    tested = trials > 0
    half = 0.5 / tested.sum()
    line = Predictors.line(x[tested], _RIDGE)
    fit = regress(line, positive[tested] + half, trials[tested] + 2 * half, LINKS["logit"])
    return LINKS["logit"].probability(fit.coefficients[0] + fit.coefficients[1] * x)


def _scatter(panel: DevicePanel, x: Floats) -> Scatter:
    """Scatter is what is left after each device's cut-off and steepness, and each level's effect.

    A level that only one device was tested at gets no effect, which would hide its scatter.
    Blanks are left out, as their false positives follow no curve.
    """
    used = panel.tested & (panel.levels > 0)
    device, level = np.nonzero(used)
    trials, devices = panel.trials[used], len(panel.devices)
    if trials.max(initial=1) == 1:
        return Scatter(0.0, np.inf)
    compared = panel.tested.sum(axis=0) > 1
    predictors = Predictors(
        np.column_stack([device, devices + device, 2 * devices + level]),
        np.column_stack([np.ones(len(device)), x[level], compared[level]]),
        _RIDGE,
    )
    fit = regress(predictors, panel.positive[used], trials, LINKS["logit"])
    return extra_scatter(predictors, fit, trials)
