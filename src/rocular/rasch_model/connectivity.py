"""Which rows and columns have a finite measure, and whether those lie on one scale."""

import numpy as np

from rocular.data.arrays import Indices
from rocular.data.responses import Cells


def without_extremes(cells: Cells) -> Cells:
    """Empty the rows and columns that have no success or no failure, until none is left."""
    while True:
        for axis in (0, 1):
            totals = cells.totals[axis]
            if np.any(~totals.mixed & (totals.trials > 0)):
                cells = cells.of_columns(totals.mixed) if axis else cells.of_rows(totals.mixed)
                break
        else:
            return cells


def column_groups(cells: Cells) -> list[Indices]:
    """Split the columns of a table without extremes into groups that share no scale.

    Draw an arrow from a row to each column that it succeeded on, and to it from each that it
    failed. Finite measures exist just when every node can be reached from every other.
    """
    columns = np.flatnonzero(cells.totals[1].trials)
    if all(block.complete and block.trials is None for block in cells.blocks):
        return _groups_from_totals(cells, columns)

    from scipy import sparse
    from scipy.sparse import csgraph

    row, column, successes, trials = cells.as_list()
    row += cells.shape[1]
    won, lost = successes > 0, successes < (1 if trials is None else trials)
    arrows = np.append(row[won], column[lost]), np.append(column[won], row[lost])
    del row, column
    nodes = sum(cells.shape)
    graph = sparse.csr_array((np.ones(len(arrows[0]), bool), arrows), shape=(nodes, nodes))
    del arrows
    group = csgraph.connected_components(graph, connection="strong")[1][columns]
    return sorted((columns[group == each] for each in np.unique(group)), key=lambda some: some[0])


def _groups_from_totals(cells: Cells, columns: Indices) -> list[Indices]:
    """A complete table splits where its easiest m columns hold every success that they could.

    No row then succeeded on a harder column while failing one of those.
    """
    rows, totals = cells.totals
    easiest_first = columns[np.argsort(-totals.successes[columns], kind="stable")]
    with_total = np.bincount(rows.successes.astype(np.intp), minlength=len(columns) + 1)
    possible = np.cumsum(np.cumsum(with_total[::-1])[::-1][1:])
    cuts = np.flatnonzero(np.cumsum(totals.successes[easiest_first]) == possible)[:-1] + 1
    return sorted(map(np.sort, np.split(easiest_first, cuts)), key=lambda some: some[0])
