"""The covariance of the readings' figures over samples of cases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rocular.data.arrays import Floats, Indices
from rocular.data.study import Reading, Truth
from rocular.empirical.figure import Figure, Groups
from rocular.inference.scores import Scores

FigureMaker = Callable[[Reading], Figure]

# Products are taken in blocks of this many cells, which bounds the memory of sparse designs.
_BLOCK_CELLS = 2**21


@dataclass(frozen=True, eq=False)
class _Sparse:
    """A vector over all the study's cases or clusters that is zero except at `positions`."""

    positions: Indices
    values: Floats


def jackknife(truth: Truth, readings: Sequence[Reading], make_figure: FigureMaker) -> Scores:
    """Estimate covariances as (K−1)/K · Σ (a₍k₎ − mean a)(b₍k₎ − mean b) over all K cases.

    Where the cases have clusters, whole clusters are left out. Leaving out a case that a reader
    did not read leaves that reader's figure unchanged.
    """
    values, changes = [], []
    for reading in readings:
        figure = make_figure(reading)
        positions, groups = _groups(truth, reading)
        values.append(figure.value())
        changes.append(_Sparse(positions, figure.left_out(groups) - values[-1]))
    units = truth.units
    totals = np.array([change.values.sum() for change in changes])
    centred = _products(changes, units) - np.outer(totals, totals) / units
    return _scores(readings, values, centred * (units - 1) / units)


def _groups(truth: Truth, reading: Reading) -> tuple[Indices, Groups]:
    if truth.clusters is None:
        return reading.cases, Groups.of_single_cases(len(reading.cases))
    present, of_case = np.unique(truth.clusters[reading.cases], return_inverse=True)
    return present, Groups(of_case, len(present))


def _products(vectors: Sequence[_Sparse], length: int) -> Floats:
    """The inner product of every two vectors."""
    products = np.zeros((len(vectors), len(vectors)))
    width = max(_BLOCK_CELLS // len(vectors), 1)
    for start in range(0, length, width):
        block = np.zeros((len(vectors), min(width, length - start)))
        for row, vector in zip(block, vectors, strict=True):
            first, last = np.searchsorted(vector.positions, (start, start + width))
            full = last - first == len(row)
            columns = slice(None) if full else vector.positions[first:last] - start
            row[columns] = vector.values[first:last]
        products += block @ block.T
    return products


def _scores(readings: Sequence[Reading], values: Sequence[float], covariance: Floats) -> Scores:
    return Scores(
        [reading.modality for reading in readings],
        [reading.reader for reading in readings],
        np.array(values),
        covariance,
    )
