"""A small, seeded version of the validation page."""

import importlib
from pathlib import Path

import numpy as np
import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture(scope="module")
def validation():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BENCHMARKS)
        module = importlib.import_module("validation")
        rows = module.rows
        patch.setattr(module, "LARGE_PILOT", {"readers": 100, "cases": 1_000})
        patch.setattr(rows, "READERS", (3, 5))
        patch.setattr(module.validation_studies, "LARGE_PILOT", (20, 300))
        patch.setattr(module.validation_studies, "ROWS", module.validation_studies.ROWS[::2])
        for table, keep in (
            ("PLANS", ("Crossed, 5 readers", "Standalone, 3 blocks")),
            ("SMALL_PILOTS", ("Crossed, 5 readers",)),
            ("HARDER", ("Each modality has its own readers",)),
            ("UNLIKE", ("3 readers",)),
            ("GAINS", (next(iter(rows.GAINS)),)),
        ):
            patch.setattr(rows, table, {name: getattr(rows, table)[name] for name in keep})
        yield module


@pytest.fixture(scope="module")
def measured(validation):
    return validation.measure(120, {"workers": 1})


def test_the_size_is_near_5_percent_over_all_designs(measured):
    rows = [row for row in measured["designs"] if row["readers"] == 5]
    assert 0.035 < np.mean([row["size"] for row in rows]) < 0.075
    assert 0.92 < np.mean([row["mean_coverage"] for row in rows]) < 0.965
    assert np.mean([row["se_over_sd"] for row in rows]) == pytest.approx(1, abs=0.06)


def test_no_row_misses_its_limits(validation, measured):
    assert not list(validation.failures(measured))
    spoilt = measured | {"plans": [measured["plans"][0] | {"gap": 0.3}]}
    assert len(list(validation.failures(spoilt))) == 1


def test_the_page_reports_every_row(validation, measured):
    page = validation.render(measured)
    assert page.count("\n| `") == len(measured["designs"]) == 20
    for table in ("harder", "unlike", "plans", "gains", "whole_studies"):
        assert all(f"| {row['name']} |" in page for row in measured[table])


@pytest.mark.parametrize("classic", [True, False])
def test_with_no_shared_variance_the_test_is_exact_in_theory(validation, classic):
    assert validation.size_in_theory(1, 2, classic) == pytest.approx(0.05, abs=2e-4)


def test_the_corrected_degrees_of_freedom_hold_the_size_in_theory(measured):
    worst = {
        row["readers"]: (max(row["classic"]), max(row["default"])) for row in measured["theory"]
    }
    assert all(worst[readers][0] > 0.063 > worst[readers][1] for readers in (2, 3, 4))
