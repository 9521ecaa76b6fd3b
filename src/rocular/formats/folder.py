"""The marks folder: truth.csv, marks.csv and, optionally, readings.csv."""

from functools import partial
from pathlib import Path

from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.formats.atomic import PathLike, new_folder
from rocular.formats.delimited import write_csv
from rocular.formats.load import TableLike, load_table, reconcile
from rocular.formats.marks import MARKS_COLUMNS, READINGS_COLUMNS, marks_tables, study_from_marks
from rocular.formats.options import ReadOptions
from rocular.formats.truth import TRUTH_COLUMNS
from rocular.words import listing

TABLE_NAMES = ("truth", "marks", "readings")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx", ".xls", ".ods")


def load_marks(
    truth: TableLike, marks: TableLike, readings: TableLike | None, options: ReadOptions
) -> Study:
    """Make a study from its tables, each a file or a data frame."""
    load = partial(load_table, options=options, alone=False)
    tables = [
        load(truth, TRUTH_COLUMNS, name="the truth table"),
        load(marks, MARKS_COLUMNS, name="the marks table", allow_empty=True),
    ]
    if readings is not None:
        tables.append(load(readings, READINGS_COLUMNS, name="the readings table"))
    truth_rows, mark_rows, *listed = reconcile(tables, options)
    return study_from_marks(truth_rows, mark_rows, listed[0] if listed else None, options)


def read_folder(folder: Path, options: ReadOptions) -> Study:
    """Read a marks folder."""
    truth, marks, readings = (_find(folder, name) for name in TABLE_NAMES)
    if truth is None or marks is None:
        raise RocularError(
            f"{folder} has no {'marks' if truth else 'truth'}.csv. A marks folder holds truth.csv "
            "(case, lesion) and marks.csv (modality, reader, case, lesion, rating)."
        )
    return load_marks(truth, marks, readings, options)


def write_folder(
    study: Study, folder: PathLike, *, overwrite: bool = False, parquet: bool = False
) -> None:
    """Write a study as a marks folder. Overwriting removes every table of the old study."""
    with new_folder(folder, overwrite=overwrite, stale=is_study_table) as draft:
        for name, table in marks_tables(study).items():
            if parquet:
                table.write_parquet(draft / f"{name}.parquet")
            else:
                write_csv(table, draft / f"{name}.csv")


def is_study_table(file: Path) -> bool:
    """Whether a file has the name of one of a marks folder's tables."""
    return file.stem.casefold() in TABLE_NAMES and file.suffix.casefold() in TABLE_SUFFIXES


def _find(folder: Path, name: str) -> Path | None:
    tables = filter(is_study_table, folder.iterdir())
    found = sorted(file for file in tables if file.stem.casefold() == name)
    if len(found) > 1:
        raise RocularError(f"{folder} holds both {listing(f.name for f in found)}. Keep one.")
    return found[0] if found else None
