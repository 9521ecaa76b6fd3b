"""The covariance of the readings' figures over samples of cases, by each of four estimators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rocular.checks import check_choice
from rocular.data.arrays import Floats, Indices
from rocular.data.study import Reading, Truth
from rocular.data.threads import MANY_CASES, map_in_threads
from rocular.empirical.area import Area
from rocular.empirical.figure import Figure, Groups, Rate
from rocular.errors import RocularError
from rocular.inference.bootstrap import DEFAULT_SEED, Resampler, Seed, check_draws, deviations
from rocular.inference.scores import Scores
from rocular.inference.sparse import SparseVector, inner_products
from rocular.inference.unbiased import unbiased_covariance
from rocular.names import CovarianceName

FigureMaker = Callable[[Reading], Figure]

DEFAULT_DRAWS = 2_000


@dataclass(frozen=True)
class Estimator:
    """A way to estimate covariances. Only the bootstrap uses `draws` and `rng`."""

    name: CovarianceName = "jackknife"
    draws: int = DEFAULT_DRAWS
    rng: Seed = DEFAULT_SEED

    def __post_init__(self) -> None:
        check_choice("--covariance", self.name, CovarianceName)
        check_draws(self.draws, self.rng)

    def scores(self, truth: Truth, readings: Sequence[Reading], make_figure: FigureMaker) -> Scores:
        """Give the readings' figures and their covariance."""
        if self.name == "bootstrap":
            return bootstrap(truth, readings, make_figure, self.draws, self.rng)
        estimate = {"jackknife": jackknife, "delong": delong, "unbiased": unbiased}[self.name]
        return estimate(truth, readings, make_figure)


def jackknife(truth: Truth, readings: Sequence[Reading], make_figure: FigureMaker) -> Scores:
    """Estimate covariances as (K−1)/K · Σ (a₍k₎ − mean a)(b₍k₎ − mean b) over the K cases read.

    Where the cases have clusters, whole clusters are left out. Leaving out a case that a reader
    did not read leaves that reader's figure unchanged. For a rate, K counts only its own class.
    """
    sampled, first = np.zeros(truth.units, bool), make_figure(readings[0])

    def leave_out(reading: Reading) -> tuple[float, SparseVector]:
        figure = first if reading is readings[0] else make_figure(reading)
        positions, groups = groups_of(truth, reading)
        sampled[positions[figure.rests_on(groups)]] = True
        value = figure.value()
        return value, SparseVector(positions, figure.left_out(groups) - value)

    # Only an area is known to be safe in a thread: a user's own function may not be.
    large = len(readings[0].cases) >= MANY_CASES and isinstance(first, Area)
    values, changes = zip(*map_in_threads(leave_out, readings, large=large), strict=True)
    units = max(int(sampled.sum()), 1)
    totals = np.array([change.values.sum() for change in changes])
    centred = inner_products(changes, truth.units) - np.outer(totals, totals) / units
    return _scores(readings, values, centred * (units - 1) / units)


def delong(truth: Truth, readings: Sequence[Reading], make_figure: FigureMaker) -> Scores:
    """Add the sample covariances of each class's placements (DeLong et al. 1988).

    With clusters, each cluster's placements are summed first (Obuchowski 1997).
    """
    values, influences = [], []
    for reading in readings:
        figure = make_figure(reading)
        positions, groups = groups_of(truth, reading)
        if (influence := figure.influence(groups)) is None:
            raise RocularError(
                "This metric is neither a whole empirical area nor a rate, so it has no DeLong "
                "or unbiased covariance. Use --covariance jackknife or bootstrap."
            )
        values.append(figure.value())
        influences.append(SparseVector(positions, influence))
    return _scores(readings, values, inner_products(influences, truth.units))


def binomial(truth: Truth, readings: Sequence[Reading], rates: Sequence[Rate]) -> Scores:
    """Give rates the variance p(1−p)/n, or with clusters that of a ratio of cluster totals."""
    residuals = []
    for reading, rate in zip(readings, rates, strict=True):
        positions, groups = groups_of(truth, reading)
        residuals.append(SparseVector(positions, rate.residuals(groups)))
    values = [rate.value() for rate in rates]
    return _scores(readings, values, inner_products(residuals, truth.units))


def unbiased(truth: Truth, readings: Sequence[Reading], make_figure: FigureMaker) -> Scores:
    """Estimate covariances by U-statistics (Gallas 2006). For a rate, DeLong's is that one."""
    figures = {reading: make_figure(reading) for reading in readings}
    areas = [figure for figure in figures.values() if isinstance(figure, Area)]
    if len(areas) < len(figures):
        return delong(truth, readings, figures.__getitem__)
    covariance = unbiased_covariance(truth, readings, areas)
    return _scores(readings, [area.value() for area in areas], covariance)


def bootstrap(
    truth: Truth, readings: Sequence[Reading], make_figure: FigureMaker, draws: int, rng: Seed
) -> Scores:
    """Take the covariance of the figures over resamples of the cases or clusters."""
    figures = {reading: make_figure(reading) for reading in readings}
    resampler = Resampler(truth, readings)
    drawn = np.hstack(
        [
            [figure.values(weights[reading.cases]) for reading, figure in figures.items()]
            for weights in resampler.weights(draws, rng)
        ]
    )
    spread = deviations(drawn)
    # Resampling one case repeats it, which would pass for certainty.
    spread[[sample_size(truth, *each) < 2 for each in figures.items()]] = np.nan
    values = [figure.value() for figure in figures.values()]
    return _scores(readings, values, resampler.inflation * spread @ spread.T)


def sample_size(truth: Truth, reading: Reading, figure: Figure) -> int:
    """Count the cases or clusters in the scarcer of the classes that a figure cannot do without."""
    needed = [
        members
        for members in (reading.diseased, ~reading.diseased)
        if np.isnan(figure.value(np.where(members, 0.0, 1.0)))
    ]
    units = truth.unit_of_case[reading.cases]
    return min(len(np.unique(some)) for some in [units, *(units[each] for each in needed)])


def groups_of(truth: Truth, reading: Reading) -> tuple[Indices, Groups]:
    """The study's cases or clusters that a reading holds, and its cases grouped by them."""
    if truth.clusters is None:
        return reading.cases, Groups.of_single_cases(len(reading.cases))
    present, of_case = np.unique(truth.clusters[reading.cases], return_inverse=True)
    return present, Groups(of_case, len(present))


def _scores(readings: Sequence[Reading], values: Sequence[float], covariance: Floats) -> Scores:
    return Scores(
        [reading.modality for reading in readings],
        [reading.reader for reading in readings],
        np.array(values),
        covariance,
    )
