"""Anchors link one year's scale to the next. All answers are simulated."""

import numpy as np
import polars as pl
import pytest
from invoke import run
from scipy import special

import rocular
from rocular import RocularError

MODELS = pytest.mark.parametrize("model", ["rating-scale", "partial-credit"])
THRESHOLDS = np.linspace(-0.7, 0.7, 8)[:, None] + [-3, -1, 1, 3]
TRUE = pl.DataFrame(
    {
        "item": np.repeat(np.arange(1, 9), 4),
        "category": [2, 3, 4, 5] * 8,
        "threshold": THRESHOLDS.ravel(),
    }
)


def answers(mean, sd, persons, without=None):
    """Answers from 1 to 5, of which one may be taken out, and the persons' mean ability."""
    rng = np.random.default_rng(1)
    ability = rng.normal(mean, sd, persons)
    logits = np.pad(
        np.cumsum(ability[:, None, None] - THRESHOLDS, axis=2), [(0, 0), (0, 0), (1, 0)]
    )
    below = special.softmax(logits, axis=2).cumsum(axis=2)
    scores = 1.0 + np.sum(rng.random((persons, 8, 1)) > below, axis=2)
    return np.where(scores == without, np.nan, scores), ability.mean()


@MODELS
@pytest.mark.parametrize(("mean", "unused"), [(2, 1), (-2, 5)])
@pytest.mark.parametrize("items", [4, 8])
def test_an_unused_end_category_does_not_move_the_scale(model, mean, unused, items):
    earlier = rocular.rasch(answers(0, 1.5, 1_000)[0], model=model)
    scores, truth = answers(mean, 0.7, 150, unused)
    later = rocular.rasch(scores, model=model, anchors=earlier.anchors[: 4 * items])
    assert later.abilities["value"].mean() == pytest.approx(truth, abs=0.15)
    assert later.difficulties["anchored"].sum() == items
    assert later.difficulties["displacement"].abs().mean() < 0.3
    assert "do not compare it with an earlier one" in later.warnings[-1]
    both = later.anchors.join(earlier.anchors[: 4 * items], on=["item", "category"])
    np.testing.assert_allclose(both["threshold"], both["threshold_right"], atol=1e-9)


@MODELS
@pytest.mark.parametrize("known", [[3, 4, 5], [2, 3], [2, 4, 5], [4]])
def test_a_category_that_the_anchors_lack_is_estimated(model, known):
    scores, truth = answers(0, 1.5, 1_500)
    anchors = TRUE.filter(pl.col("category").is_in(known), pl.col("item") <= 4)
    result = rocular.rasch(scores, model=model, anchors=anchors)
    assert result.abilities["value"].mean() == pytest.approx(truth, abs=0.1)
    assert np.abs(result.anchors["threshold"] - TRUE["threshold"]).mean() < 0.12


@MODELS
def test_difficulties_alone_are_refused_and_the_earlier_report_serves(tmp_path, model):
    first, second, report = (tmp_path / name for name in ("1.csv", "2.csv", "1.xlsx"))
    pl.DataFrame(answers(0, 1.5, 150)[0]).write_csv(first)
    pl.DataFrame(answers(2, 0.7, 60)[0]).write_csv(second)
    earlier = rocular.rasch(first, model=model)
    with pytest.raises(RocularError, match=r"item, category and threshold.*xlsx report"):
        rocular.rasch(second, model=model, anchors=earlier.difficulties)
    assert run("rasch", first, "--model", model, "--report", report).exit_code == 0
    linked = (rocular.rasch(second, model=model, anchors=a) for a in (report, earlier.anchors))
    np.testing.assert_allclose(*(each.abilities["value"] for each in linked), atol=1e-6)


@pytest.mark.parametrize(
    ("anchors", "words"),
    [
        (TRUE.with_columns(threshold=np.tile([-3, -1, 1, 3], 8)), "Add the difficulty to each"),
        (TRUE.with_columns(pl.col("category") + 10), "Number the categories alike"),
        (TRUE.with_columns(pl.col("category") - 1), "Number the categories alike"),
        (pl.concat([TRUE, TRUE[:1]]), "Keep one"),
    ],
)
def test_thresholds_that_cannot_link_are_refused(anchors, words):
    with pytest.raises(RocularError, match=words):
        rocular.rasch(answers(0, 1.5, 50)[0], model="rating-scale", anchors=anchors)


def test_every_item_may_be_anchored(tmp_path):
    scores = (answers(0, 1.5, 60)[0] > 3) * 1
    free = rocular.rasch(scores)
    anchors = free.difficulties.select("item", pl.col("value") + 1)
    fixed = rocular.rasch(scores, anchors=anchors)
    np.testing.assert_allclose(fixed.abilities["value"], free.abilities["value"] + 1, atol=1e-4)
    assert fixed.reliability["reliability"].is_null().to_list() == [False, True]
    assert "items" in fixed.text()
