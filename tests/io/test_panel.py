"""Reading panels as people save them."""

import numpy as np
import pytest
from invoke import run, run_json

from rocular.io.schemas.panel import read_panel
from rocular.options.reading import TableOptions

CLEAN = "device,concentration,negative,positive\nA,0.5,2,1\nA,10,0,2\nB,0.5,1,0\n"


def written(tmp_path, text):
    path = tmp_path / "panel.csv"
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Round 3, at two concentrations\n\nDevice Type;Concentration (IU/L);Negatives;Positives\n"
        "B;0,5;1;0\nA;10;0;2\nA;0,5;2;1\n",
        "Device Type,Assigned Value hCG (IU/L) for the Distributed Materials,"
        "Number of Negative Results,Number of Positive Results\nA,0.5,2,1\nA,10,0,2\nB,0.5,1,0\n",
        "Brand;Level;hCG concentration IU/L;n;pos\nA;1;0,5;3;1\nA;2;10;2;2\nB;1;0,5;1;0\n",
        "device;conc;n;pos\nA;0,5 µg/L;3;1\nA;10μg/l;2;2\nB;0,5 µg / L;1;0\n",
        "device,conc,unit,n,pos\nA,0.500,IU/L,3,1\nA,10.000,IU/l,2,2\nB,0.500,IU/L,1,0\n",
        "lab,manufacturer,level,result\n"
        "1,A,0.5,N\n2,A,0.5,N\n3,A,0.5,P\n1,A,10,P\n2,A,10,P\n4,B,0.5,N\n",
        "lab,level,n,pos\nA,0.5,3,1\nA,10,2,2\nB,0.5,1,0\n",
        "device,concentration,negative,positive\nA,0.5,1,1\nA,0.50,1,0\nA,10,0,2\n"
        "B,0.5,1,0\nB,10,,\nC,7,0,0\n",
        "kit,dose,result\nA,0.5,neg\nA,0.5,-\nA,0.5,POS\n"
        "A,10,+\nA,10,Detected\nB,0.5,Not detected\nB,10,\n",
        "device,concentration,positive\n"
        "A,0.5,0\nA,0.5,0.0\nA,0.5,1.000e+00\nA,10,1E+00\nA,10,1\nB,0.5,0\n",
        "device,concentration,result,count\nA,0.5,negative,2\nA,0.5,positive,1\nA,10,positive,2\nB,0.5,negative,1\n",
        "device,concentration,result,n\nA,0.5,negative,2\nA,0.5,positive,1\nA,10,positive,2\nB,0.5,negative,1\n",
    ],
)
def test_every_layout_gives_the_same_panel(tmp_path, text):
    panel = read_panel(written(tmp_path, text), TableOptions())
    assert panel.devices == ("A", "B")
    np.testing.assert_array_equal(panel.levels, [0.5, 10])
    np.testing.assert_array_equal(
        [panel.negative, panel.positive], [[[2, 0], [1, 0]], [[1, 2], [0, 0]]]
    )
    assert bool(panel.provenance.warnings) == (",\n" in text)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (CLEAN + "B,10,-1,3\n", [], "row 5: the negative count '-1' is below 0"),
        (CLEAN + "B,10,1,2.5\n", [], "'2.5' is fractional"),
        (CLEAN + "B,10,1,1.000\n", [], "thousands separator"),
        (CLEAN + "B,10,,3\n", [], "the negative count is blank"),
        (CLEAN + "B,-1,1,3\n", [], "not its logarithm"),
        (CLEAN + "B,<5,1,3\n", [], "'<5' is only a bound"),
        (CLEAN + "B,5 IU/L,1,3\nB,6 IU/mL,1,3\n", [], "units 'IU/L' and 'IU/mL'"),
        (CLEAN + "B,5k,1,3\n", [], "'5k' is not a number"),
        ("concentration,unit,result\n5,ng/mL,neg\n1,µg/mL,pos\n", [], "Convert them to one"),
        ("concentration;result\n500;neg\n1.000;pos\n", [], "row 3: the concentration '1.000'"),
        ("log concentration,result\n1,neg\n2,pos\n", [], "no column named concentration"),
        (CLEAN + "Total,0.5,3,1\n", [], "row 5: 'Total' looks like a sum"),
        (CLEAN.replace("device", "strip"), [], "--column device=NAME"),
        ("device,concentration,positive\nA,1,7\n", [], "need a column negative or total"),
        ("device,concentration,positive,total\nA,1,7,5\n", [], "above the total"),
        ("device,concentration,positive,negative,total\nA,1,7,1,9\n", [], "do not make the total"),
        ("device,concentration,result\nA,1,invalid\n", [], "leave an invalid test blank"),
        ("device,concentration,yes,no\nA,1,2,3\n", [], "needs the columns negative and positive"),
        ("device,concentration,negative,positive\nA,1,0,0\n", [], "no results"),
        ("concentration,result\n" + "".join(f"{x},1\n" for x in range(1001)), [], "limit is 1,000"),
        ("concentration,n,result\n5,1,neg\n5,2,neg\n", [], "or only number them"),
        (CLEAN, ["--range", 20, 30], "has no level"),
        (CLEAN, ["--range", 30, 20], "lowest level, then the highest"),
        (CLEAN, ["--limit", "nan"], "above 0"),
        (CLEAN, ["--reference", "Z"], "the devices are 'A' and 'B'"),
        (CLEAN, ["--conforming", "below"], "Add --limit"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, text, options, words):
    done = run("devices", written(tmp_path, text), *options)
    assert done.exit_code == 2
    assert words in done.stderr


def test_adding_up_over_another_column_is_told(tmp_path):
    text = "device,lot,concentration,negative,positive\nA,x,5,3,1\nA,y,5,1,3\n"
    assert (
        "they differ in 'lot'"
        in read_panel(written(tmp_path, text), TableOptions()).provenance.warnings[0]
    )


def test_a_column_that_numbers_the_results_is_not_told(tmp_path):
    text = "device,replicate,concentration,result\nA,1,5,neg\nA,2,5,pos\nA,1,9,pos\nA,2,9,pos\n"
    assert not read_panel(written(tmp_path, text), TableOptions()).provenance.warnings


def test_participants_taken_for_devices_are_told(tmp_path):
    text = "Lab No,strip,concentration,result\n1,A,5,neg\n2,A,5,pos\n"
    (warning,) = read_panel(written(tmp_path, text), TableOptions()).provenance.warnings
    assert "each 'Lab No' was taken as a device" in warning


def test_a_tiny_panel_gives_strict_json_and_a_workbook(tmp_path):
    result = run_json("devices", written(tmp_path, CLEAN), "--limit", 5, "--report", "out.xlsx")
    assert [row["auc"] for row in result["roc"]] == [pytest.approx(5 / 6), None]
    assert result["scatter"] is None
    assert (tmp_path / "out.xlsx").exists()
