"""Read a study that is one table: long or wide, with a truth column or with truth rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocular.data.study import Study
from rocular.io.columns import CASE, COUNT, LESION, RATING, TRUTH, MissingColumnError, plain
from rocular.io.containers.grid import Grid
from rocular.io.foreign import imrmc
from rocular.io.prepare.headers import choose_grid, lacking, lacking_error, several_sheets_error
from rocular.io.prepare.tables import load_table, reconcile
from rocular.io.schemas import wide
from rocular.io.schemas.ratings import RATINGS_COLUMNS, study_from_ratings
from rocular.io.table import Table
from rocular.options.reading import WIDE_OPTIONS, ReadOptions

# The columns by which a table is recognised, the fullest layout first.
_LAYOUTS = ((CASE, TRUTH, RATING), (TRUTH, RATING), (CASE, RATING), (CASE, TRUTH), (TRUTH,))
# Further columns that could not be a case's label.
_NOT_A_LABEL = re.compile("y?(pred|prob|logit).*|fold|split|age|sex|gender")


def read_study_table(grids: Sequence[Grid], options: ReadOptions) -> Study:
    """Tell the layout from the columns, and read it."""
    grid = _choose_table(grids, options)
    missing = lacking(grid, RATINGS_COLUMNS, options)
    asked_wide = options.given(WIDE_OPTIONS)
    names_rating = "rating" in options.renamed
    no_rating = "rating" in missing and "truth" not in missing
    if asked_wide or (not names_rating and (no_rating or wide.looks_wide(grid, options))):
        table = wide.load_wide(grid, options)
        table.require_rows()
        numbered = table if "case" in table else _with_case_numbers(table)
        long = reconcile([wide.lengthen(numbered, options)], options)[0]
        if "case" not in table:
            _check_rows_are_cases(table, long.attributes, grid, options)
        return study_from_ratings(long, options)
    if missing == ["case"]:
        return _read_without_cases(grid, options)
    if missing == ["truth"]:
        return _read_without_truth(grid, options)
    table = load_table(grid, RATINGS_COLUMNS, options)
    if imrmc.truth_rows(table).any():
        return imrmc.study_from_truth_rows(table, options)
    return study_from_ratings(table, options)


def _choose_table(grids: Sequence[Grid], options: ReadOptions) -> Grid:
    """Pick a sheet or a separator. A wide sheet has as good a claim as a long one."""
    if grids[0].sheet is None or options.sheet:
        return choose_grid(grids, _LAYOUTS, options)
    fitting = [
        g for g in grids if wide.looks_wide(g, options) or not lacking(g, _LAYOUTS[0], options)
    ]
    if len(fitting) > 1:
        raise several_sheets_error(fitting)
    return choose_grid(fitting or grids, _LAYOUTS, options)


def _load_without(name: str, grid: Grid, options: ReadOptions) -> Table:
    columns = [each.optional() if each.name == name else each for each in RATINGS_COLUMNS]
    return load_table(grid, columns, options)


def _read_without_cases(grid: Grid, options: ReadOptions) -> Study:
    if not lacking(grid, (TRUTH, RATING, COUNT), options):
        raise MissingColumnError(
            f"{grid.name} is a counts table: it has no case column, so its cases cannot be paired "
            "or resampled. Use `rocular fit` or `rocular curve`, or give one row for each case."
        )
    table = _load_without("case", grid, options)
    _check_rows_are_cases(table, table.attributes, grid, options)
    return study_from_ratings(_with_case_numbers(table), options)


def _with_case_numbers(table: Table) -> Table:
    return replace(table, frame=table.frame.with_columns(case=np.arange(1, len(table) + 1)))


def _check_rows_are_cases(
    table: Table, further: Sequence[str], grid: Grid, options: ReadOptions
) -> None:
    """Without a case column each row is a case, unless another column could tell otherwise."""
    if options.renamed.get("case"):
        raise lacking_error(grid, (CASE, TRUTH), options)
    if "reader" in table or "modality" in table:
        raise lacking_error(grid, (CASE, TRUTH), options)
    if not all(_NOT_A_LABEL.fullmatch(plain(n)) for n in further) and not options.settles("case"):
        raise MissingColumnError(
            f"{lacking_error(grid, (CASE, TRUTH), options)} If each row is a case of its "
            "own, give `columns=dict(case='')`."
        )


def _read_without_truth(grid: Grid, options: ReadOptions) -> Study:
    if not lacking(grid, (CASE, LESION, RATING), options):
        raise MissingColumnError(
            f"{grid.name} has marks and no truth. Put it in a folder as marks.csv, beside "
            "truth.csv (case, lesion), and give the folder."
        )
    table = _load_without("truth", grid, options)
    if not imrmc.truth_rows(table).any():
        raise lacking_error(grid, RATINGS_COLUMNS, options)
    return imrmc.study_from_truth_rows(table, options)
