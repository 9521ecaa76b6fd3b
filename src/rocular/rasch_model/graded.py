"""Persons and items on the scale of an ordinal or an anchored fit, and how well they fit it."""

from dataclasses import dataclass

import numpy as np

from rocular.data.arrays import Flags, Floats, Indices
from rocular.data.responses import Responses
from rocular.rasch_model.fit import Measures, NoScale
from rocular.rasch_model.misfit import Misfit, gap_errors, mean_squares
from rocular.rasch_model.ordinal import Calibration, calibrate, ends_of
from rocular.rasch_model.polytomous import Patterns, central_moments, locate

# The fit cannot tell which groups are at fault.
NO_GRADED_SCALE = NoScale([])


@dataclass(frozen=True, eq=False)
class OrdinalFit:
    """Abilities and difficulties on one scale, as in `RaschFit`.

    Attributes:
        persons: The abilities.
        items: The difficulties.
        persons_are_rows: Whether it was the persons' totals that were conditioned on.
        scores: The rows and columns that were fitted.
        calibration: The columns' thresholds.
        shared: Whether it is a rating scale.
    """

    persons: Measures
    items: Measures
    persons_are_rows: bool
    scores: Indices
    calibration: Calibration
    shared: bool

    def _moments(self) -> tuple[Floats, Floats, Floats]:
        """Each cell's residual, variance and fourth moment, given its row's total."""
        mean, variance, _, fourth = central_moments(self.calibration.probabilities)
        of_row = self.calibration.patterns.of_row
        return np.maximum(self.scores, 0) - mean[of_row], variance[of_row], fourth[of_row]

    def misfit(self) -> tuple[Misfit, Misfit]:
        """The misfit of the persons, and that of the items."""
        residuals, variance, fourth = self._moments()
        counted = variance > 1e-12
        inverse, spread = counted / np.where(counted, variance, 1), fourth - variance**2
        squares = residuals**2
        terms = (squares, squares * inverse, variance, counted, spread, spread * inverse**2)
        sides = []
        for axis, fitted in ((1, self.calibration.core.rows), (0, self.calibration.core.columns)):
            sums = np.full((6, len(fitted)), np.nan)
            sums[:, fitted] = [term.sum(axis=axis) for term in terms]
            sums[:, sums[3] == 0] = np.nan
            sides.append(mean_squares(sums))
        return (sides[0], sides[1]) if self.persons_are_rows else (sides[1], sides[0])

    def difference_errors(self) -> Floats:
        """The standard error of the gap between each two persons, as for right and wrong."""
        if self.persons_are_rows:
            return gap_errors(self.persons)
        calibration, (residuals, _, _) = self.calibration, self._moments()
        # Each row's score in the terms κ is the sum of its observed less its expected indicators.
        shapes = calibration.design[0, :, len(calibration.design) :]
        observed = np.stack([np.sum(self.scores == k, axis=1) for k in range(len(shapes))], axis=1)
        answered = calibration.patterns.answered[:, :, None]
        expected = np.sum(calibration.probabilities * answered, axis=1)[calibration.patterns.of_row]
        scores = np.hstack([residuals, (observed - expected) @ shapes])
        influence = scores @ calibration.covariance[:, : residuals.shape[1]]
        return gap_errors(self.persons, calibration.measure_covariance, influence.T @ influence)


def fit_ordinal(
    responses: Responses, *, shared: bool, anchors: Floats | None = None
) -> OrdinalFit | NoScale:
    """Fit a rating scale if thresholds are `shared`, and else partial credit.

    The persons' totals are conditioned on, and persons then get Warm's estimates. A rating scale
    treats persons and items alike, so without anchors it conditions on the more numerous side.
    """
    persons_are_rows = conditions_on_persons(responses, shared, anchors is not None)
    scores = responses.matrix() if persons_are_rows else responses.matrix().T
    calibration = calibrate(scores, len(responses.categories), shared=shared, anchors=anchors)
    if calibration is None:
        return NO_GRADED_SCALE
    core, beta = calibration.core, calibration.beta
    rows = _warm(scores[:, core.columns], beta, core.rows)
    value, se = np.full((2, len(core.columns)), np.nan)
    if shared and not core.columns.all():
        # To an extreme column, each fitted row is an item whose measure is minus the row's.
        shift = calibration.measures[0] + rows.value[core.rows]
        mirrored = beta[0] - np.outer(shift, np.arange(beta.shape[1]))
        extreme = _warm(
            scores[core.rows][:, ~core.columns].T, mirrored, core.columns[~core.columns]
        )
        value[~core.columns], se[~core.columns] = -extreme.value, extreme.se
    value[core.columns] = calibration.measures
    se[core.columns] = np.sqrt(np.maximum(calibration.measure_covariance.diagonal(), 0))
    fitted = scores[core.rows][:, core.columns]
    if persons_are_rows:
        return OrdinalFit(
            rows, Measures(value, se, core.columns), True, fitted, calibration, shared
        )
    # The origin is the items' mean, which has an error of its own.
    centre, origin = (
        rows.value[core.rows].mean(),
        np.mean(rows.se[core.rows] ** 2) / core.rows.sum(),
    )
    persons = Measures(centre - value, np.sqrt(se**2 + origin * core.columns), core.columns)
    items = Measures(centre - rows.value, rows.se, core.rows)
    return OrdinalFit(persons, items, False, fitted, calibration, shared)


def conditions_on_persons(responses: Responses, shared: bool, anchored: bool) -> bool:
    """Whether it is the items' thresholds that are the parameters of the fit."""
    return responses.persons_are_rows or anchored or not shared


def _warm(scores: Indices, beta: Floats, fitted: Flags) -> Measures:
    """Measure each row that has an answer. One beyond a column's categories counts as the last."""
    value, se = np.full((2, len(scores)), np.nan)
    if (known := np.any(scores >= 0, axis=1)).any():
        within = np.where(scores >= 0, np.clip(scores, *ends_of(np.isfinite(beta))), -1)
        patterns = Patterns.of(within[known])
        start = np.zeros(len(patterns.total))
        located, information = locate(patterns, beta, start, weighted=True, tolerance=1e-7)
        value[known], se[known] = located[patterns.of_row], information[patterns.of_row] ** -0.5
    return Measures(value, se, fitted)
