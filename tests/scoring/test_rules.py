import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scoring import naive_rules as naive
from scoring.scenes import boxes, crowded, points, score

from rocular import RocularError
from rocular.scoring import grid

CASES = [str(case) for case in range(6)]
# The shapes of the marks and the lesions, the options, and the twin of the criterion.
GEOMETRIES = {
    "radius": ("points", "discs", {}, naive.inside_radius),
    "distance": ("points", "discs", {"distance": 4}, naive.within(4)),
    "distance to boxes": ("boxes", "boxes", {"distance": 4}, naive.within(4)),
    "point in box": ("points", "boxes", {}, naive.inside_box),
    "centre in box": ("boxes", "boxes", {"match": "centre"}, naive.inside_box),
    "centre in disc": ("boxes", "discs", {}, naive.inside_radius),
    "overlap": ("boxes", "boxes", {"overlap": 0.1}, naive.overlapping(0.1)),
}


def rows_of(table, case):
    return table.filter(case=case).to_dicts()


def fates_of(marks, lesions, **options):
    return score(marks, lesions, **options).fates.select("fate", "lesion").rows()


def assert_agrees(marks, lesions, rule, options, criterion):
    result = score(marks, lesions, CASES, rule=rule, **options)
    (reading,) = result.study.readings
    for at, case in enumerate(CASES):
        ratings, fates = getattr(naive, rule)(
            rows_of(marks, case), rows_of(lesions, case), criterion
        )
        assert result.fates.filter(case=case)["fate"].to_list() == fates
        found = reading.lesion_rating[reading.lesion_case == at]
        np.testing.assert_array_equal(found, np.array(ratings, float))
        assert np.count_nonzero(reading.false_case == at) == fates.count("false")
    return set(result.fates["fate"])


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("geometry", GEOMETRIES)
@pytest.mark.parametrize("rule", ["nearest", "luna16", "camelyon16"])
def test_rules_match_their_twins(rule, geometry, dimensions):
    mark_shape, lesion_shape, options, criterion = GEOMETRIES[geometry]
    rng = np.random.default_rng(dimensions)
    marks = crowded(rng, 600 if rule == "luna16" else 70, mark_shape, dimensions, 6, rated=True)
    # The lowest ratings tie, which matters at LUNA16's cap.
    marks = marks.with_columns(pl.col("rating").clip(-1.5 if rule == "luna16" else None))
    lesions = crowded(rng, 20, lesion_shape, dimensions, 5)
    assert {"hit", "false", "duplicate"} <= assert_agrees(marks, lesions, rule, options, criterion)


@pytest.mark.parametrize("seed", range(6))
def test_picai_finds_the_best_of_all_pairings(seed):
    rng = np.random.default_rng(seed)
    marks, lesions = crowded(rng, 36, "boxes", 2, 6, rated=True), crowded(rng, 18, "boxes", 2, 5)
    assert "hit" in assert_agrees(marks, lesions, "picai", {}, naive.overlapping(0.1))


@pytest.mark.parametrize("rule", ["nearest", "luna16", "camelyon16", "picai"])
def test_ties_never_depend_on_row_order(rule):
    rng = np.random.default_rng(1)
    shapes = ("boxes", "boxes") if rule == "picai" else ("points", "discs")
    coarse = (pl.col(pl.Float64) / 2).round() * 2
    marks = crowded(rng, 200, shapes[0], 2, 40, rated=True).with_columns(coarse)
    lesions = crowded(rng, 200, shapes[1], 2, 40).with_columns(coarse).unique(maintain_order=True)
    lesions = lesions.with_columns(tag=pl.int_range(pl.len()))

    def outcome(seed):
        shuffled = (table.sample(fraction=1, shuffle=True, seed=seed) for table in (marks, lesions))
        result = score(*shuffled, range(40), rule=rule, draws=100)
        rated = result.study.truth.lesions.select("tag", result.study.readings[0].lesion_rating)
        return result.summary, rated.sort("tag")

    first = outcome(0)
    for seed in (1, 2, 3):
        for table, other in zip(first, outcome(seed), strict=True):
            assert_frame_equal(table, other)


def test_a_mark_falls_back_on_its_second_lesion_and_luna16_lets_it_take_both():
    lesions = {"case": ["a", "a"], "x": [0, 4], "y": [0, 0], "diameter": [10, 10]}
    marks = points(("a", 1, 0, 0.5), ("a", 0, 0, 0.9), ("a", 3, 0, 0.1))
    assert fates_of(marks, lesions) == [("hit", "2"), ("hit", "1"), ("duplicate", "2")]
    luna16 = score(marks, lesions, rule="luna16")
    assert luna16.study.readings[0].lesion_rating.tolist() == [0.9, 0.9]
    # The challenge's script counts a spare mark once for each nodule that it hits.
    assert luna16.summary["duplicates"].item() == 4


def test_of_equally_rated_marks_the_nearer_goes_first():
    marks = points(("a", 12, 10, 3), ("a", 11, 10, 3))
    assert score(marks).fates["fate"].to_list() == ["duplicate", "hit"]


def test_readers_do_not_compete_for_a_lesion():
    marks = points(("a", 10, 10, 1), ("a", 10, 10, 2)).with_columns(reader=pl.Series(["p", "q"]))
    assert score(marks).summary["hits"].to_list() == [1, 1]


@pytest.mark.parametrize("centre", [0, 10.1, 0.7, 33.3, -128.6])
def test_the_rim_is_outside_a_disc_but_within_a_distance_and_a_box(centre):
    mark = points(("a", round(centre + 3, 1), 0, 1))
    disc = {"case": ["a"], "x": [centre], "y": [0], "diameter": [6]}
    box = {"case": ["a"], "xmin": [centre], "ymin": [0], "width": [3], "height": [1]}
    assert fates_of(mark, disc) == [("false", None)]
    assert fates_of(mark, disc, distance=3) == fates_of(mark, box) == [("hit", "1")]


def test_overlap_at_the_threshold_is_a_hit():
    lesion, mark = boxes(("a", 0, 0, 10, 10)), boxes(("a", 0, 0, 10, 5, 1), ("a", 3, 3, 3, 3, 1))
    assert score(mark, lesion).fates.select("fate", "overlap").rows() == [
        ("hit", 0.5),
        ("false", None),
    ]
    assert score(mark, lesion, overlap=0.51).summary["hits"].item() == 0


@pytest.mark.parametrize("least", [0.01, 0.3, 0.8])
def test_no_overlap_escapes_the_grid(least):
    rng = np.random.default_rng(0)
    low, side = rng.uniform(0, 30, (2, 100, 2)), np.exp(rng.uniform(0, 4, (2, 100, 2)))
    low[1, :50], side[1, :50] = low[0, :50], side[0, :50] / [least * 1.01, 1]
    lesions, marks = (
        boxes(*(("0", *a, *(a + b)) for a, b in zip(*each, strict=True)))
        for each in zip(low, side, strict=True)
    )
    marks = marks.with_columns(rating=rng.random(100))
    assert_agrees(marks, lesions, "camelyon16", {"overlap": least}, naive.overlapping(least))


def test_a_huge_lesion_among_many_tiny_ones_and_far_away_marks():
    rng = np.random.default_rng(0)
    at = rng.uniform(0, 1e4, (2, 3000))
    sizes = np.append(1e9, np.full(2999, 0.01))
    lesions = {"case": ["a"] * 3000, "x": at[0], "y": at[1], "diameter": sizes}
    marks = {"case": ["a"] * 3001, "x": [*at[0], 1e14], "y": [*at[1], 0], "rating": np.ones(3001)}
    assert score(marks, lesions).summary.select("hits", "false_marks").row(0) == (3000, 1)


def test_too_many_close_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(grid, "MAX_PAIRS", 2)
    with pytest.raises(RocularError, match="More than 2 pairs"):
        score(points(*[("a", 10, 10, 1)] * 3))


def test_luna16_keeps_only_marks_above_the_hundred_and_first():
    marks = points(*(("a", 99, 99, n) for n in [*range(10, 108), 5, 5]), ("a", 10, 10, 5))

    def counts(result):
        return result.summary.select("hits", "false_marks", "capped").row(0)

    assert counts(score(marks, rule="luna16")) == (0, 98, 3)
    assert counts(score(marks.tail(100), rule="luna16")) == (1, 99, 0)
    assert counts(score(marks)) == (1, 100, 0)


def test_an_ignore_region_spares_only_marks_that_hit_no_lesion():
    marks = points(("a", 10, 10, 3), ("a", 11, 10, 2), ("a", 25, 10, 1), ("c", 25, 10, 1))
    region = {"case": ["a"], "x": [10], "y": [10], "diameter": [40]}

    def fates(**options):
        return score(marks, ignore=region, **options).fates["fate"].to_list()

    assert fates() == fates(distance=2) == ["hit", "duplicate", "ignored", "false"]
    assert fates(duplicates_are_false=True) == ["hit", "ignored", "ignored", "false"]


def test_an_ignore_region_of_unknown_size():
    marks = points(("c", 4.9, 0, 1), ("c", 5, 0, 1))
    region = {"case": ["c"], "x": [0], "y": [0], "diameter": [-1]}
    assert score(marks, ignore=region, rule="luna16").summary["ignored"].item() == 1
    assert score(marks, ignore=region, distance=5).summary["ignored"].item() == 2
    with pytest.raises(RocularError, match="row 1: the diameter is '-1'"):
        score(marks, ignore=region)


def test_a_box_is_ignored_by_its_own_share_inside_the_region():
    rng = np.random.default_rng(0)
    marks, regions = crowded(rng, 80, "boxes", 2, 6, rated=True), crowded(rng, 8, "boxes", 2, 6)
    result = score(marks, boxes(("0", 90, 90, 99, 99)), CASES, ignore=regions)
    inside = naive.overlapping(0.5, of_mark=True)
    expected = [any(inside(m, r) for r in rows_of(regions, m["case"])) for m in marks.to_dicts()]
    assert (result.fates["fate"] == "ignored").to_list() == expected
    assert any(expected)


def test_boxes_beside_points_are_matched_as_points():
    lesion = boxes(("a", 0, 0, 10, 10))
    systems = {"boxes": boxes(("a", 4, 4, 6, 6, 1)), "points": points(("a", 5, 5, 1))}
    assert score(systems["boxes"], lesion).summary["hits"].item() == 0
    assert score(systems, lesion).summary["hits"].to_list() == [1, 1]
    with pytest.raises(RocularError, match="Overlap needs boxes against boxes"):
        score(systems, lesion, overlap=0.1)
