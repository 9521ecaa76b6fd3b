"""The measurement system in a many-facet Rasch model: which lots, users or rounds stand out?

    logit P(positive) = device + lot + operator + … − level

In a quality assessment every kit's third lot may have met the same samples, so that the full model
has no unique solution. Each group is therefore measured from the rest of its own device. A group
that stands out keeps its term while the others are measured, or a bad lot would make its sister
lots look good and its users careless.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import special

from rocular.data.arrays import Flags, Floats, Indices, Row, rows_by, sum_by
from rocular.data.panel import NO_GROUP, DevicePanel, Results
from rocular.progress import tracked
from rocular.rasch_model.fit import EXTREME_ADJUSTMENT
from rocular.rasch_roc.noise import log_levels
from rocular.rasch_roc.regression import LINKS, Predictors, Regression, regress
from rocular.stats.estimates import t_interval

_SIGNIFICANCE = 0.05
_RIDGE = 1e-4
# With less information than this, a group's standard error is over 5 logits.
_LEAST_INFORMATION = 0.04
# So many of the groups with the highest score statistics get a likelihood-ratio test at each step.
_CANDIDATES = 6


@dataclass(frozen=True, eq=False)
class _Group:
    """The rows of one lot, operator, participant or round within one device."""

    facet: str
    device: int
    label: str
    rows: Indices


class _Model:
    """Devices, levels and the groups that stand out, fitted to the cells that those tell apart."""

    def __init__(self, base: Predictors, rows: Results, outliers: Sequence[_Group]) -> None:
        # The groups of one facet share no row, so each facet needs only one term in a row.
        facets = list(dict.fromkeys(group.facet for group in outliers))
        terms = np.zeros((len(rows.device), len(facets)), np.intp)
        for number, group in enumerate(outliers, base.size):
            terms[group.rows, facets.index(group.facet)] = number
        coefficient = np.column_stack([base.coefficient, terms])
        self.cell = (
            pl.DataFrame(coefficient, orient="row")
            .to_struct()
            .rank("dense")
            .to_numpy()
            .astype(np.intp)
            - 1
        )
        first = np.unique(self.cell, return_index=True)[1]
        multiplier = np.column_stack([base.multiplier[first], terms[first] > 0])
        self.design = Predictors(coefficient[first], multiplier, _RIDGE)
        self.rows = rows
        self.counts = np.array(
            [sum_by(self.cell, n, len(first)) for n in (rows.positive, rows.trials)]
        )
        self.fit = regress(self.design, self.counts[0], self.counts[1], LINKS["logit"])
        self.covariance = self.design.covariance(self.fit.weights)
        self.probability = special.expit(self.design.predict(self.fit.coefficients))

    def _own_counts(self, group: _Group) -> Floats:
        cell, cells = self.cell[group.rows], self.counts.shape[1]
        counts = self.rows.positive[group.rows], self.rows.trials[group.rows]
        return np.array([sum_by(cell, each, cells) for each in counts])

    def _score(self, group: _Group) -> float:
        """The score statistic; NaN if the other terms leave the group no information."""
        (positive, trials), p = self._own_counts(group), self.probability
        weights = trials * p * (1 - p)
        shared = self.design.sums(weights)
        information = weights.sum() - shared @ self.covariance @ shared
        if information < _LEAST_INFORMATION:
            return np.nan
        return float(np.sum(positive - trials * p) / np.sqrt(information))

    def scores(self, groups: Sequence[_Group]) -> Floats:
        """Each group's standardised excess of positives."""
        return np.array([self._score(each) for each in tracked("Screening lots and users", groups)])

    def measure(self, group: _Group) -> Row:
        """Give the group a term of its own: its measure, and the likelihood-ratio test of it."""
        own = self._own_counts(group)
        cells = np.flatnonzero(own[1])
        both = np.append(np.arange(own.shape[1]), cells)
        inside = np.arange(len(both)) >= own.shape[1]
        design = Predictors(
            np.column_stack([self.design.coefficient[both], np.full(len(both), self.design.size)]),
            np.column_stack([self.design.multiplier[both], inside]),
            _RIDGE,
        )
        positive, trials = np.hstack([self.counts - own, own[:, cells]])

        def refit(hits: Floats) -> Regression:
            start = np.append(self.fit.coefficients, 0)
            return regress(design, hits, trials, LINKS["logit"], start=start)

        fit = refit(positive)
        p = special.chdtrc(1, max(0, 2 * (fit.log_likelihood - self.fit.log_likelihood)))
        hits, results = own.sum(axis=1)
        if extreme := hits in (0, results):
            inwards = EXTREME_ADJUSTMENT * (1 if hits == 0 else -1)
            fit = refit(positive + inwards * inside * trials / results)
        value, se = fit.coefficients[-1], np.sqrt(design.covariance(fit.weights)[-1, -1])
        if extreme or se**-2 < _LEAST_INFORMATION:
            # The likelihood goes on rising, so the measure only shows the direction.
            return {"value": value if extreme else np.nan, "p": p, "extreme": True}
        lower, upper = t_interval(value, se, np.inf, 0.95)
        return {"value": value, "se": se, "lower": lower, "upper": upper, "p": p, "extreme": False}


def facet_rows(panel: DevicePanel) -> list[Row]:
    """Measure each group of the facets in `by` within its device, and flag those that stand out.

    The group with the lowest p stands out if p is below 0.05 over the number of groups in all the
    facets. It then joins the model, and the search goes on among the others.
    """
    rows = panel.results.subset(
        (panel.results.trials > 0) & np.isfinite(panel.results.concentration)
    )
    level = np.searchsorted(panel.levels, rows.concentration)
    listed = [group for name in panel.by for group in _groups(rows, name)]
    # A level at which all results agree tells no group from another.
    mixed = np.asarray(panel.positive.any(axis=0) & panel.negative.any(axis=0))[level]
    position = np.cumsum(mixed) - 1
    groups = [replace(each, rows=position[each.rows[mixed[each.rows]]]) for each in listed]
    measures = _search(_base(panel, rows.device, level, mixed), rows.subset(mixed), groups)
    return [
        {
            "facet": rows.facets[group.facet].heading,
            "device": panel.devices[group.device],
            "group": group.label,
            "results": int(rows.trials[group.rows].sum()),
            "positive": int(rows.positive[group.rows].sum()),
            "stands_out": False,
        }
        | measure
        for group, measure in zip(listed, measures, strict=True)
    ]


def _groups(rows: Results, name: str) -> list[_Group]:
    facet = rows.facets[name]
    known = np.flatnonzero(facet.group != NO_GROUP)
    pairs = rows.device[known].astype(np.int64) * len(facet.labels) + facet.group[known]
    keys, pair = np.unique(pairs, return_inverse=True)
    return [
        _Group(name, key // len(facet.labels), facet.labels[key % len(facet.labels)], known[at])
        for key, at in zip(keys.tolist(), rows_by(pair, len(keys)), strict=False)
    ]


def _base(panel: DevicePanel, device: Indices, level: Indices, kept: Flags) -> Predictors:
    """Each device has its own steepness too, lest that pass for an effect of its early lots."""
    x, devices = log_levels(panel.levels, panel.levels >= 0), len(panel.devices)
    ones = np.ones(len(device))
    return Predictors(
        np.column_stack([device, devices + device, 2 * devices + level])[kept],
        np.column_stack([ones, x[level], ones])[kept],
    )


def _search(base: Predictors, rows: Results, groups: list[_Group]) -> list[Row]:
    if not len(rows.device):
        return [{} for _ in groups]
    model, outliers = _Model(base, rows, []), list[_Group]()
    scores = model.scores(groups)
    tests = int(np.isfinite(scores).sum())
    while np.isfinite(scores).any():
        likeliest = np.argsort(-np.abs(scores).round(6), kind="stable")[:_CANDIDATES]
        tried = [
            (model.measure(groups[at])["p"], at) for at in likeliest if np.isfinite(scores[at])
        ]
        # A device's only two lots are equally far apart. The less sensitive is then named.
        p, at = min(tried, key=lambda each: (float(f"{each[0]:.2e}"), scores[each[1]] > 0))
        if p * tests >= _SIGNIFICANCE:
            break
        outliers.append(groups[at])
        model = _Model(base, rows, outliers)
        scores = model.scores(groups)
    measures = []
    for at in tracked("Measuring lots and users", range(len(groups))):
        group, found = groups[at], {}
        if group in outliers:
            others = [each for each in outliers if each is not group]
            found = _Model(base, rows, others).measure(group)
        elif np.isfinite(scores[at]):
            found = model.measure(group)
        if found:
            adjusted = min(1.0, found["p"] * tests)
            found |= {"p_adjusted": adjusted, "stands_out": adjusted < _SIGNIFICANCE}
        measures.append(found)
    return measures
