"""Open a study in whichever form it comes."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from rocular.data.design import recognise_design
from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.io.atomic import check_destination, new_file
from rocular.io.columns import CASE, COUNT, LESION, RATING, TRUTH, MissingColumnError, plain
from rocular.io.containers.delimited import TextGrid, write_csv
from rocular.io.containers.grid import Grid
from rocular.io.containers.workbook import write_workbook
from rocular.io.foreign import imrmc, jafroc, lrc
from rocular.io.foreign.imrmc import write_imrmc
from rocular.io.foreign.jafroc import CASE_LABEL, LABEL_SHEET
from rocular.io.foreign.jafroc_sheets import all_whole_numbers, jafroc_sheets
from rocular.io.foreign.lossy_export import LossyExport
from rocular.io.foreign.lrc import write_lrc
from rocular.io.plausibility.columns import settled
from rocular.io.prepare.tables import (
    TableLike,
    choose_grid,
    find_sheet,
    load_table,
    open_grids,
    reconcile,
    several_sheets_error,
)
from rocular.io.schemas import wide
from rocular.io.schemas.folder import TABLE_NAMES, load_marks, read_folder, write_folder
from rocular.io.schemas.marks import marks_tables
from rocular.io.schemas.ratings import RATINGS_COLUMNS, ratings_table, study_from_ratings
from rocular.io.schemas.truth import truth_table
from rocular.io.table import Table
from rocular.options.checks import check_choice
from rocular.options.reading import (
    WIDE_OPTIONS,
    FileFormat,
    ReadOptions,
    check_read_options,
    given_options,
    renamed_columns,
)
from rocular.words import capitalised, listing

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


Writer = Callable[[Path], None]


@dataclass(frozen=True)
class Format:
    """A format that can be written.

    Attributes:
        title: Its name in a sentence.
        suffixes: How its files' names end; none for a folder.
        prepare: Cuts a draft down to what it holds, and gives the function that writes that.
    """

    title: str
    suffixes: tuple[str, ...]
    prepare: Callable[[LossyExport], Writer]


def _ratings(export: LossyExport, *, parquet: bool) -> Writer:
    export.drop_locations()
    table = ratings_table(export.study)
    export.note_renamed(table.columns)
    return table.write_parquet if parquet else partial(write_csv, table)


def _workbook(export: LossyExport) -> Writer:
    study = export.study
    sheets = {"ratings": ratings_table(study)} if study.paradigm == "roc" else marks_tables(study)
    export.note_renamed([name for sheet in sheets.values() for name in sheet.columns])
    return partial(write_workbook, sheets)


def _folder(export: LossyExport, *, parquet: bool) -> Writer:
    export.note_renamed(truth_table(export.study.truth).columns)
    return partial(write_folder, export.study, overwrite=True, parquet=parquet)


def _for_jafroc(export: LossyExport) -> dict[str, pl.DataFrame]:
    """Fit the study to either layout, and give any sheet of its original labels."""
    export.require_finite("A JAFROC workbook")
    export.drop_decisions()
    export.drop_direction()
    export.number_lesions()
    # R sorts text by the user's locale, and RJafroc then pairs labels and data by position.
    labels = export.number_readings(all_whole_numbers)
    if labels.is_empty():
        return {}
    export.warnings.append(
        f"Modalities or readers are numbered, as RJafroc can mix up other labels. The sheet "
        f"{LABEL_SHEET!r} has the originals."
    )
    return {LABEL_SHEET: labels}


def _jafroc(export: LossyExport) -> Writer:
    labels = _for_jafroc(export)
    export.number_cases(all_whole_numbers, keep_as=CASE_LABEL)
    export.note_unread_cases()
    if export.study.truth.clusters is not None:
        export.warnings.append("JAFROC and RJafroc ignore the cluster column; Rocular uses it.")
    name = recognise_design(export.study.readings).name
    design = "SPLIT-PLOT-A" if name == "readers nested in modalities" else "SPLIT-PLOT-C"
    if name != "crossed":
        export.warnings.append(
            f"RJafroc 2.1.3 opens only crossed studies, and this one is: {name}."
        )
    sheets = jafroc_sheets(export.study, "FCTRL" if name == "crossed" else design)
    export.note_renamed(sheets["Truth"].columns)
    return partial(write_workbook, sheets | labels)


def _old_jafroc(export: LossyExport) -> Writer:
    export.require_crossed("The old JAFROC layout", "jafroc")
    if idle := [reading.name for reading in export.study.readings if not len(reading.ratings)]:
        raise RocularError(
            f"The old JAFROC layout knows a reader only by their marks, and {idle[0]} has none. "
            "Choose --to jafroc."
        )
    labels = _for_jafroc(export)
    export.drop_attributes()
    export.number_cases(all_whole_numbers)
    if export.study.paradigm == "lroc":
        export.losses.append("the paradigm: the study will be read as FROC")
    return partial(write_workbook, jafroc_sheets(export.study, None) | labels)


def _only_ratings(export: LossyExport, title: str) -> None:
    export.require_finite(title)
    export.drop_attributes()
    export.drop_locations()
    export.drop_decisions()


def _imrmc(export: LossyExport, *, as_frame: bool) -> Writer:
    _only_ratings(export, "An iMRMC file")
    export.drop_direction()
    # The text file has no quotation marks, and both keep two readers' names for the truth.
    unsafe = "" if as_frame else r'[,"\r\n]+|'
    export.respell(rf"(?i){unsafe}^(?=(-1|truth)$)")
    export.number_cases(lambda labels: as_frame or not labels.str.contains(r'[,"\r\n]').any())
    return partial(write_imrmc, ratings_table(export.study), as_frame=as_frame)


def _lrc(export: LossyExport) -> Writer:
    export.require_crossed("An .lrc file", "imrmc")
    _only_ratings(export, "An .lrc file")
    export.respell(r'["\r\n]+|^[*#]')
    if not export.study.truth.cases["case"].equals(export.case_numbers()):
        export.losses.append("the cases' labels, which stay only as comments")
    return partial(write_lrc, ratings_table(export.study))


# The first format with a suffix is the one that the suffix stands for.
FORMATS: dict[FileFormat, Format] = {
    "csv": Format("a ratings table", (".csv", ".tsv", ".txt"), partial(_ratings, parquet=False)),
    "parquet": Format("a ratings table", (".parquet",), partial(_ratings, parquet=True)),
    "workbook": Format("a workbook of Rocular's tables", (".xlsx",), _workbook),
    "folder": Format("a marks folder", (), partial(_folder, parquet=False)),
    "parquet-folder": Format("a marks folder", (), partial(_folder, parquet=True)),
    "jafroc": Format("a JAFROC workbook", (".xlsx",), _jafroc),
    "jafroc-old": Format("a JAFROC workbook in the old layout", (".xlsx",), _old_jafroc),
    "imrmc": Format(
        "an iMRMC text file", (".imrmc", ".csv", ".txt"), partial(_imrmc, as_frame=False)
    ),
    "imrmc-csv": Format("an iMRMC data frame", (".csv",), partial(_imrmc, as_frame=True)),
    "lrc": Format("an OR-DBM MRMC text file", (".lrc", ".txt"), _lrc),
}


def choose_format(path: Path, to: FileFormat | None) -> FileFormat:
    """Settle the format, from the path's suffix if it is not given."""
    suffix = "" if path.is_dir() else path.suffix.casefold()
    if to is not None:
        check_choice("--to", to, FileFormat)
        if (suffixes := FORMATS[to].suffixes) and suffix not in suffixes:
            raise RocularError(
                f"--to {to} writes a file named {listing(suffixes, 'or')}, and {path} is not one. "
                "Change the name."
            )
        return to
    for name, each in FORMATS.items():
        if suffix in (each.suffixes or ("",)):
            return name
    suffixes = tuple(dict.fromkeys(s for each in FORMATS.values() for s in each.suffixes))
    raise RocularError(
        f"Cannot write a file named {suffix}. End the name in {listing(suffixes, 'or')}, or give "
        "--to folder."
    )


def save_study(
    study: Study, path: Path, to: FileFormat, *, allow_loss: bool, overwrite: bool
) -> LossyExport:
    """Write a study, and return what was written with what was lost."""
    chosen, export = FORMATS[to], LossyExport(study)
    export.drop_unused_columns()
    write = chosen.prepare(export)
    export.note_lookalikes()
    if export.losses and not allow_loss:
        raise RocularError(
            f"{capitalised(chosen.title)} would lose {'; and '.join(export.losses)}. Nothing was "
            "written. Accept that with --allow-loss, or choose another format."
        )
    if chosen.suffixes:
        with new_file(path, overwrite=overwrite) as file:
            write(file)
    else:
        write(check_destination(path, overwrite=overwrite))
    return export
