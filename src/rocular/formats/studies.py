"""Open a study in whichever form it comes."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.formats import imrmc, jafroc, lrc, wide
from rocular.formats.columns import CASE, COUNT, LESION, RATING, TRUTH, MissingColumnError, plain
from rocular.formats.delimited import TextGrid
from rocular.formats.folder import TABLE_NAMES, load_marks, read_folder
from rocular.formats.grid import Grid
from rocular.formats.groupings import settled
from rocular.formats.load import (
    TableLike,
    choose_grid,
    find_sheet,
    load_table,
    open_grids,
    reconcile,
    several_sheets_error,
)
from rocular.formats.options import (
    WIDE_OPTIONS,
    ReadOptions,
    check_read_options,
    given_options,
    renamed_columns,
)
from rocular.formats.ratings import RATINGS_COLUMNS, study_from_ratings
from rocular.formats.table import Table
from rocular.words import listing

# The columns by which a table is recognised, the fullest layout first.
_LAYOUTS = ((CASE, TRUTH, RATING), (TRUTH, RATING), (CASE, RATING), (CASE, TRUTH), (TRUTH,))
# Further columns that could not be a case's label.
_NOT_A_LABEL = re.compile("y?(pred|prob|logit).*|fold|split|age|sex|gender")


def open_study(source: Study | TableLike, options: ReadOptions) -> Study:
    """Read a study from a folder, a file or a data frame. A study is returned as it is."""
    check_read_options(options)
    if isinstance(source, Study):
        if given := given_options(options):
            raise RocularError(f"The study is already read. Give {listing(given)} when reading it.")
        return source
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        return read_folder(Path(source), options)
    grids = open_grids(source, options)
    if grids[0].sheet is not None and not options.get("sheet"):
        truth, marks, readings = (find_sheet(grids, name) for name in TABLE_NAMES)
        if truth and marks:
            return load_marks(truth, marks, readings, options)
        if jafroc.is_jafroc(grids):
            return jafroc.read_jafroc(grids, options)
    if isinstance(grids[0], TextGrid) and lrc.is_lrc(grids[0]):
        return lrc.read_lrc(grids[0], options)
    if (start := imrmc.start_of_data(grids[0])) is not None:
        return imrmc.read_imrmc(grids[0], start, options)
    return _read_table(_choose_table(grids, options), options)


def _choose_table(grids: Sequence[Grid], options: ReadOptions) -> Grid:
    """Pick a sheet or a separator. A wide sheet has as good a claim as a long one."""
    if grids[0].sheet is None or options.get("sheet"):
        return choose_grid(grids, _LAYOUTS, options)
    fitting = [g for g in grids if wide.looks_wide(g, options) or not g.lacks(_LAYOUTS[0], options)]
    if len(fitting) > 1:
        raise several_sheets_error(fitting)
    return choose_grid(fitting or grids, _LAYOUTS, options)


def _read_table(grid: Grid, options: ReadOptions) -> Study:
    """Read a study that is one table: long or wide, with a truth column or with truth rows."""
    missing = grid.lacks(RATINGS_COLUMNS, options)
    asked_wide = any(options.get(name) for name in WIDE_OPTIONS)
    names_rating = "rating" in renamed_columns(options)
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


def _load_without(name: str, grid: Grid, options: ReadOptions) -> Table:
    columns = [each.optional() if each.name == name else each for each in RATINGS_COLUMNS]
    return load_table(grid, columns, options)


def _read_without_cases(grid: Grid, options: ReadOptions) -> Study:
    if not grid.lacks((TRUTH, RATING, COUNT), options):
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
    if renamed_columns(options).get("case"):
        raise grid.missing_column_error((CASE, TRUTH), options)
    if "reader" in table or "modality" in table:
        raise grid.missing_column_error((CASE, TRUTH), options)
    if not all(_NOT_A_LABEL.fullmatch(plain(n)) for n in further) and not settled("case", options):
        raise MissingColumnError(
            f"{grid.missing_column_error((CASE, TRUTH), options)} If each row is a case of its "
            "own, give --column case= with no name."
        )


def _read_without_truth(grid: Grid, options: ReadOptions) -> Study:
    if not grid.lacks((CASE, LESION, RATING), options):
        raise MissingColumnError(
            f"{grid.name} has marks and no truth. Put it in a folder as marks.csv, beside "
            "truth.csv (case, lesion), and give the folder."
        )
    table = _load_without("truth", grid, options)
    if not imrmc.truth_rows(table).any():
        raise grid.missing_column_error(RATINGS_COLUMNS, options)
    return imrmc.study_from_truth_rows(table, options)
