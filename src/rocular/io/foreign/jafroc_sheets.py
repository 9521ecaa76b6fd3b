"""Lay out a study as the sheets of a JAFROC workbook."""

from functools import partial

import polars as pl

from rocular.data.design import recognise_design
from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.io.containers.workbook import write_workbook
from rocular.io.foreign.jafroc import CASE_LABEL, LABEL_SHEET, TRUTH_SHEET
from rocular.io.foreign.lossy_export import LossyExport, Writer
from rocular.io.schemas.marks import marks_tables
from rocular.io.schemas.truth import truth_table

_WHOLE_NUMBER = r"^(0|[1-9][0-9]{0,8})$"
_HEADINGS = {
    "reader": "ReaderID",
    "modality": "ModalityID",
    "case": "CaseID",
    "lesion": "LesionID",
    "weight": "Weight",
}


def all_whole_numbers(labels: pl.Series) -> bool:
    """Whether labels can be written as numbers and come back the same."""
    return bool(labels.str.contains(_WHOLE_NUMBER).all())


def jafroc_sheets(study: Study, design: str | None) -> dict[str, pl.DataFrame]:
    """Make the three sheets, from a study whose labels suit them.

    Args:
        study: The study.
        design: The new layout's word for the design; None for the old layout.
    """
    tables = marks_tables(study)
    marks = tables["marks"].select("reader", "modality", "case", "lesion", "rating")
    marks = marks.with_columns(pl.exclude("rating").cast(pl.Int64))
    truth = truth_table(study.truth, TRUTH_SHEET)
    if design:
        lists = _lists(tables["readings"].with_columns(pl.col("reader", "modality").cast(pl.Int64)))
        truth = truth.join(lists, on="case", maintain_order="left_right")
    truth = truth.with_columns(pl.col("case", "lesion").cast(pl.Int64))
    truth = truth.sort(pl.col("lesion") > 0, "case", "lesion", maintain_order=True)
    first = ["case", "lesion", "weight"]
    if design:
        words = pl.Series([study.paradigm.upper(), design]).extend_constant(None, len(truth))
        truth = truth.with_columns(Paradigm=words.head(len(truth)))
        first += ["reader", "modality", "Paradigm"]
    is_hit = pl.col("lesion") > 0
    return {
        "TP": marks.filter(is_hit).rename(_HEADINGS | {"rating": "TP_Rating"}, strict=False),
        "FP": marks.filter(~is_hit)
        .drop("lesion")
        .rename(_HEADINGS | {"rating": "FP_Rating"}, strict=False),
        "Truth": truth.select(*first, pl.exclude(first)).rename(_HEADINGS, strict=False),
    }


def _lists(readings: pl.DataFrame) -> pl.DataFrame:
    """List each case's readers and modalities, on several rows if the readers vary by modality."""

    def joined(name: str) -> pl.Expr:
        # RJafroc pairs these lists with the labels in ascending order.
        return pl.col(name).sort().cast(pl.String).str.join(",")

    readers = readings.group_by("case", "modality", maintain_order=True).agg(joined("reader"))
    return readers.group_by("case", "reader", maintain_order=True).agg(joined("modality"))


def _for_jafroc(export: LossyExport) -> dict[str, pl.DataFrame]:
    """Fit the study to either layout, and give any sheet of its original labels."""
    export.require_finite("A JAFROC workbook")
    export.drop_reading_details()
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


def export_jafroc(export: LossyExport) -> Writer:
    """Fit a study to the new layout, and give the function that writes it."""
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


def export_old_jafroc(export: LossyExport) -> Writer:
    """Fit a study to the old layout, and give the function that writes it."""
    export.require_crossed("The old JAFROC layout", "jafroc")
    if idle := [reading.name for reading in export.study.readings if not len(reading.ratings)]:
        raise RocularError(
            f"The old JAFROC layout knows a reader only by their marks, and {idle[0]} has none. "
            "Choose `to='jafroc'`."
        )
    labels = _for_jafroc(export)
    export.drop_attributes()
    export.number_cases(all_whole_numbers)
    if export.study.paradigm == "lroc":
        export.losses.append("the paradigm: the study will be read as FROC")
    return partial(write_workbook, jafroc_sheets(export.study, None) | labels)
