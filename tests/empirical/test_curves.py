import naive
import numpy as np
import pytest
from studies import MARKS, RATINGS, frames, random_marks

import rocular


@pytest.mark.parametrize(("kind", "metric"), [("roc", "auc"), ("afroc",) * 2, ("wafroc",) * 2])
def test_the_area_under_each_curve_is_its_metric(kind, metric):
    curves, analysis = rocular.curve(MARKS, kind=kind), rocular.analyze(MARKS, metric=metric)
    for table, values in (
        (curves.curves, analysis.scores),
        (curves.average_curves, analysis.modalities),
    ):
        areas = [np.trapezoid(y, x) for x, y in table["x", "y"].rows()]
        assert areas == pytest.approx(values["value"].to_list())


def test_froc_points_count_the_marks_at_each_rating():
    tables = random_marks(4, unread=0.2)
    curves = rocular.curve(rocular.from_marks(*frames(*tables)), kind="froc").curves
    for modality, reader, x, y, thresholds in curves.rows():
        cases = naive.cases_of(*tables, modality, reader).values()
        false = np.array([rating for marks, _ in cases for rating in marks])
        lesions = np.array([rating for _, marks in cases for _, rating in marks])
        ratings = sorted({*false, *lesions} - {naive.UNMARKED}, reverse=True)
        assert thresholds == [None, *ratings]
        assert x == pytest.approx([0] + [np.sum(false >= cut) / len(cases) for cut in ratings])
        assert y == pytest.approx([0] + [np.mean(lesions >= cut) for cut in ratings])


@pytest.mark.parametrize(("study", "kind"), [(RATINGS, "roc"), (MARKS, "roc"), (MARKS, "wafroc")])
def test_closed_curves_end_at_the_corner_once(study, kind):
    for x, y in rocular.curve(study, kind=kind).curves["x", "y"].rows():
        points = list(zip(x, y, strict=True))
        assert points[0] == (0, 0)
        assert points.index((1, 1)) == len(points) - 1


def test_thresholds_of_a_reversed_scale_are_the_users_own():
    curves = rocular.curve(RATINGS, lower_is_positive=True).curves
    assert curves["thresholds"][0].to_list() == [None, 1, 2, 3, 4, 5]


def test_ratings_have_no_froc_curve():
    with pytest.raises(rocular.RocularError, match="needs marks"):
        rocular.curve(RATINGS, kind="froc")
