"""Agreement against published values and R, and under weights against repeated cases."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from studies import MARKS, ratings_table

import rocular
from rocular.mrmc import agreement
from rocular.stats.resampling import bias_corrected_interval

# Shrout and Fleiss (1979), Table 2: six targets and four judges.
JUDGED = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
)


def wide(columns):
    return {"case": range(len(columns[0]))} | {f"R{n}": each for n, each in enumerate(columns, 1)}


def test_the_icc_and_kappas_are_those_of_psych():
    result = rocular.agreement(wide(JUDGED.T), threshold=5)
    assert result.agreement.filter(statistic="icc")["value"][0] == pytest.approx(0.289763779528)
    assert result.pairs.filter(reader="R4", reference="R3")["kappa"][0] == pytest.approx(1 / 3)
    pair = wide([[1, 2, 3, 4, 2, 3, 1, 4, 3, 2], [1, 3, 3, 4, 1, 2, 2, 4, 4, 2]])
    assert rocular.agreement(pair).pairs["weighted_kappa"][0] == pytest.approx(0.782608695652)


def test_the_paradox_of_kappa_as_gwet_gives_it():
    # Gwet (2008), Table 3: 118 cases agree as positive, and 7 disagree.
    table = wide([[1] * 123 + [0] * 2, [1] * 118 + [0] * 5 + [1] * 2])
    result = rocular.agreement(table, reference="R1")
    assert result.agreement["value"].to_list() == pytest.approx([-0.0288, 0.9408], abs=5e-5)
    assert result.pairs["kappa"][0] == pytest.approx(-0.0234, abs=5e-5)
    # prop.test(118, 123, correct = FALSE) in R.
    ends = result.pairs["positive_agreement_lower", "positive_agreement_upper"].row(0)
    assert ends == pytest.approx((0.9083623, 0.9825136))
    assert "positive agreement of 95.9%" in result.finding


@pytest.mark.parametrize("name", ["icc", "fleiss_kappa", "gwet_ac1", "weighted_kappa"])
def test_a_weight_is_a_repeated_case_also_with_gaps(name):
    rng = np.random.default_rng(2)
    matrix = (
        rng.normal(size=30) + rng.normal(size=(2 if name == "weighted_kappa" else 5, 30)) > 0
    ) * 1.0
    matrix[rng.random(matrix.shape) < 0.2] = np.nan
    weights, statistic = rng.poisson(1, (30, 3)), getattr(agreement, name)
    repeated = [
        statistic(np.repeat(matrix, w, axis=1), np.ones((w.sum(), 1)))[0] for w in weights.T
    ]
    np.testing.assert_allclose(statistic(matrix, weights * 1.0), repeated)


def test_the_icc_of_a_split_plot_finds_the_true_share_of_variance():
    rng = np.random.default_rng(3)
    matrix = 2 * rng.normal(size=4_000) + rng.normal(size=(200, 1)) + rng.normal(size=(200, 4_000))
    matrix[np.arange(200)[:, None] // 4 != np.arange(4_000) // 80] = np.nan
    assert agreement.icc(matrix, np.ones((4_000, 1)))[0] == pytest.approx(4 / 6, abs=0.02)


@pytest.mark.parametrize("bias", [0, -0.2, 0.2])
def test_the_bootstrap_interval_of_a_mean_is_students_less_the_bias(bias):
    sample = np.random.default_rng(4).normal(size=12)
    spread = stats.norm.ppf(np.linspace(0, 1, 200_001)[1:-1]) * sample.std() / 12**0.5
    bias *= sample.std() / 12**0.5
    interval = bias_corrected_interval(sample.mean(), sample.mean() + bias + spread, 12, 0.95)
    students = stats.ttest_1samp(sample, 0).confidence_interval()
    np.testing.assert_allclose(interval, np.array(students) - bias, atol=1e-3)


def test_the_truth_and_the_order_of_rows_make_no_difference():
    table = ratings_table()
    blinded = table.drop("truth").sample(fraction=1, shuffle=True, seed=1)
    one, other = (rocular.agreement(each, threshold=3, draws=200) for each in (table, blinded))
    assert one.agreement.equals(other.agreement)
    assert one.pairs.height == 12


def test_models_are_raters_marks_give_calls_and_perfection_has_no_interval():
    models = ratings_table().filter(reader=1).drop("reader")
    assert rocular.agreement(models, reference="A").pairs["reader", "reference"].rows() == [
        ("B", "A")
    ]
    assert set(rocular.agreement(MARKS, draws=100).agreement["statistic"]) == {
        "fleiss-kappa",
        "gwet-ac1",
    }
    alike = rocular.agreement(wide([[0, 1] * 10] * 2))
    assert alike.agreement["value", "lower"].rows() == [(1, None)] * 2
    with pytest.raises(rocular.RocularError, match="two readers of the same cases"):
        rocular.agreement(models.filter(pl.col("modality") == "A"))


def test_a_comparator_is_not_one_of_the_readers_and_scales_are_not_mixed():
    rng = np.random.default_rng(5)
    people = 100 * rng.random(40) + rng.normal(0, 5, (3, 40))
    table = wide([*people, people.mean(axis=0) / 100])
    alone = rocular.agreement(wide(people), draws=100).agreement
    compared = rocular.agreement(table, reference="R4", draws=100)
    assert compared.agreement.equals(alone)
    assert compared.pairs["weighted_kappa"].is_null().all()
    with pytest.raises(rocular.RocularError, match="different scales"):
        rocular.agreement(table)
    called = rocular.agreement(table, threshold=["50", "R4=0.5"], draws=100)
    assert called.agreement["statistic"].to_list() == ["fleiss-kappa", "gwet-ac1"]
    assert called.pairs["weighted_kappa"].null_count() == 3
