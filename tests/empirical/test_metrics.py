import naive
import numpy as np
import pytest
from studies import MARKS, frames, random_marks

import rocular
from rocular.empirical.metrics import METRICS, Settings
from rocular.mrmc import covariance
from rocular.stats import sparse

NAMES = ["auc", "afroc", "wafroc", "afroc1", "wafroc1", "sensitivity", "specificity", "llf", "nlf"]


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        # RJafroc 2.1.3, UtilFigureOfMerit: the first reader in the first modality.
        ("auc", 0.8836805555556),
        ("afroc", 0.597619047619),
        ("wafroc", 0.5793402777778),
        ("afroc1", 0.5731092436975),
        ("wafroc1", 0.5590992647059),
        ("sensitivity", 0.9375),
        ("specificity", 0.3333333333333),
        ("llf", 0.6285714285714),
        ("nlf", 1.176470588235),
    ],
)
def test_figures_equal_rjafroc(metric, expected):
    assert rocular.analyze(MARKS, metric=metric).scores["value"][0] == pytest.approx(expected)


@pytest.mark.parametrize("metric", NAMES)
@pytest.mark.parametrize("design", [{}, {"unread": 0.15}, {"unread": 0.1, "clusters": 9}])
def test_closed_form_jackknife_equals_recomputation(metric, design, monkeypatch):
    monkeypatch.setattr(sparse, "_BLOCK_CELLS", 30)
    tables = random_marks(1, cases=20, **design)
    study = rocular.from_marks(*frames(*tables))
    fast = covariance.jackknife(
        study.truth, study.readings, lambda reading: METRICS[metric].fom(reading, Settings())
    )
    readings = [naive.cases_of(*tables, r.modality, r.reader) for r in study.readings]
    diseased = {"sensitivity": True, "llf": True, "pcl": True, "specificity": False}.get(metric)
    sample = [row for row in tables[0] if diseased in (None, bool(row["lesion"]))]
    slow = [
        naive.left_out(lambda c: naive.figure(metric, c), tables[0], r, sample) for r in readings
    ]
    assert fast.values == pytest.approx([naive.figure(metric, [*r.values()]) for r in readings])
    assert fast.covariance == pytest.approx(naive.jackknife_covariance(slow), abs=1e-13)


@pytest.mark.parametrize("metric", NAMES)
def test_a_case_weight_counts_as_repeating_the_case(metric):
    tables = random_marks(2)
    reading = rocular.from_marks(*frames(*tables)).readings[0]
    cases = list(naive.cases_of(*tables, "A", "1").values())
    weights = np.random.default_rng(2).integers(0, 4, len(cases))
    repeated = [case for case, times in zip(cases, weights, strict=True) for _ in range(times)]
    value = METRICS[metric].fom(reading, Settings()).value(weights * 1.0)
    assert value == pytest.approx(naive.figure(metric, repeated))


def test_only_exact_ties_are_ties():
    low = 0.3
    assert rocular.auc([0, 0, 1, 1], [low, low, *[np.nextafter(low, 1)] * 2]).value == 1


def test_an_infinitely_low_mark_still_beats_no_mark():
    truth = {"case": [1, 2, 3, 4], "lesion": [0, 0, 1, 1]}
    marks = {"case": [3, 4], "lesion": [1, 1], "rating": [-np.inf, -1e300]}
    assert rocular.analyze(rocular.from_marks(truth, marks)).scores["value"][0] == 1


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        ({"rating": [1, 3, 2, 3, 4, 5]}, {"threshold": 3}, 3 / 4),
        ({"rating": [1, 3, 2, 3, 4, 5]}, {"threshold": 2, "lower_is_positive": True}, 1 / 4),
        ({"rating": [0, 1, 0, 1, 1, 1]}, {}, 3 / 4),
        ({"rating": [0, 1, 0, 1, 1, 1]}, {"lower_is_positive": True}, 1 / 4),
        ({"rating": [1, 3, 2, 3, 4, 5], "decision": [0, 0, 1, 0, 0, 1]}, {}, 2 / 4),
    ],
)
def test_what_counts_as_a_positive_call(columns, options, expected):
    table = {"case": range(6), "truth": [0, 0, 1, 1, 1, 1], **columns}
    assert rocular.analyze(table, metric="sensitivity", **options).scores["value"][0] == expected
