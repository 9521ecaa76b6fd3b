import numpy as np
import pandas as pd
import pytest
from studies import ratings_table

import rocular

FIRST_READER = ratings_table().filter(reader=1)
TRUTH = FIRST_READER.filter(modality="A")["truth"]
OLD, NEW = (FIRST_READER.filter(modality=name)["rating"] for name in "AB")


def test_auc_equals_proc():
    # pROC 1.18.0: ci.auc(roc), var(roc)
    result = rocular.auc(TRUTH, OLD, classic=True)
    assert (result.lower, float(result), result.upper, result.se**2) == pytest.approx(
        (0.630405919664, 0.7739898989899, 0.9175738783158, 0.005366804664933)
    )


def test_compare_equals_proc():
    # pROC 1.18.0: roc.test(new, old)
    result = rocular.compare(TRUTH, OLD, NEW)
    assert (result.p, result.lower, result.upper) == pytest.approx(
        (0.1858142227576, -0.04133086588708, 0.2130480376043)
    )


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (("normal", "cancer"), {}),
        ((False, True), {}),
        ((-1, 1), {}),
        ((0.0, 1.0), {}),
        (("b", "a"), {"positive": "a"}),
        ((1, 0), {"positive": 0}),
    ],
)
@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_classes_go_by_meaning(labels, options, container):
    truth = container([labels[each] for each in TRUTH])
    assert rocular.auc(truth, container(OLD.to_list()), **options) == rocular.auc(TRUTH, OLD)


@pytest.mark.parametrize(
    ("truth", "scores", "message"),
    [
        ([0, 1], [1, 2, 3], "differ in length"),
        ([1, 1], [1, 2], "one class"),
        ([0, 1], [1, np.nan], "row 2: the y_score is blank"),
        ([1, 2], [1, 2], "no known meaning"),
        ([0, 1], [[0.2, 0.8], [0.3, 0.7]], "has 2 columns"),
    ],
)
def test_bad_arrays_are_refused(truth, scores, message):
    with pytest.raises(rocular.RocularError, match=message):
        rocular.auc(truth, scores)


def test_identical_scores_give_no_p():
    with pytest.warns(rocular.RocularWarning, match="zero estimated variance"):
        assert rocular.compare(TRUTH, OLD, OLD * 2).p is None


def test_series_whose_indexes_disagree_on_the_order_are_refused():
    truth, old = pd.Series(TRUTH.to_list()), pd.Series(OLD.to_list())
    with pytest.raises(rocular.RocularError, match="same index in different orders"):
        rocular.auc(truth, old.sort_values())
    # After a split, the truth keeps its old row numbers and the predictions have new ones.
    assert rocular.auc(truth.set_axis(truth.index + 5), old) == rocular.auc(TRUTH, OLD)


def test_one_column_is_taken_and_two_are_explained():
    column = OLD.to_numpy()[:, None]
    assert rocular.auc(pd.DataFrame(TRUTH.to_list()), column) == rocular.auc(TRUTH, OLD)
    with pytest.raises(rocular.RocularError, match=r"y_score has 2 columns.*\[:, 1\]"):
        rocular.auc(TRUTH, np.hstack([-column, column]))
