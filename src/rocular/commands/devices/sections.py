"""The tables of `rocular.devices` as a person should see them."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from rocular.commands.devices.risks import POINTS
from rocular.commands.devices.text import meaning
from rocular.commands.rasch.tables import pairs_to_show
from rocular.rasch_roc.dimensions import SIMULATED_PANELS
from rocular.rasch_roc.scorings import CORRECT, FPR, NEGATIVE, POSITIVE, TPR
from rocular.report.cells import decimals_needed
from rocular.report.document import Section

Tables = Mapping[str, pl.DataFrame]

_SCORINGS = {
    POSITIVE: "per level, the article's scoring (i)",
    TPR: "cumulative TPR, the article's scoring (ii)",
    FPR: "cumulative FPR, the article's scoring (ii)",
    CORRECT: "correct results",
}
_RATES = {
    "mean_error": "Mean error",
    "false_positive": "False positive",
    "false_negative": "False negative",
}
_INTERVAL = "95% interval"


def device_sections(tables: Tables, options: Mapping[str, Any]) -> list[Section]:
    """List the sections that have anything to show."""
    sections = [
        *_ranking(tables),
        *_abilities(tables, options),
        *_curves(tables),
        *_hit_rates(tables),
        *_risks(tables, options),
        *_diagnostics(tables),
    ]
    return [section for section in sections if section.rows.height]


def _with_intervals(*names: str) -> list[str]:
    return [name + suffix for name in names for suffix in ("", "_lower", "_upper")]


def _in_percent(title: str, rows: pl.DataFrame, note: str, headings: Mapping[str, str]) -> Section:
    rates = [name for name, kind in rows.schema.items() if kind.is_float() and name[:2] != "p_"]
    rates = [name for name in rates if name != "p"]
    intervals = {name: _INTERVAL for name in rates if name.endswith("lower")}
    # A curve's far tail would otherwise be shown to a millionth of a percent.
    rows = rows.with_columns(
        pl.when(pl.col(c).abs() < 1e-5).then(0).otherwise(100 * pl.col(c)).alias(c) for c in rates
    )
    return Section(title, rows, note, intervals | dict(headings), dict.fromkeys(rates, 1))


def _ranking(tables: Tables) -> Iterator[Section]:
    if tables["ranking"].is_empty():
        return
    yield _in_percent(
        "Errors on the shared levels (%)",
        tables["ranking"].select("rank", "device", *_with_intervals(*_RATES)),
        "A false positive is a positive result below the limit, and a false negative is a negative "
        "one at or above it. Each shared level counts equally on its side.",
        _RATES,
    )
    pairs = tables["differences"].filter(pl.col("measure") == "mean-error")
    pairs, which = pairs_to_show(pairs, "device", tables["ranking"]["device"][0])
    yield _in_percent(
        f"Differences in mean error{which} (percentage points)",
        pairs.drop("measure", "se"),
        "Device minus reference: below 0, the device made fewer errors. The table 'differences' "
        "has all the pairs, on every measure.",
        {"value": "Difference", "p_holm": "Holm p"},
    )


def _abilities(tables: Tables, options: Mapping[str, Any]) -> Iterator[Section]:
    for scoring, title in _SCORINGS.items():
        rows = tables["abilities"].filter(pl.col("scoring") == scoring)
        shown = ["device", "value", "uncertainty"]
        shown += [] if scoring == CORRECT else ["limit", "limit_uncertainty", "width"]
        shown += [] if scoring in (TPR, FPR) else ["infit", "outfit"]
        shown += ["extreme"] if rows["extreme"].any() else []
        places = _places(rows["width"].abs())
        yield Section(
            f"Abilities (logits): {title}",
            rows.select(shown),
            meaning(scoring, published_orientation=options["published_orientation"]),
            {"value": "Ability", "uncertainty": "U (k = 2)", "limit_uncertainty": "U (k = 2)"},
            dict.fromkeys(shown, 2)
            | dict.fromkeys(("limit", "limit_uncertainty", "width"), places),
        )


def _places(concentrations: pl.Series) -> int:
    """The decimal places that give a typical concentration about three digits."""
    typical = concentrations.filter(concentrations.is_finite() & (concentrations > 0))
    return 2 if typical.is_empty() else int((2 - typical.log10().floor()).clip(0, 8).median())  # type: ignore[arg-type]


def _curves(tables: Tables) -> Iterator[Section]:
    roc = tables["roc"].drop("auc_se", "shared_auc_se")
    if not (roc["auc"] - roc["shared_auc"]).abs().gt(1e-12).any():
        roc = roc.drop(_with_intervals("shared_auc"))
    yield Section(
        "ROC areas and Linacre's lines",
        roc.filter(roc["auc"].is_not_null().any()),
        "The AUC is the chance that a positive result came from a higher level than a negative "
        "one. The limit plays no part in it."
        + (" The shared AUC counts only the shared levels, equally." * ("shared_auc" in roc)),
        {"auc_lower": _INTERVAL, "shared_auc": "Shared AUC", "shared_auc_lower": _INTERVAL}
        | {"linacre_slope": "Linacre M", "linacre_intercept": "Linacre C"},
        {"linacre_slope": 2, "linacre_intercept": 2},
    )
    yield Section(
        "z-ROC lines",
        tables["zroc"],
        "The line of z(TPR) against z(FPR), fitted to its points and predicted from the limits and "
        "widths above.",
        {"slope": "Slope M", "intercept": "Intercept C"}
        | {"predicted_slope": "Predicted M", "predicted_intercept": "Predicted C"},
        dict.fromkeys(tables["zroc"].columns, 2),
    )
    yield Section(
        "Correlations between measures",
        tables["correlations"].drop_nulls("r"),
        "These describe this panel only. With few devices, even a high r says little.",
        {"r": "r", "lower": _INTERVAL},
        {"r": 2, "lower": 2},
    )


def _hit_rates(tables: Tables) -> Iterator[Section]:
    rates = tables["hit_rates"]
    fitted, points = rates.drop_nulls("slope"), _with_intervals(*POINTS)
    flags = ["flags"] if fitted["flags"].list.len().sum() else []
    yield Section(
        "Hit-rate curves",
        fitted.select("device", "link", *points, *flags),
        "C5, C50 and C95 are the concentrations at which 5%, 50% and 95% of results are positive.",
        {name: _INTERVAL if "_" in name else name.upper() for name in points},
        dict.fromkeys(points, _places(fitted["c50"])),
    )
    logit = rates.filter(pl.col("link") == "logit")
    ends = ["last_negative", "first_positive"]
    brackets = logit.filter(pl.col("slope").is_null()).select("device", *ends)
    yield Section(
        "Devices without a hit-rate curve",
        brackets,
        "Their negative and positive results do not overlap, so no steepness can be estimated.",
        {
            "last_negative": "Highest level with a negative",
            "first_positive": "Lowest with a positive",
        },
        {name: decimals_needed(brackets[name].drop_nulls()) for name in ends},
    )
    blanks = tables["levels"].filter(pl.col("concentration") == 0)
    yield _in_percent(
        "False positives on blank samples (%)",
        blanks.select("device", "negative", "positive", "hit_rate", "lower", "upper"),
        "",
        {"hit_rate": "Rate"},
    )


def _risks(tables: Tables, options: Mapping[str, Any]) -> Iterator[Section]:
    parties = ""
    if side := options["conforming"]:
        kinds = ("negative", "positive")[:: 1 if side == "below" else -1]
        parties = (
            f" The consumer's risk is a false {kinds[0]}, and the producer's a false {kinds[1]}."
        )
    risks, overall = (
        tables[name]
        .filter(pl.col("link") == "logit")
        .drop("link", "consumer_risk", "producer_risk", strict=False)
        for name in ("risks", "population_risks")
    )
    yield _in_percent(
        "Decision risks at the limit (%)",
        risks,
        "From the logit curve: the chance of a positive result just below the limit, and of a "
        f"negative result at it. Both fall with distance from the limit.{parties}",
        {},
    )
    yield _in_percent(
        "Decision risks in the population (%)",
        overall,
        "From the logit curve: the share of all samples that get each wrong result, then the share "
        f"of each result that is wrong.{parties}",
        {},
    )


def _diagnostics(tables: Tables) -> Iterator[Section]:
    levels = tables["difficulties"].filter(pl.col("scoring") != NEGATIVE)
    wide = levels.select("concentration").unique(maintain_order=True)
    headings: dict[str, str] = {}
    for (scoring,), rows in levels.group_by("scoring", maintain_order=True):
        wide = wide.with_columns(
            rows["value"].alias(scoring), rows["uncertainty"].alias(f"u {scoring}")
        )
        headings |= {scoring: scoring, f"u {scoring}": "U"}
    yield Section(
        "Difficulties of the levels (logits)",
        wide,
        "U is the expanded uncertainty (k = 2). A difficulty without one is extreme: its results "
        "were all at 0% or 100%. The others average 0, so abilities and difficulties all shift "
        "with the set of those levels. Compare them only within one analysis.",
        headings,
        dict.fromkeys(headings, 2) | {"concentration": decimals_needed(wide["concentration"])},
    )
    scales = tables["scales"].filter(pl.col("scoring") != NEGATIVE)
    yield Section(
        "Scales",
        scales.select("scoring", "limit", "separation", "reliability", "propagated_reliability"),
        "The panel limit is where the difficulties up to the limit cross 0; it moves with the set "
        "of levels. Separation and reliability are those of the devices, by the model's errors, "
        "which suit only per-level scorings. The propagated reliability uses the errors above.",
        {"limit": "Panel limit"},
        {"limit": _places(scales["limit"].abs()), "separation": 1},
    )
    yield Section(
        "Principal components of the per-level residuals",
        tables["components"].drop("share"),
        f"The simulated figures come from {SIMULATED_PANELS} panels that fit the model. An "
        "eigenvalue above their 95th percentile points to a second dimension, such as steepness.",
        {"median": "Simulated median", "highest": "95th percentile"},
        dict.fromkeys(("eigenvalue", "median", "highest"), 2),
    )
