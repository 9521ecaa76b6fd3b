"""Operating points, and bands on curves."""

import numpy as np
import polars as pl
import pytest
from invoke import run, run_json
from scipy import stats
from studies import MARKS, RATINGS, ratings_table

import rocular


def _figure(row, name):
    return row[name], row[f"{name}_lower"], row[f"{name}_upper"]


def test_one_readers_rates_have_wilsons_intervals():
    row = rocular.thresholds(RATINGS, threshold=3).points.row(0, named=True)
    # R 4.2, prop.test(correct = FALSE).
    assert _figure(row, "sensitivity") == pytest.approx((14 / 18, 0.547854156838, 0.909990718914))
    assert _figure(row, "specificity") == pytest.approx((14 / 22, 0.429517080901, 0.802667953296))
    assert (row["true_positives"], row["false_positives"], row["false_negatives"]) == (14, 8, 4)


def test_ratios_have_the_log_methods_intervals_and_predictive_values_follow():
    row = rocular.thresholds(RATINGS, threshold=3, prevalence=0.1).points.row(0, named=True)
    ratio = stats.contingency.relative_risk(14, 18, 8, 22)
    assert _figure(row, "positive_lr") == pytest.approx(
        (ratio.relative_risk, *ratio.confidence_interval())
    )
    ratio = stats.contingency.relative_risk(4, 18, 14, 22)
    lowest, highest = ratio.confidence_interval()
    expected = [0.9 / (0.9 + 0.1 * each) for each in (ratio.relative_risk, highest, lowest)]
    assert _figure(row, "npv") == pytest.approx(expected)
    assert row["ppv"] == pytest.approx(0.1 * 14 / 18 / (0.1 * 14 / 18 + 0.9 * 8 / 22))


def test_the_readers_mean_is_that_of_analyze_and_allows_for_new_readers():
    mean = rocular.analyze(RATINGS, metric="sensitivity", threshold=4).modalities.row(0, named=True)
    value, lower, upper = _figure(
        rocular.thresholds(RATINGS, threshold=4).average_points.row(0, named=True), "sensitivity"
    )
    assert value == pytest.approx(mean["value"])
    assert upper - lower == pytest.approx(mean["upper"] - mean["lower"], rel=0.2)


def test_copies_within_a_cluster_add_no_certainty():
    once = ratings_table().with_columns(cluster="case")
    twice = pl.concat([once, once.with_columns(pl.col("case") + 100)])
    one, other = (rocular.thresholds(t).average_points.drop("modality") for t in (once, twice))
    assert other.to_numpy() == pytest.approx(one.to_numpy(), nan_ok=True)


def test_a_reversed_scale_keeps_the_users_thresholds():
    mirrored = ratings_table().with_columns(rating=6 - pl.col("rating"))
    found = rocular.thresholds(mirrored, threshold=2, lower_is_positive=True).points
    expected = rocular.thresholds(RATINGS, threshold=4).points
    assert found["threshold"].unique().to_list() == [2]
    assert found.drop("threshold").equals(expected.drop("threshold"))


def test_recorded_decisions_come_first():
    table = ratings_table().with_columns(decision=(pl.col("rating") > 3).cast(int))
    points = rocular.thresholds(table).average_points.filter(modality="A")
    assert points["threshold"].to_list() == [None, 5, 4, 3, 2, 1]
    assert points.drop("threshold").row(0) == points.drop("threshold").row(2)


def test_continuous_ratings_give_a_table_of_bounded_length():
    table = {"case": range(500), "truth": [0, 1] * 250, "rating": np.arange(500) / 7}
    assert rocular.thresholds(table).points.height == 101


def test_the_command_copes_with_empty_cells():
    assert "∞" in run("thresholds", MARKS, "--prevalence", 0.01).stdout
    assert run_json("thresholds", MARKS)["points"][0]["positive_lr"] is None


@pytest.mark.parametrize("kind", ["roc", "wafroc", "froc", "lroc"])
def test_a_band_holds_its_curve_and_widens_with_the_level(kind):
    narrow, wide = (
        rocular.curve(MARKS, kind=kind, bands=True, confidence_level=level) for level in (0.8, 0.99)
    )
    x, lower, upper = map(np.array, narrow.bands["x", "lower", "upper"].row(0))
    height = np.interp(x + 1e-12, *narrow.average_curves["x", "y"].row(0))
    assert np.all((lower <= height + 1e-9) & (height - 1e-9 <= upper) | (x == x[-1]))
    assert np.all(np.array(wide.bands["lower"][0]) <= lower + 1e-12)
    assert np.array(wide.bands["upper"][0]).mean() > upper.mean()


def test_a_band_is_as_wide_as_the_interval_of_that_height():
    x, lower, upper = rocular.curve(RATINGS, bands=True).bands["x", "lower", "upper"].row(0)
    mean = rocular.analyze(RATINGS, metric="sensitivity-at-specificity", at=1 - x[40]).modalities
    assert upper[40] - lower[40] == pytest.approx(mean["upper"][0] - mean["lower"][0], rel=0.2)


def test_counts_give_the_curves_and_points_of_the_ratings_that_they_count():
    counts = ratings_table().group_by("modality", "reader", "truth", "rating").len("count")
    assert rocular.curve(counts).curves.equals(rocular.curve(RATINGS).curves)
    one, other = (rocular.thresholds(each, readers=[2]).points for each in (counts, RATINGS))
    assert one.to_numpy()[:, 2:].astype(float) == pytest.approx(
        other.to_numpy()[:, 2:].astype(float), nan_ok=True
    )
    with pytest.raises(rocular.RocularError, match="Choose one with `readers="):
        rocular.curve(counts, bands=True)


def test_all_thresholds_at_once_equal_one_analysis_for_each():
    table = ratings_table().with_columns(cluster=pl.col("case") // 3)
    table = table.filter(np.random.default_rng(1).random(table.height) > 0.2)
    result = rocular.thresholds(table, threshold=[2, 3, 4])
    for threshold in (2, 3, 4):
        for rate in ("sensitivity", "specificity"):
            slow = rocular.analyze(table, metric=rate, threshold=threshold)
            pairs = (result.points, slow.scores), (result.average_points, slow.modalities)
            for fast, each in pairs:
                own = fast.filter(threshold=threshold).select(f"^{rate}.*$")
                np.testing.assert_allclose(own, each.select("value", "lower", "upper"), atol=1e-12)


def test_a_band_never_dips():
    limits = rocular.curve(RATINGS, bands=True).bands["lower", "upper"].rows()
    assert np.all(np.diff(limits) >= 0)
