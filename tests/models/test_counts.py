import numpy as np
import polars as pl
import pytest
import studies

import rocular
from rocular.data.counts import Counts
from rocular.io.registry import open_study_or_counts
from rocular.options.reading import ReadOptions

CLEAN = "truth,rating,count\n0,1,30\n0,2,10\n1,1,5\n1,2,15\n1,3,20\n"


def read(tmp_path, text, **options):
    path = tmp_path / "counts.csv"
    path.write_text(text)
    return open_study_or_counts(path, ReadOptions(**options))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {}),
        (CLEAN.replace("rating", "BI-RADS"), {"columns": {"rating": "BI-RADS"}}),
        (
            "Title\n\nTruth;Score;Freq\n1;3;20\n0;1;30,0\n0;2;10\n\n1;1;5\n1;2;15\n0;3;0\n",
            {},
        ),
        (CLEAN.replace("count", "Anzahl"), {"columns": {"count": "Anzahl"}}),
        (CLEAN.replace("\n0", "\nb").replace("\n1", "\na"), {"positive": "a"}),
        (CLEAN.replace(",1,", ",5,").replace(",2,", ",4,"), {"lower_is_positive": True}),
    ],
)
def test_a_table_is_read_however_it_was_saved(tmp_path, text, options):
    (reading,) = read(tmp_path, text, **options).readings
    np.testing.assert_array_equal(reading.counts, [[30, 10, 0], [5, 15, 20]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("30", "-3"), "row 2: the count '-3' is below 0"),
        (CLEAN.replace("30", "0.75"), "row 2: the count '0.75' is fractional"),
        (CLEAN.replace("30", "1.000"), "row 2: .* thousands separator"),
        (CLEAN.replace(",", ";").replace("30", "1,000"), "row 2: .* thousands separator"),
        (CLEAN.replace("30", ""), "row 2: the count is blank"),
        (CLEAN.replace("30", "1e12"), "above the limit"),
        (CLEAN + "1,3,2\n", "row 7: .* counted twice .* row 6"),
        ("truth,rating,count\n0,1,0\n1,1,0\n", "every count is 0"),
        ("rating,count\n1,4\n", "no column named truth;"),
        ("reader,truth,rating\nA,0,1\n", "no column named case"),
        ("id,truth,rating,count\n1,0,1,30\n2,0,2,10\n3,1,2,15\n", "one case or many"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, message):
    with pytest.raises(rocular.RocularError, match=message):
        read(tmp_path, text)


def test_studies_open_as_studies():
    assert open_study_or_counts(studies.MARKS, ReadOptions()).paradigm == "froc"
    assert (
        open_study_or_counts(studies.ratings_table().with_columns(n=1), ReadOptions()).paradigm
        == "roc"
    )


def test_counts_give_the_curves_of_the_ratings_that_they_count():
    ratings = studies.ratings_table().sample(fraction=0.8, seed=1)
    counts = open_study_or_counts(
        ratings.group_by("modality", "reader", "truth", "rating").agg(count=pl.len()), ReadOptions()
    )
    assert isinstance(counts, Counts)
    assert rocular.curve(counts.to_study()).curves.equals(rocular.curve(ratings).curves)


def test_huge_counts_are_not_written_out(tmp_path):
    with pytest.raises(rocular.RocularError, match="limit for empirical curves"):
        read(tmp_path, CLEAN.replace("30", "900000000")).to_study()
