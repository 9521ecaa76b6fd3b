"""Read a study that is one table: long or wide, with a truth column or with truth rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocular.data.study import Study
from rocular.io.columns import (
    CASE,
    COUNT,
    DECISION,
    LESION,
    RATING,
    TRUTH,
    Column,
    MissingColumnError,
    plain,
)
from rocular.io.containers.grid import Grid
from rocular.io.foreign import imrmc
from rocular.io.prepare.headers import choose_grid, lacking, lacking_error, several_sheets_error
from rocular.io.prepare.labels import truth_rows
from rocular.io.prepare.tables import load_table, reconcile
from rocular.io.prepare.tidy import read_table
from rocular.io.schemas import wide
from rocular.io.schemas.ratings import RATINGS_COLUMNS, study_from_ratings
from rocular.io.table import Table
from rocular.options.reading import WIDE_OPTIONS, ReadOptions

# The columns by which a table is recognised, the fullest layout first.
_LAYOUTS = ((CASE, TRUTH, RATING), (TRUTH, RATING), (CASE, RATING), (CASE, TRUTH), (TRUTH,))
# Further columns that could not be a case's label.
_NOT_A_LABEL = re.compile("y?(pred|prob|logit).*|fold|split|age|sex|gender")


def read_study_table(grids: Sequence[Grid], options: ReadOptions, *, truth: bool = True) -> Study:
    """Tell the layout from the columns, and read it. Only where told so may it lack the `truth`."""
    grid = _choose_table(grids, options)
    columns = [each.optional() if each is TRUTH and not truth else each for each in RATINGS_COLUMNS]
    missing = lacking(grid, columns, options)
    is_wide = not options.renamed.get("rating") and wide.looks_wide(grid, options, truth=truth)
    if "rating" in missing and not options.renamed.get("rating") and not is_wide:
        decided = [each for each in columns if each is not RATING]
        if not lacking(grid, [*decided, replace(DECISION, required=True)], options):
            return study_from_ratings(
                load_table(grid, _with_optional("rating", columns), options), options
            )
        is_wide = "truth" not in missing
    if is_wide or options.given(WIDE_OPTIONS):
        return _read_wide(grid, options, truth=truth)
    if missing == ["case"]:
        return _read_without_cases(grid, columns, options)
    if missing == ["truth"]:
        return _read_without_truth(grid, options)
    table = load_table(grid, columns, options)
    if truth_rows(table).any():
        return imrmc.study_from_truth_rows(table, options)
    return study_from_ratings(table, options)


def _read_wide(grid: Grid, options: ReadOptions, *, truth: bool) -> Study:
    table = wide.load_wide(grid, options, truth=truth)
    table.require_rows()
    numbered = table if "case" in table else _with_case_numbers(table)
    long = reconcile([wide.lengthen(numbered, options)], options)[0]
    if "case" not in table:
        _check_rows_are_cases(table, long.attributes, grid, options)
    return study_from_ratings(long, options)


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


def _with_optional(name: str, columns: Sequence[Column] = RATINGS_COLUMNS) -> list[Column]:
    return [each.optional() if each.name == name else each for each in columns]


def _read_without_cases(grid: Grid, columns: Sequence[Column], options: ReadOptions) -> Study:
    if not lacking(grid, (TRUTH, RATING, COUNT), options):
        raise MissingColumnError(
            f"{grid.name} is a counts table: it has no case column, so its cases cannot be paired "
            "or resampled. Use `rocular fit` or `rocular curve`, or give one row for each case."
        )
    table = load_table(grid, _with_optional("case", columns), options)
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
        more = " If each row is a case of its own, give `columns=dict(case='')`."
        raise lacking_error(grid, (CASE, TRUTH), options, more)


def _read_without_truth(grid: Grid, options: ReadOptions) -> Study:
    if not lacking(grid, (CASE, LESION, RATING), options):
        raise MissingColumnError(
            f"{grid.name} has marks and no truth. Put it in a folder as marks.csv, beside "
            "truth.csv (case, lesion), and give the folder."
        )
    table = read_table(grid, _with_optional("truth"), options)
    if not truth_rows(table).any():
        raise lacking_error(grid, RATINGS_COLUMNS, options)
    return imrmc.study_from_truth_rows(reconcile([table], options)[0], options)
