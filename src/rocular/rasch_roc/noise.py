"""How much each cell of a panel would vary if the study were repeated.

Every measure of a device is a smooth function of the raw counts. So one model of the cells gives
every standard error, even for cumulative rates, whose points are far from independent. Each
device's part of the model comes from its own results alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from rocular.data.arrays import Flags, Floats, Indices, sum_by
from rocular.data.panel import NO_GROUP, RANDOM_FACETS, DevicePanel, Results
from rocular.progress import tracked
from rocular.rasch_roc.regression import LINKS, Predictors, regress
from rocular.rasch_roc.scatter import Component, variance_components
from rocular.rasch_roc.uncertain import Uncertain, satterthwaite, student_factor

CELL = "cell"
# With fewer degrees of freedom, what a curve leaves over is as likely its wrong shape as scatter.
FEWEST_DF = 10
# A level at which n p q is smaller is all but sure of its result, and tells nothing of scatter.
_LEAST_WEIGHT = 0.1
# A device's curve counts for this many results in each cell's rate.
_WEIGHT_OF_CURVE = 4
_RIDGE = 1e-3


@dataclass(frozen=True, eq=False)
class Noise:
    """The covariance of a device's counts of positives: diag(binomial + extra) + L′L.

    Attributes:
        probability: The rate p, drawn towards the device's curve so that 0 of 3 does not pass for
            certainty. Where a device was not tested, it is the curve.
        binomial: n p q.
        extra: τ² n (n − 1) (p q)², for the scatter τ of single cells.
        loadings: Each device's L. For each lot or other group it has a row, with the τ n p q of
            that group's results at each level.
        components: Each device's τ², for the cells and for each facet that shows scatter.
        df: The degrees of freedom of each device's scatter; infinite if it has none.
    """

    probability: Floats
    binomial: Floats
    extra: Floats
    loadings: list[Floats]
    components: list[dict[str, Component]]
    df: Floats

    def of_devices(self, value: Floats, gradient: Floats) -> Uncertain:
        """Give an estimate of each device its error, from its slope in that device's positives."""
        binomial, extra = (np.sum(gradient**2 * v, axis=1) for v in (self.binomial, self.extra))
        pairs = zip(self.loadings, gradient, strict=True)
        between = np.array([np.sum((loadings @ slopes) ** 2) for loadings, slopes in pairs])
        return Uncertain(value, binomial, extra + between, self.df)

    def covariances(self, device: int, levels: Flags, slopes: Floats) -> tuple[Floats, Floats]:
        """The binomial and the further covariance of sums of one device's counts at some levels.

        The scatter is itself uncertain. Its part is widened by Student's t, so that the normal
        distribution, and k = 2, still give 95% (Banerjee's rule).
        """
        between = slopes @ self.loadings[device][:, levels].T
        binomial, extra = (
            slopes * v[device, levels] @ slopes.T for v in (self.binomial, self.extra)
        )
        return binomial, student_factor(self.df[device]) * (extra + between @ between.T)


def measure_noise(panel: DevicePanel, hooks: Floats) -> Noise:
    """Estimate the variance of every cell. Blanks and hooks take no part in the scatter."""
    trials, padded = panel.trials, panel.trials + _WEIGHT_OF_CURVE
    logits = np.array([_smooth_curve(panel, at, hook) for at, hook in enumerate(hooks)])
    probability = (panel.positive + _WEIGHT_OF_CURVE * special.expit(logits)) / padded
    probability = np.clip(probability, 1e-12, 1 - 1e-12)
    # The divisor undoes the bias of p q, as n − 1 does for a sample variance.
    per_trial = probability * (1 - probability) / (1 - trials / padded**2)
    extra, df = np.zeros_like(trials), np.full(len(trials), np.inf)
    loadings, components = [], []
    for at in tracked("Estimating scatter", range(len(trials))):
        rows = panel.results.subset(panel.rows_of_device[at])
        rows = rows.subset((rows.trials > 0) & np.isfinite(rows.concentration))
        level = np.searchsorted(panel.levels, rows.concentration)
        on_curve = (rows.concentration > 0) & (rows.concentration < hooks[at])
        found = _components(rows.subset(on_curve), level[on_curve], logits[at], probability[at])
        parts, sizes = [np.empty((0, len(panel.levels)))], []
        for name, component in found.items():
            if name == CELL:
                extra[at] = component.variance * trials[at] * (trials[at] - 1) * per_trial[at] ** 2
                sizes.append(extra[at].sum())
            else:
                counts = _trials_by_group(rows, name, level, len(panel.levels))
                parts.append(component.variance**0.5 * counts * per_trial[at])
                sizes.append(np.sum(parts[-1].sum(axis=1) ** 2))
        df[at] = satterthwaite(np.array(sizes), np.array([each.df for each in found.values()]))
        loadings.append(np.vstack(parts))
        components.append(found)
    return Noise(probability, trials * per_trial, extra, loadings, components, df)


def log_levels(levels: Floats, own: Flags) -> Floats:
    """Log concentration, standardised on one device's levels. A blank is put well below those."""
    lowest = levels.min(initial=levels[own][-1] or 1, where=own & (levels > 0))
    x = np.log(np.maximum(levels, lowest / 4))
    return np.asarray((x - x[own].mean()) / (x[own].std() or 1))


def _smooth_curve(panel: DevicePanel, device: int, hook: float) -> Floats:
    """The logits of a curve, kept finite by half a result of each kind spread over the levels."""
    used = panel.tested[device] & (panel.levels < hook)
    x, half = log_levels(panel.levels, used), 0.5 / used.sum()
    positive, trials = panel.positive[device, used] + half, panel.trials[device, used] + 2 * half
    fit = regress(Predictors.line(x[used], _RIDGE), positive, trials, LINKS["logit"])
    return np.asarray(fit.coefficients[0] + fit.coefficients[1] * x)


def _components(
    rows: Results, level: Indices, logits: Floats, probability: Floats
) -> dict[str, Component]:
    """With many levels, scatter counts from the curve. With few, from each level's own rate."""
    facets = {name: each.group for name, each in rows.facets.items() if name in RANDOM_FACETS}
    on_curve = special.expit(logits)
    information = sum_by(level, rows.trials, len(logits)) * on_curve * (1 - on_curve)
    if np.sum(information >= _LEAST_WEIGHT) - 2 >= FEWEST_DF:
        facets[CELL] = level
        fixed, p = Predictors.line(np.log(rows.concentration)), on_curve[level]
    else:
        fixed, p = (
            Predictors(_numbered(level)[:, None], np.ones((len(level), 1))),
            probability[level],
        )
    facets = {name: _numbered(group) for name, group in facets.items()}
    # Groups of single results cannot scatter more than binomially.
    facets = {
        name: group
        for name, group in facets.items()
        if 2 <= group.max(initial=0) + 1 <= rows.trials.sum() / 2
    }
    if not facets:
        return {}
    residuals, weights = rows.positive - rows.trials * p, rows.trials * p * (1 - p)
    return variance_components(fixed, residuals, weights, facets)


def _numbered(group: Indices) -> Indices:
    """Number the groups that occur from 0."""
    present = np.unique(group[group != NO_GROUP])
    return np.where(group == NO_GROUP, NO_GROUP, np.searchsorted(present, group))


def _trials_by_group(rows: Results, facet: str, level: Indices, levels: int) -> Floats:
    group = _numbered(rows.facets[facet].group)
    known, groups = group != NO_GROUP, int(group.max()) + 1
    cell = group[known] * levels + level[known]
    return sum_by(cell, rows.trials[known], groups * levels).reshape(groups, levels)
