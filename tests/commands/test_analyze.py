import json

import naive
import numpy as np
import polars as pl
import pytest
from studies import MARKS, RATINGS, frames, marks_tables, random_marks, ratings_table

import rocular
from rocular.stats.estimates import holm

# Reference values are from RJafroc 2.1.3: St(study, FOM, analysisOption) on tests/data/marks.


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("auc", (2.46819263688, 73.68834118487, 0.09171800934941)),
        ("afroc", (23.53185849179, 34.46253923826, 3.600500151357e-07)),
        ("wafroc", (21.21274779779, 26.2739745808, 3.282908380253e-06)),
        ("afroc1", (64.23298987103, 7.409676714834, 2.086991285211e-05)),
        ("wafroc1", (31.61871801733, 10.57969544846, 3.443817436011e-05)),
    ],
)
def test_overall_test_equals_rjafroc(metric, expected):
    test = rocular.analyze(MARKS, metric=metric, classic=True).test
    assert (test.statistic, test.df2, test.p) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("fixed", "overall_p", "difference", "modality"),
    [
        (None, 3.282908380253e-06, (0.0340336144, 0.1506513071), (0.0505158949, 0.7051725121)),
        ("readers", 4.219614831658e-06, (0.0445574657, 0.1332418886), (0.0484078861, 0.7125875644)),
        ("cases", 0.0002536917350331, (0.0235268857, 0.1630047011), (0.0268340109, 0.7220674790)),
    ],
)
def test_intervals_equal_rjafroc(fixed, overall_p, difference, modality):
    result = rocular.analyze(MARKS, fixed=fixed, classic=True)
    assert result.test.p == pytest.approx(overall_p)
    assert result.differences["se", "lower"].row(0) == pytest.approx(difference)
    assert result.modalities["se", "lower"].row(1) == pytest.approx(modality)


def test_variance_components_and_dbm_table_equal_rjafroc():
    result = rocular.analyze(MARKS, dbm=True)
    assert result.variance_components["value"].to_list() == pytest.approx(
        [6.659580709e-4, -1.654161682e-3, 5.438027155e-3, 2.374450488e-3, 2.240458e-3, 1.938072e-3]
    )
    assert result.dbm["mean_square"].to_list() == pytest.approx(
        [1.67079047, 0.15007733, 0.97024892, 0.03763898, 0.13500501, 0.13839110, 0.09388047]
    )


def test_each_readers_own_difference_uses_that_readers_jackknife():
    tables = random_marks(3)
    a, b = (
        naive.left_out(lambda c: naive.figure("wafroc", c), tables[0], cases)
        for cases in (naive.cases_of(*tables, modality, "1") for modality in "AB")
    )
    row = rocular.analyze(rocular.from_marks(*frames(*tables))).reader_differences
    assert row["se"][0] ** 2 == pytest.approx(naive.jackknife_covariance([b - a]))


def test_holm_equals_r():
    # p.adjust(c(0.04, 0.01, 0.03, 0.6), "holm")
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_holm_p_comes_with_three_modalities_and_not_with_two():
    three = rocular.analyze(MARKS).differences
    assert three["p_holm"].min() == pytest.approx(3 * three["p"].min())
    assert "p_holm" not in rocular.analyze(RATINGS).differences.columns


@pytest.mark.parametrize("seed", range(3))
def test_row_order_labels_and_rating_scale_do_not_matter(seed):
    truth, marks = marks_tables()
    expected = rocular.analyze(MARKS, reference="A").differences
    case = pl.format("case {}", (pl.col("case") * 11 + seed) % 37).alias("case")
    changed = marks.with_columns(
        case,
        modality=pl.col("modality").replace({"A": "z", "B": "x2", "C": "x10"}),
        reader=9 - pl.col("reader"),
        rating=pl.col("rating").exp() - 500,
    )
    tables = (
        t.sample(fraction=1, shuffle=True, seed=seed) for t in (truth.with_columns(case), changed)
    )
    found = rocular.analyze(rocular.from_marks(*tables), reference="z").differences
    assert found["modality"].to_list() == ["x2", "x10"]
    assert found[:, 2:].to_numpy() == pytest.approx(expected[:, 2:].to_numpy())


@pytest.mark.parametrize(("reference", "verdict"), [("A", "better"), ("B", "worse")])
def test_the_finding_has_the_sign_of_its_table(reference, verdict):
    result = rocular.analyze(MARKS, modalities=["A", "B"], reference=reference)
    row = result.differences.row(0, named=True)
    assert result.finding.startswith(f"Performance was {verdict} with modality {row['modality']}")
    assert f"a difference of {row['value']:.3f}" in result.finding


def test_fewer_false_marks_are_better():
    truth, marks = marks_tables()
    marks = marks.filter(pl.col("modality") == "A")
    clean = marks.filter(pl.col("lesion") > 0).with_columns(modality=pl.lit("clean"))
    study = rocular.from_marks(truth, pl.concat([marks, clean]))
    assert "lower with clean" in rocular.analyze(study, metric="nlf").finding


def test_one_reader_is_a_fixed_reader():
    table = ratings_table().filter(reader=2)
    result = rocular.analyze(table)
    assert result.test.p == rocular.analyze(table, fixed="readers").test.p
    assert "fixed reader" in result.counts[-1]


def test_one_modality_has_an_interval_and_no_test():
    result = rocular.analyze(ratings_table().filter(modality="A"))
    assert result.modalities.row(0) == pytest.approx(rocular.analyze(RATINGS).modalities.row(0))
    assert result.test is None
    assert result.differences.is_empty()


def test_intervals_widen_with_the_level_and_stay_within_range():
    usual, wide = (rocular.analyze(RATINGS, confidence_level=x) for x in (0.95, 0.99999))
    assert (wide.scores["lower"] < usual.scores["lower"]).all()
    assert max(wide.scores["upper"].max(), wide.modalities["upper"].max()) < 1
    classic = rocular.analyze(RATINGS, confidence_level=0.99999, classic=True)
    assert classic.scores["upper"].max() == classic.modalities["upper"].max() == 1


@pytest.mark.parametrize("fixed", [None, "readers", "cases"])
@pytest.mark.parametrize("kind", ["perfect", "identical", "all tied"])
def test_zero_variance_is_stated_and_gives_no_p(kind, fixed):
    truth, marks = marks_tables()
    marks = marks.filter(modality="A")
    if kind == "perfect":
        marks = truth.filter(pl.col("lesion") > 0).join(marks["reader",].unique(), how="cross")
        marks = marks.select("reader", "case", "lesion", rating=1)
    both = pl.concat(marks.with_columns(modality=pl.lit(name)) for name in "AB")
    study = rocular.from_marks(truth, both)
    if kind == "all tied":
        study = rocular.from_ratings(ratings_table().with_columns(rating=3))
    with pytest.warns(rocular.RocularWarning, match="variance is zero"):
        result = rocular.analyze(study, fixed=fixed)
    assert result.differences["value", "se", "p", "lower"].row(0) == (0, 0, None, None)
    assert "cannot tell" in result.finding
    assert (
        "nan" not in (str(result) + json.dumps(result.to_dict(), allow_nan=False)).lower().split()
    )


def test_a_single_diseased_case_gives_a_figure_without_an_interval():
    result = rocular.analyze({"case": [1, 2, 3], "truth": [0, 0, 1], "rating": [1, 3, 2]})
    assert result.modalities["value", "se", "lower"].row(0) == (0.5, None, None)
    assert "too few data" in result.finding


def test_without_non_diseased_cases_only_what_is_undefined_is_refused():
    truth, marks = marks_tables()
    study = rocular.from_marks(*(table.filter(pl.col("case") > 18) for table in (truth, marks)))
    assert rocular.analyze(study, metric="wafroc1").test.p < 1
    with pytest.raises(rocular.RocularError, match="needs both non-diseased and diseased"):
        rocular.analyze(study)


def test_a_reversed_scale_is_reported_and_never_guessed():
    table = ratings_table().with_columns(rating=6 - pl.col("rating"))
    with pytest.warns(rocular.RocularWarning, match="below chance"):
        assert rocular.analyze(table).scores["value"].max() < 0.5
    assert rocular.analyze(table, lower_is_positive=True).test == rocular.analyze(RATINGS).test


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "wafroc"}, "needs marks"),
        ({"metric": "area"}, "cannot be 'area'"),
        ({"metric": "sensitivity"}, "Give `threshold="),
        ({"threshold": 3}, "does not use `threshold="),
        ({"reference": "C"}, "Choose 'A' or 'B'"),
        ({"confidence_level": 95}, "above 0.5 and below 1"),
        ({"fixed": "both"}, "readers or cases"),
        ({"refrence": "A"}, "no option named 'refrence'"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(rocular.RocularError, match=message):
        rocular.analyze(RATINGS, **options)


@pytest.mark.parametrize("collect", [np.array, pl.Series, set, iter])
def test_readers_can_be_chosen_by_any_collection(collect):
    result = rocular.analyze(RATINGS, readers=collect([1, 3]), modalities=None)
    assert result.scores["reader"].to_list() == ["1", "3", "1", "3"]
    assert sorted(result.to_dict()["options"]["readers"]) == ["1", "3"]


@pytest.mark.parametrize(
    ("job", "options"),
    [
        (rocular.analyze, {"metric": "partial-auc", "max_fpf": 0.2}),
        (rocular.analyze, {"metric": "sensitivity", "threshold": -3}),
        (rocular.curve, {}),
        (rocular.thresholds, {"threshold": -3}),
    ],
)
def test_whatever_rests_on_the_roc_curve_warns_of_a_reversed_scale(job, options):
    table = ratings_table().with_columns(-pl.col("rating"))
    assert "below chance" in job(table, **options).warnings[0]
    assert not job(table, lower_is_positive=True, **options).warnings


def test_laxer_readers_have_a_higher_sensitivity_and_not_a_better_performance():
    strict = ratings_table().filter(modality="A")
    lax = strict.with_columns(pl.col("rating") + 2, modality=pl.lit("lax"))
    finding = rocular.analyze(pl.concat([strict, lax]), metric="sensitivity", threshold=4).finding
    assert finding.startswith("The sensitivity at ratings ≥ 4 was higher with lax than with")


@pytest.mark.parametrize(
    ("options", "said", "unsaid"),
    [
        ({"classic": True}, "shared one pooled error term", "unpublished"),
        ({}, "its own error term", "pooled"),
        ({}, "Box 1954", "Wald"),
        ({}, "unpublished correction", "effective sample size"),
        ({}, "on the logit scale", "effective sample size"),
        ({"fixed": "readers"}, "Wald's chi-square", "unpublished"),
        ({"fixed": "readers"}, "readers as fixed", "Hillis"),
        ({"metric": "wafroc"}, "highest false mark on a non-diseased case", "any case"),
        ({"metric": "afroc1"}, "highest false mark on any case", "weighted"),
        ({"metric": "sensitivity"}, "positive if it has any mark", "highest mark"),
        ({"modalities": ["A", "B"], "goal": 0.5}, "Holm", "error term"),
    ],
)
def test_the_methods_say_what_was_done(options, said, unsaid):
    text = rocular.analyze(MARKS, **options).methods().text
    assert said in text
    assert unsaid not in text


@pytest.mark.parametrize("split_by", ["reader", "modality"])
def test_the_methods_say_whether_an_incomplete_design_pools_its_errors(split_by):
    table = ratings_table()
    third = table.filter(modality="A").with_columns(pl.col("rating") // 2, modality=pl.lit("C"))
    block = pl.col(split_by).rank("dense") % 2
    result = rocular.analyze(
        pl.concat([table, third]).filter(block == pl.col("case") % 2), classic=True
    )
    pooled = result.differences["se"].n_unique() == 1
    assert pooled == (split_by == "reader") == ("one pooled error term" in result.methods().text)
