"""The result of `rocular.devices`: its keys, and its tables as they are shown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import polars as pl

from rocular.commands.devices.text import meaning
from rocular.commands.keys import (
    DF,
    DIFFERENCE,
    INTERVAL,
    P_HOLM,
    REFERENCE,
    SE,
    Key,
    Keys,
    P,
    pairs_to_show,
)
from rocular.commands.rasch.result import EXTREME, MISFIT
from rocular.commands.result import Result
from rocular.rasch_roc.dimensions import SIMULATED_PANELS
from rocular.rasch_roc.risks import POINTS, with_ends
from rocular.rasch_roc.scorings import CORRECT, FPR, NEGATIVE, POSITIVE, TPR
from rocular.report.cells import decimals_needed
from rocular.report.document import Chart, Section

_SCORINGS = {
    POSITIVE: "per level, the article's scoring (i)",
    TPR: "cumulative TPR, the article's scoring (ii)",
    FPR: "cumulative FPR, the article's scoring (ii)",
    CORRECT: "correct results",
}


_DEVICE, _SCORING = Key("device", "The device's label", str), Key("scoring", "The scoring", str)
_LINK, _LEVEL = Key("link", "logit or probit", str), Key("concentration", "The level")
_U = Key("uncertainty", "The expanded uncertainty (k = 2)", heading="U (k = 2)", decimals=2)
_MEASURE = (SE, _U, Key("model_se", "The Rasch model's own standard error"), *MISFIT, EXTREME)
_PARTIES = (
    Key("consumer_risk", "The risk of accepting what does not conform", optional=True),
    Key("producer_risk", "The risk of rejecting what conforms", optional=True),
)


def _with_errors(name: str, meaning: str, heading: str = "") -> tuple[Key, ...]:
    key, lower, upper = Key(name, meaning, heading=heading).with_interval()
    return key, replace(SE, name=f"{name}_se"), lower, upper


RANKING = Keys(
    "The error rates on the shared levels, best device first",
    Key("rank", "The rank, which equal devices share", int),
    _DEVICE,
    *_with_errors("mean_error", "The mean of the two rates"),
    *_with_errors("false_positive", "The share of positive results below the limit"),
    *_with_errors("false_negative", "The share of negative results from the limit up"),
)
DIFFERENCES = Keys(
    "Each pair of devices on each measure",
    Key("measure", "What is compared", str),
    _DEVICE, REFERENCE, DIFFERENCE, SE, *INTERVAL, P, P_HOLM,
)  # fmt: skip
ABILITIES = Keys(
    "Each device's ability under each scoring",
    _SCORING, _DEVICE, Key("value", "θ, in logits", heading="Ability", decimals=2), *_MEASURE,
    Key("slope", "The slope of z = θ − δ against concentration"),
    Key("intercept", "That line's intercept"),
    Key("limit", "The concentration at which it crosses 0"),
    replace(_U, name="limit_uncertainty"),
    Key("width", "The classification width, which is one over the slope"),
)  # fmt: skip
DIFFICULTIES = Keys(
    "Each level's difficulty under each scoring",
    _SCORING, _LEVEL, Key("value", "δ, in logits"), *_MEASURE,
)  # fmt: skip
SCALES = Keys(
    "Each scoring's panel limit, and how well it tells devices and levels apart",
    _SCORING,
    Key("limit", "Where the difficulties up to the limit cross 0", heading="Panel limit"),
    Key("slope", "The slope of that line"),
    Key("intercept", "Its intercept"),
    Key("separation", "The devices' true spread, in model standard errors", decimals=1),
    Key("reliability", "The share of their variance that is not such error"),
    Key("propagated_reliability", "The same, by the propagated errors"),
    Key("level_separation", "The levels' separation"),
    Key("level_reliability", "The levels' reliability"),
    Key("unexplained", "The share of the cells' variance that the measures leave"),
)
ROC = Keys(
    "The ROC areas, and Linacre's lines",
    _DEVICE,
    *_with_errors("auc", "The area on the device's own levels", "AUC"),
    *_with_errors("shared_auc", "The area on the shared levels, counted equally", "Shared AUC"),
    Key("linacre_slope", "The slope in logits", heading="Linacre M", decimals=2),
    Key("linacre_intercept", "The intercept", heading="Linacre C", decimals=2),
)
ZROC = Keys(
    "The z-ROC lines",
    _DEVICE,
    Key("slope", "The fitted slope", heading="Slope M", decimals=2),
    Key("intercept", "The fitted intercept", heading="Intercept C", decimals=2),
    Key("predicted_slope", "The slope from the widths", heading="Predicted M", decimals=2),
    Key("predicted_intercept", "The intercept from the limits", heading="Predicted C", decimals=2),
)
BANDS = Keys("The fitted cumulative curves", _SCORING, _DEVICE, _LEVEL, Key("z", "θ − δ"), _U)
CORRELATIONS = Keys(
    "Each measure against the ROC area",
    Key("measure", "One measure", str),
    Key("against", "The other", str),
    Key("devices", "The devices that have both", int),
    Key("r", "Pearson's correlation", heading="r", decimals=2),
    *(replace(end, decimals=2) for end in INTERVAL),
)
COMPONENTS = Keys(
    "The principal components of the residuals, beside those of simulated panels",
    Key("component", "Its number", int),
    Key("eigenvalue", "Its eigenvalue", decimals=2),
    Key("share", "Its share of the residual variance"),
    Key("median", "The simulated median", heading="Simulated median", decimals=2),
    Key("highest", "The simulated 95th percentile", heading="95th percentile", decimals=2),
    replace(P, meaning="The share of simulated panels with one as large"),
)
HIT_RATES = Keys(
    "The hit-rate curves, on log concentration",
    _DEVICE, _LINK,
    *Key("c5", "The level at which 5% of results are positive", heading="C5").with_interval(),
    *Key("c50", "Likewise 50%", heading="C50").with_interval(),
    *Key("c95", "Likewise 95%", heading="C95").with_interval(),
    Key("c50_minus_limit", "C50 minus the limit"),
    Key("intercept", "The curve's intercept"),
    Key("slope", "Its slope"),
    Key("deviance", "Its deviance"),
    replace(DF, meaning="The deviance's degrees of freedom"),
    Key("p_fit", "The test of its fit"),
    Key("last_negative", "Without a curve: a bracket", heading="Highest level with a negative"),
    Key("first_positive", "The bracket's other end", heading="Lowest with a positive"),
    Key("blank_rate", "The share of positive results at concentration 0"),
    Key("flags", "The reasons to take care", list[str]),
)  # fmt: skip
RISKS = Keys(
    "The chances of a wrong decision at the limit",
    _DEVICE, _LINK,
    *Key("false_positive", "A positive result just below the limit").with_interval(),
    *Key("false_negative", "A negative result at it").with_interval(),
    *_PARTIES,
)  # fmt: skip
POPULATION_RISKS = Keys(
    "The risks for a sample from the population that was given",
    _DEVICE, _LINK,
    Key("false_positive", "The share of all samples that get a false positive result"),
    Key("false_negative", "The share that get a false negative result"),
    Key("wrong_if_positive", "The share of positive results that is wrong"),
    Key("wrong_if_negative", "The share of negative results that is wrong"),
    *_PARTIES,
)  # fmt: skip
LEVELS = Keys(
    "Each tested cell",
    _DEVICE, _LEVEL,
    Key("negative", "Its negative results", int),
    Key("positive", "Its positive results", int),
    Key("hit_rate", "The share that is positive", heading="Rate"), *INTERVAL,
    Key("tpr", "The share of the device's positive results from this level up"),
    Key("fpr", "The share of its negative results from this level up"),
)  # fmt: skip


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Devices(Result):
    """The ratings of a panel of devices. A table is empty where it cannot be computed."""

    title = "Ratings of test devices"

    ranking: Annotated[pl.DataFrame, RANKING]
    differences: Annotated[pl.DataFrame, DIFFERENCES]
    abilities: Annotated[pl.DataFrame, ABILITIES]
    difficulties: Annotated[pl.DataFrame, DIFFICULTIES]
    scales: Annotated[pl.DataFrame, SCALES]
    roc: Annotated[pl.DataFrame, ROC]
    zroc: Annotated[pl.DataFrame, ZROC]
    bands: Annotated[pl.DataFrame, BANDS]
    correlations: Annotated[pl.DataFrame, CORRELATIONS]
    components: Annotated[pl.DataFrame, COMPONENTS]
    hit_rates: Annotated[pl.DataFrame, HIT_RATES]
    risks: Annotated[pl.DataFrame, RISKS]
    population_risks: Annotated[pl.DataFrame, POPULATION_RISKS]
    levels: Annotated[pl.DataFrame, LEVELS]
    scatter: Annotated[float, "The cells' standard deviation beyond the binomial, in logits"]
    _charts: list[Chart]

    def sections(self) -> list[Section]:
        """The ranking, then the article's measures, the hit rates and the diagnostics."""
        parts = _ranking, _abilities, _curves, _hit_rates, _risks, _diagnostics
        return [section for part in parts for section in part(self)]

    def charts(self) -> list[Chart]:
        """The error rates, the article's figures, the hit-rate curves and the diagnostics."""
        return self._charts


def _in_percent(keys: Keys, title: str, rows: pl.DataFrame, note: str = "") -> Section:
    rates = [name for name, kind in rows.schema.items() if kind.is_float()]
    rates = [name for name in rates if name not in ("p", "p_holm")]
    # A curve's far tail would otherwise be shown to a millionth of a percent.
    rows = rows.with_columns(
        pl.when(pl.col(c).abs() < 1e-5).then(0).otherwise(100 * pl.col(c)).alias(c) for c in rates
    )
    return keys.section(title, rows, note).rounded(rates, 1)


def _places(concentrations: pl.Series) -> int:
    """The decimal places that give a typical concentration about three digits."""
    typical = concentrations.filter(concentrations.is_finite() & (concentrations > 0))
    return 2 if typical.is_empty() else int((2 - typical.log10().floor()).clip(0, 8).median())  # type: ignore[arg-type]


def _ranking(result: Devices) -> Iterator[Section]:
    if result.ranking.is_empty():
        return
    yield _in_percent(
        RANKING,
        "Errors on the shared levels (%)",
        result.ranking.drop("^.*_se$"),
        "A false positive is a positive result below the limit, and a false negative is a negative "
        "one at or above it. Each shared level counts equally on its side.",
    )
    pairs = result.differences.filter(measure="mean-error")
    pairs, which = pairs_to_show(pairs, "device", result.ranking["device"][0])
    yield _in_percent(
        DIFFERENCES,
        f"Differences in mean error{which} (percentage points)",
        pairs.drop("measure", "se"),
        "Device minus reference: below 0, the device made fewer errors. The table 'differences' "
        "has all the pairs, on every measure.",
    )


def _abilities(result: Devices) -> Iterator[Section]:
    levels = ["limit", "limit_uncertainty", "width"]
    for scoring, title in _SCORINGS.items():
        rows = result.abilities.filter(scoring=scoring)
        shown = ["device", "value", "uncertainty"]
        shown += [] if scoring == CORRECT else levels
        shown += [] if scoring in (TPR, FPR) else ["infit", "outfit"]
        shown += ["extreme"] if rows["extreme"].any() else []
        note = meaning(scoring, published_orientation=result.options["published_orientation"])
        section = ABILITIES.section(f"Abilities (logits): {title}", rows.select(shown), note)
        yield section.rounded(levels, _places(rows["width"].abs()))


def _curves(result: Devices) -> Iterator[Section]:
    roc = result.roc.drop("^.*_se$").filter(result.roc["auc"].is_not_null().any())
    note = (
        "The AUC is the chance that a positive result came from a higher level than a negative "
        "one. The limit plays no part in it."
    )
    if (roc["auc"] - roc["shared_auc"]).abs().gt(1e-12).any():
        note += " The shared AUC counts only the shared levels, equally."
    else:
        roc = roc.drop("^shared_auc.*$")
    yield ROC.section("ROC areas and Linacre's lines", roc, note)
    note = (
        "The line of z(TPR) against z(FPR), fitted to its points and predicted from the limits and "
        "widths above."
    )
    yield ZROC.section("z-ROC lines", result.zroc, note)
    note = "These describe this panel only. With few devices, even a high r says little."
    known = result.correlations.drop_nulls("r")
    yield CORRELATIONS.section("Correlations between measures", known, note)


def _hit_rates(result: Devices) -> Iterator[Section]:
    fitted, points = result.hit_rates.drop_nulls("slope"), with_ends(*POINTS)
    flags = ["flags"] if fitted["flags"].list.len().sum() else []
    yield HIT_RATES.section(
        "Hit-rate curves",
        fitted.select("device", "link", *points, *flags),
        "C5, C50 and C95 are the concentrations at which 5%, 50% and 95% of results are positive.",
    ).rounded(points, _places(fitted["c50"]))
    ends = ["last_negative", "first_positive"]
    brackets = result.hit_rates.filter(pl.col("slope").is_null(), link="logit")
    yield HIT_RATES.section(
        "Devices without a hit-rate curve",
        brackets.select("device", *ends),
        "Their negative and positive results do not overlap, so no steepness can be estimated.",
    ).rounded(ends, max(decimals_needed(brackets[name].drop_nulls()) for name in ends))
    blanks = result.levels.filter(concentration=0).drop("concentration", "tpr", "fpr")
    yield _in_percent(LEVELS, "False positives on blank samples (%)", blanks)


def _risks(result: Devices) -> Iterator[Section]:
    parties = ""
    if side := result.options["conforming"]:
        kinds = ("negative", "positive")[:: 1 if side == "below" else -1]
        parties = (
            f" The consumer's risk is a false {kinds[0]}, and the producer's a false {kinds[1]}."
        )
    at_limit, overall = (
        table.filter(link="logit").drop("link", "^.*_risk$")
        for table in (result.risks, result.population_risks)
    )
    note = (
        "From the logit curve: the chance of a positive result just below the limit, and of a "
        f"negative result at it. Both fall with distance from the limit.{parties}"
    )
    yield _in_percent(RISKS, "Decision risks at the limit (%)", at_limit, note)
    note = (
        "From the logit curve: the share of all samples that get each wrong result, then the share "
        f"of each result that is wrong.{parties}"
    )
    yield _in_percent(POPULATION_RISKS, "Decision risks in the population (%)", overall, note)


def _diagnostics(result: Devices) -> Iterator[Section]:
    levels = result.difficulties.filter(pl.col("scoring") != NEGATIVE)
    wide = levels.select("concentration").unique(maintain_order=True)
    headings: dict[str, str] = {}
    for (scoring,), rows in levels.group_by("scoring", maintain_order=True):
        wide = wide.with_columns(**{scoring: rows["value"], f"u {scoring}": rows["uncertainty"]})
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
    scales = result.scales.filter(pl.col("scoring") != NEGATIVE)
    yield SCALES.section(
        "Scales",
        scales.select("scoring", "limit", "separation", "reliability", "propagated_reliability"),
        "The panel limit is where the difficulties up to the limit cross 0; it moves with the set "
        "of levels. Separation and reliability are those of the devices, by the model's errors, "
        "which suit only per-level scorings. The propagated reliability uses the errors above.",
    ).rounded(["limit"], _places(scales["limit"].abs()))
    yield COMPONENTS.section(
        "Principal components of the per-level residuals",
        result.components.drop("share"),
        f"The simulated figures come from {SIMULATED_PANELS} panels that fit the model. An "
        "eigenvalue above their 95th percentile points to a second dimension, such as steepness.",
    )
