"""How often the intervals of `rocular devices` hold the true value, in simulated panels.

Usage: python benchmarks/devices_coverage.py [PANELS]

The true hit rates are logistic in log concentration. Each cell's logit is moved by normal scatter
and its results are drawn. The true value of a measure is what the rates without scatter give.
Rasch measures count from the levels that were not extreme, so their true values do too.
"""

import sys
import warnings
from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl
from scipy import special

import rocular

SCATTERS = (0.0, 0.3)
SCORINGS = ("per-level-positive", "cumulative-tpr", "cumulative-fpr", "correct")


def hcg_design():
    """The bundled panel's cells and numbers of results, with each device's own fitted curve."""
    panel = rocular.devices(rocular.demo_path("devices"))
    curves = panel.hit_rates.filter(pl.col("link") == "logit")
    return panel.levels.join(curves, on="device", maintain_order="left").select(
        "device",
        "concentration",
        trials=pl.col("negative") + pl.col("positive"),
        logit=pl.col("intercept") + pl.col("slope") * pl.col("concentration").log(),
    )


def design_of(levels, curves, trials):
    """Devices with these cut-offs and steepnesses, and equally many results in each cell."""
    levels = np.array(levels, float)
    return pl.concat(
        pl.DataFrame(
            {
                "device": str(at),
                "concentration": levels,
                "trials": trials,
                "logit": b * np.log(levels / a),
            }
        )
        for at, (a, b) in enumerate(curves)
    )


def analyse(design, positive, trials, weighting):
    table = design["device", "concentration"].with_columns(
        positive=positive, negative=trials - positive
    )
    return rocular.devices(table, limit=25, weighting=weighting)


def intervals(result):
    """Give each kind of interval as (name, keys, value, lower, upper)."""

    def around(name, rows, keys, value, reach):
        return name, rows[keys].rows(), rows[value], rows[value] - reach, rows[value] + reach

    def between(name, rows, keys, value, stem):
        return name, rows[keys].rows(), rows[value], rows[f"{stem}lower"], rows[f"{stem}upper"]

    for rate in ("mean_error", "false_positive", "false_negative"):
        yield between(rate.replace("_", " "), result.ranking, ["device"], rate, f"{rate}_")
    for area in ("auc", "shared_auc"):
        yield between(area.replace("_", " "), result.roc, ["device"], area, f"{area}_")
    for scoring in SCORINGS:
        rows = result.abilities.filter(pl.col("scoring") == scoring)
        yield around(f"ability, {scoring}", rows, ["device"], "value", rows["uncertainty"])
    rows = result.abilities.filter(pl.col("scoring").is_in(SCORINGS[:3]))
    yield around("device limits", rows, ["scoring", "device"], "limit", rows["limit_uncertainty"])
    rows = result.difficulties.filter(pl.col("scoring").is_in(SCORINGS))
    yield around("difficulties", rows, ["scoring", "concentration"], "value", rows["uncertainty"])
    rows, keys = result.bands, ["scoring", "device", "concentration"]
    yield around("bands", rows, keys, "z", rows["uncertainty"])
    keys = ["measure", "device", "reference"]
    yield between("differences", result.differences, keys, "value", "")
    logit = result.hit_rates.filter(pl.col("link") == "logit")
    for point in ("c5", "c50", "c95"):
        yield between(point.upper(), logit, ["device"], point, f"{point}_")
    rows = result.risks.filter(pl.col("link") == "logit")
    yield between("risk at the limit", rows, ["device"], "false_positive", "false_positive_")
    for scoring in SCORINGS[:3]:
        rows = result.abilities.filter(pl.col("scoring") == scoring)
        yield around(
            f"not used: model SE, {scoring}", rows, ["device"], "value", 2 * rows["model_se"]
        )


def true_values(exact, result):
    """The exact panel's measures, with its origin and lines on the levels that were fitted."""
    fitted = result.difficulties.filter(~pl.col("extreme")).drop_nulls("value")
    x, difficulty = pl.col("concentration"), pl.col("value")
    lines = (
        exact.difficulties.join(fitted, on=["scoring", "concentration"], how="semi")
        .group_by("scoring")
        .agg(origin=difficulty.mean(), centre=x.mean(), rise=pl.cov(x, difficulty) / x.var())
    )
    abilities, difficulties = (
        table.join(lines, on="scoring").with_columns(pl.col("value") - pl.col("origin"))
        for table in (exact.abilities, exact.difficulties)
    )
    abilities = abilities.with_columns(limit=pl.col("centre") + pl.col("value") / pl.col("rise"))
    moved = replace(exact, abilities=abilities, difficulties=difficulties)
    return {name: dict(zip(keys, value, strict=True)) for name, keys, value, *_ in intervals(moved)}


def coverage(design, scatter, weighting, panels):
    """The share of intervals of each kind that held the true value."""
    trials, logit = design["trials"].to_numpy(), design["logit"].to_numpy()
    huge = trials * 100_000
    exact = analyse(design, np.round(huge * special.expit(logit)), huge, weighting)
    rng, held, truths = np.random.default_rng(1), defaultdict(list), {}
    for _ in range(panels):
        chance = special.expit(logit + scatter * rng.standard_normal(len(logit)))
        result = analyse(design, rng.binomial(trials, chance), trials, weighting)
        extremes = tuple(result.difficulties["extreme"])
        truth = truths[extremes] = truths.get(extremes) or true_values(exact, result)
        for name, keys, _, lowers, uppers in intervals(result):
            held[name] += [
                lower <= truth[name][key] <= upper
                for key, lower, upper in zip(keys, lowers, uppers, strict=True)
                if lower is not None
            ]
    return {name: np.mean(each) for name, each in held.items()}


def main(panels):
    levels, steep_levels = [10, 15, 20, 25, 35, 50], [5, 12.5, 15, 18.75, 22.5, 25, 50]
    settings = {
        "hCG": (hcg_design(), "counts"),
        "percent": (hcg_design(), "percent"),
        "small": (design_of(levels, [(20, 2.5), (25, 3), (28, 2)], 40), "counts"),
        "sparse": (design_of(levels, [(a, 3) for a in np.linspace(18, 30, 8)], 6), "counts"),
        "steep": (design_of(steep_levels, [(16, 12), (18, 15), (20, 10)], 150), "counts"),
    }
    columns = {
        f"{name}, {scatter:g}": coverage(design, scatter, weighting, panels)
        for name, (design, weighting) in settings.items()
        for scatter in SCATTERS
    }
    print("| Interval |", " | ".join(columns), "|")
    print("|---|" + "--:|" * len(columns))
    for kind in next(iter(columns.values())):
        print(f"| {kind} |", " | ".join(f"{100 * c[kind]:.1f}" for c in columns.values()), "|")


if __name__ == "__main__":
    warnings.simplefilter("ignore", rocular.RocularWarning)
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
