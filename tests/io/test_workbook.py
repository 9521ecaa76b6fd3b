import math
import zipfile
from pathlib import Path

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

import rocular
from rocular.io.containers.workbook import write_workbook


def cells(path, sheet):
    book = CalamineWorkbook.from_path(path)
    return book.get_sheet_by_name(sheet, load_merged_cells=False).to_python()


def test_text_stays_text():
    labels = ["=1+1", "{=A1}", "007", "http://example.org", "@x", "a\nb", "<b>&", "_x0041_"]
    write_workbook({"t": pl.DataFrame({"=label": labels})}, Path("w.xlsx"))
    assert cells("w.xlsx", "t") == [["=label"], *([label] for label in labels)]
    with zipfile.ZipFile("w.xlsx") as archive:
        markup = archive.read("xl/worksheets/sheet1.xml")
    assert b"<f" not in markup
    assert b"hyperlink" not in markup


def test_numbers_keep_every_digit_and_undefined_ones_are_blank():
    values = [0.1 + 0.2, math.nan, None, math.inf, -math.inf, 1e-300, 3.0]
    write_workbook({"t": pl.DataFrame({"x": values})}, Path("w.xlsx"))
    assert [x for (x,) in cells("w.xlsx", "t")] == [
        "x",
        0.1 + 0.2,
        "",
        "",
        "inf",
        "-inf",
        1e-300,
        3,
    ]


def test_lists_become_rows_and_sheet_names_are_made_legal():
    table = pl.DataFrame({"reader": ["a"], "x": [[0.0, 1.0]], "y": [[0.5, 1.0]]})
    write_workbook({"a/b": table, "A?B": table, "long" * 10: table}, Path("w.xlsx"))
    assert CalamineWorkbook.from_path("w.xlsx").sheet_names == ["a b", "A B 2", ("long" * 8)[:31]]
    assert cells("w.xlsx", "a b")[1:] == [["a", 0, 0.5], ["a", 1, 1]]


@pytest.mark.parametrize("column", [range(2**20), ["x" * 40_000]])
def test_what_a_sheet_cannot_hold_is_refused_and_nothing_is_written(column):
    with pytest.raises(rocular.RocularError, match="sheet"):
        write_workbook({"t": pl.DataFrame({"x": column})}, Path("w.xlsx"))
    assert not list(Path().iterdir())
