"""Lay out a study as the sheets of a JAFROC workbook."""

import polars as pl

from rocular.data.study import Study
from rocular.io.foreign.jafroc import TRUTH_SHEET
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
