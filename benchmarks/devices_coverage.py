"""How often the intervals of `rocular devices` hold the true value, and how often its tests reject.

Usage: python benchmarks/devices_coverage.py [PANELS]

The true hit rates are logistic in log concentration. Each cell's logit is moved by normal scatter
and its results are drawn. The true value of a measure is what the rates without scatter give.
Rasch measures count from the levels that were not extreme, so their true values do too.

With lots, the scatter is between five lots of each device instead, and the table names them.
"""

import sys
import warnings
from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl
from scipy import special, stats

import rocular
from rocular.rasch_roc import dimensions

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


def in_lots(design, lots=5):
    """The same cells, once for each lot."""
    return design.join(pl.DataFrame({"lot": range(lots)}), how="cross")


def draw(design, scatter, rng):
    """Positive results, with the scatter between the lots if there are any, or else the cells."""
    unit = np.arange(design.height)
    if "lot" in design:
        unit = design["device", "lot"].to_struct().rank("dense").to_numpy() - 1
    effects = scatter * rng.standard_normal(unit.max() + 1)[unit]
    return rng.binomial(design["trials"], special.expit(design["logit"].to_numpy() + effects))


def analyse(design, positive, trials, weighting="counts", **options):
    table = design.drop("trials", "logit").with_columns(
        positive=positive, negative=trials - positive
    )
    return rocular.devices(table, limit=25, weighting=weighting, **options)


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
        result = analyse(design, draw(design, scatter, rng), trials, weighting)
        extremes = tuple(result.difficulties["extreme"])
        truth = truths[extremes] = truths.get(extremes) or true_values(exact, result)
        for name, keys, _, lowers, uppers in intervals(result):
            held[name] += [
                lower <= truth[name][key] <= upper
                for key, lower, upper in zip(keys, lowers, uppers, strict=True)
                if lower is not None
            ]
    return {name: np.mean(each) for name, each in held.items()}


def power(design, scatter, panels):
    """How often two devices differ in mean error: by Rocular, and by a plain binomial z-test."""
    rng, trials, rejected = np.random.default_rng(2), design["trials"].to_numpy(), []
    for _ in range(panels):
        result = analyse(design, draw(design, scatter, rng), trials)
        cells, n = result.levels, result.levels["results"].to_numpy().reshape(2, -1)
        high = cells["concentration"].to_numpy().reshape(2, -1) >= 25
        rate = cells["hit_rate"].to_numpy().reshape(2, -1)
        weight = 0.5 / np.where(high, high[0].sum(), (~high[0]).sum())
        errors = np.sum(weight * np.where(high, 1 - rate, rate), axis=1)
        z = np.diff(errors)[0] / np.sqrt(np.sum(weight**2 * rate * (1 - rate) / n))
        p = result.differences.filter(measure="mean-error")["p"][0]
        rejected.append((p < 0.05, 2 * stats.norm.sf(abs(z)) < 0.05))
    return np.mean(rejected, axis=0)


def scheme():
    """A quality assessment: 3 kits of 15 participants each, 12 samples, and a new lot every 4."""
    levels = [31, 12, 58, 24, 6, 38, 19, 51, 27, 14, 42, 9]
    kits = design_of(levels, [(17, 4), (20, 3), (23, 5)], 1)
    kits = kits.with_columns(lot=pl.int_range(pl.len()) % len(levels) // 4)
    users = kits.join(pl.DataFrame({"user": range(15)}), how="cross")
    return users.with_columns(participant=pl.format("{}-{}", "device", "user")).drop("user")


def flags(shift, panels):
    """With one lot shifted: how often it stands out, any other group does, and any user errs."""
    design, rng, found = scheme(), np.random.default_rng(3), []
    bad = (pl.col("device") == "0") & (pl.col("lot") == 2)
    design = design.with_columns(pl.col("logit") + shift * bad.cast(float))
    for _ in range(panels):
        result = analyse(design, draw(design, 0, rng), 1, by=["lot", "participant"])
        flagged = result.facets.filter("stands_out")["device", "group"].rows()
        others = set(flagged) - ({("0", "2")} if shift else set())
        found.append((("0", "2") in flagged, bool(others), result.participants["stands_out"].any()))
    return np.mean(found, axis=0)


def print_coverage(panels):
    levels, steep_levels = [10, 15, 20, 25, 35, 50], [5, 12.5, 15, 18.75, 22.5, 25, 50]
    small = design_of(levels, [(20, 2.5), (25, 3), (28, 2)], 40)
    settings = {
        "hCG": hcg_design(),
        "Small": small,
        "Lots": in_lots(small),
        "Sparse": design_of(levels, [(a, 3) for a in np.linspace(18, 30, 8)], 6),
        "Steep": design_of(steep_levels, [(16, 12), (18, 15), (20, 10)], 150),
    }
    columns = {
        f"{name}, {scatter:g}": coverage(design, scatter, "counts", panels)
        for name, design in settings.items()
        for scatter in SCATTERS
    }
    print("| Interval |", " | ".join(columns), "|")
    print("|---|" + "--:|" * len(columns))
    for kind in next(iter(columns.values())):
        print(f"| {kind} |", " | ".join(f"{100 * c[kind]:.1f}" for c in columns.values()), "|")


def print_power(panels):
    print("| Two devices | Scatter | Truth | Rocular | Binomial test |\n|---|--:|---|--:|--:|")
    for levels, other, scatters in (
        ([6, 12, 31, 50], 3.2, [0]),
        (np.geomspace(6, 58, 14), 3.4, SCATTERS),
    ):
        for scatter in scatters:
            for truth, steepness in (("Equal", 4), ("Unequal", other)):
                design = design_of(levels, [(20, 4), (20, steepness)], 200)
                ours, plain = 100 * power(design, scatter, panels)
                print(
                    f"| {len(levels)} levels | {scatter:g} | {truth} | {ours:.1f} | {plain:.1f} |"
                )


def print_flags(panels):
    print(
        "| Shift of one lot | It stands out | Another group does | A user errs |\n|--:|--:|--:|--:|"
    )
    for shift in (0, -3):
        print(f"| {shift} |", " | ".join(f"{100 * each:.1f}" for each in flags(shift, panels)), "|")


if __name__ == "__main__":
    warnings.simplefilter("ignore", rocular.RocularWarning)
    # No interval depends on the residual components, which would take most of the time.
    dimensions.SIMULATED_PANELS = 1
    for show in (print_coverage, print_power, print_flags):
        show(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
        print(flush=True)
