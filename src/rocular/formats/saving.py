"""Write a study in any format. Nothing is written until its losses are known and allowed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from rocular.checks import check_choice
from rocular.data.design import recognise_design
from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.formats.atomic import check_destination, new_file
from rocular.formats.delimited import write_csv
from rocular.formats.folder import write_folder
from rocular.formats.imrmc import write_imrmc
from rocular.formats.jafroc import CASE_LABEL, LABEL_SHEET
from rocular.formats.jafroc_sheets import all_whole_numbers, jafroc_sheets
from rocular.formats.losses import Draft
from rocular.formats.lrc import write_lrc
from rocular.formats.marks import marks_tables
from rocular.formats.options import FileFormat
from rocular.formats.ratings import ratings_table
from rocular.formats.truth import truth_table
from rocular.formats.workbook import write_workbook
from rocular.words import capitalised, listing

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
    prepare: Callable[[Draft], Writer]


def _ratings(draft: Draft, *, parquet: bool) -> Writer:
    draft.drop_locations()
    table = ratings_table(draft.study)
    draft.note_renamed(table.columns)
    return table.write_parquet if parquet else partial(write_csv, table)


def _workbook(draft: Draft) -> Writer:
    study = draft.study
    sheets = {"ratings": ratings_table(study)} if study.paradigm == "roc" else marks_tables(study)
    draft.note_renamed([name for sheet in sheets.values() for name in sheet.columns])
    return partial(write_workbook, sheets)


def _folder(draft: Draft, *, parquet: bool) -> Writer:
    draft.note_renamed(truth_table(draft.study.truth).columns)
    return partial(write_folder, draft.study, overwrite=True, parquet=parquet)


def _for_jafroc(draft: Draft) -> dict[str, pl.DataFrame]:
    """Fit the study to either layout, and give any sheet of its original labels."""
    draft.require_finite("A JAFROC workbook")
    draft.drop_decisions()
    draft.drop_direction()
    draft.number_lesions()
    # R sorts text by the user's locale, and RJafroc then pairs labels and data by position.
    labels = draft.number_readings(all_whole_numbers)
    if labels.is_empty():
        return {}
    draft.warnings.append(
        f"Modalities or readers are numbered, as RJafroc can mix up other labels. The sheet "
        f"{LABEL_SHEET!r} has the originals."
    )
    return {LABEL_SHEET: labels}


def _jafroc(draft: Draft) -> Writer:
    labels = _for_jafroc(draft)
    draft.number_cases(all_whole_numbers, keep_as=CASE_LABEL)
    draft.note_unread_cases()
    if draft.study.truth.clusters is not None:
        draft.warnings.append("JAFROC and RJafroc ignore the cluster column; Rocular uses it.")
    name = recognise_design(draft.study.readings).name
    design = "SPLIT-PLOT-A" if name == "readers nested in modalities" else "SPLIT-PLOT-C"
    if name != "crossed":
        draft.warnings.append(f"RJafroc 2.1.3 opens only crossed studies, and this one is: {name}.")
    sheets = jafroc_sheets(draft.study, "FCTRL" if name == "crossed" else design)
    draft.note_renamed(sheets["Truth"].columns)
    return partial(write_workbook, sheets | labels)


def _old_jafroc(draft: Draft) -> Writer:
    draft.require_crossed("The old JAFROC layout", "jafroc")
    if idle := [reading.name for reading in draft.study.readings if not len(reading.ratings)]:
        raise RocularError(
            f"The old JAFROC layout knows a reader only by their marks, and {idle[0]} has none. "
            "Choose --to jafroc."
        )
    labels = _for_jafroc(draft)
    draft.drop_attributes()
    draft.number_cases(all_whole_numbers)
    if draft.study.paradigm == "lroc":
        draft.losses.append("the paradigm: the study will be read as FROC")
    return partial(write_workbook, jafroc_sheets(draft.study, None) | labels)


def _only_ratings(draft: Draft, title: str) -> None:
    draft.require_finite(title)
    draft.drop_attributes()
    draft.drop_locations()
    draft.drop_decisions()


def _imrmc(draft: Draft, *, as_frame: bool) -> Writer:
    _only_ratings(draft, "An iMRMC file")
    draft.drop_direction()
    # The text file has no quotation marks, and both keep two readers' names for the truth.
    unsafe = "" if as_frame else r'[,"\r\n]+|'
    draft.respell(rf"(?i){unsafe}^(?=(-1|truth)$)")
    draft.number_cases(lambda labels: as_frame or not labels.str.contains(r'[,"\r\n]').any())
    return partial(write_imrmc, ratings_table(draft.study), as_frame=as_frame)


def _lrc(draft: Draft) -> Writer:
    draft.require_crossed("An .lrc file", "imrmc")
    _only_ratings(draft, "An .lrc file")
    draft.respell(r'["\r\n]+|^[*#]')
    if not draft.study.truth.cases["case"].equals(draft.case_numbers()):
        draft.losses.append("the cases' labels, which stay only as comments")
    return partial(write_lrc, ratings_table(draft.study))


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
) -> Draft:
    """Write a study, and return what was written with what was lost."""
    chosen, draft = FORMATS[to], Draft(study)
    draft.drop_unused_columns()
    write = chosen.prepare(draft)
    draft.note_lookalikes()
    if draft.losses and not allow_loss:
        raise RocularError(
            f"{capitalised(chosen.title)} would lose {'; and '.join(draft.losses)}. Nothing was "
            "written. Accept that with --allow-loss, or choose another format."
        )
    if chosen.suffixes:
        with new_file(path, overwrite=overwrite) as file:
            write(file)
    else:
        write(check_destination(path, overwrite=overwrite))
    return draft
