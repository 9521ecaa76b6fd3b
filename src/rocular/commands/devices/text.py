"""What `rocular.devices` says: its finding, its warnings and its methods paragraph."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from rocular import citations
from rocular.data.panel import DevicePanel
from rocular.rasch_model.fit import NoScale, notable_stretch
from rocular.rasch_roc.assessment import Assessment
from rocular.rasch_roc.classical import areas_of_identical_devices
from rocular.rasch_roc.dimensions import SIMULATED_PANELS
from rocular.rasch_roc.scorings import CORRECT, FPR, NEGATIVE, POSITIVE, TPR
from rocular.rasch_roc.summaries import MOST_FOR_ALL_PAIRS
from rocular.report.document import Methods
from rocular.words import capitalised, count_of, listing, named

# Identical devices may differ in ROC area by this much before the designs count as unequal.
_NEGLIGIBLE_AREA = 0.005

_MEANINGS = {
    POSITIVE: "A high ability means a low cut-off, not a good device: one that always said "
    f"positive would come first. The scoring {NEGATIVE} is exactly minus this one.",
    TPR: "A high ability means that the device's positive results lie at high levels. It depends "
    "on which levels were tested, and how often.",
    FPR: "A high ability means that the device's negative results lie at high levels, which goes "
    "with a lower AUC. It depends on which levels were tested, and how often.",
    CORRECT: "A high ability means agreement with the limit. Where most levels lie on one side of "
    "it, a device that always gives that answer scores well.",
}


def meaning(scoring: str, *, published_orientation: bool) -> str:
    """Say what a high ability means under a scoring."""
    if scoring == TPR and published_orientation:
        return "This axis is 1 − TPR, as published. " + _MEANINGS[TPR].replace(
            "high lev", "low lev"
        )
    return _MEANINGS[scoring]


def _names(devices: Iterable[str], conjunction: str = "and") -> str:
    return listing((named("device", device) for device in devices), conjunction, most=6)


def _levels(levels: Iterable[float], most: int = 8) -> str:
    return listing((f"{level:g}" for level in levels), most=most)


def finding(assessment: Assessment, ranking: pl.DataFrame, differences: pl.DataFrame) -> str:
    """Name the device with the fewest errors, and those that it is shown to beat."""
    if ranking.is_empty():
        return (
            f"The devices are not ranked: {why_unranked(assessment)} {_areas(assessment)}".strip()
        )
    best, limit = ranking.row(0, named=True), f"{assessment.limit:g}"
    rates = (
        f"{best['false_positive']:.1%} false positives below {limit} and "
        f"{best['false_negative']:.1%} false negatives from {limit} up, a mean of "
        f"{best['mean_error']:.1%} (95% confidence interval {best['mean_error_lower']:.1%} to "
        f"{best['mean_error_upper']:.1%})"
    )
    if ranking.height == 1:
        return f"{_opening([best['device']])} gave {rates}."
    first = ranking.filter(pl.col("rank") == 1)["device"].to_list()
    if len(first) > 1:
        return (
            f"{_opening(first)} tied for the fewest errors on the shared levels, with a mean of "
            f"{best['mean_error']:.1%} over false positives and false negatives."
        )
    lead = f"{_opening(first)} made the fewest errors on the shared levels: {rates}."
    return f"{lead} {_against_the_rest(ranking['device'].to_list(), differences)}".strip()


def _opening(devices: list[str]) -> str:
    """Start a sentence with these devices, leaving a label's own letter case as it is."""
    text = _names(devices)
    return text if text.startswith(devices[0]) else capitalised(text)


def _against_the_rest(ranked: list[str], differences: pl.DataFrame) -> str:
    best, *others = ranked
    pairs = differences.filter(pl.col("measure") == "mean-error")["device", "reference", "p_holm"]
    p = {
        one if other == best else other: p for one, other, p in pairs.rows() if best in (one, other)
    }
    if len(p) < len(others):
        return ""
    beaten = [device for device in others if p[device] is not None and p[device] < 0.05]
    level = [device for device in others if device not in beaten]
    if not beaten:
        return "But it was not clearly better than any other device (Holm-adjusted p ≥ 0.05)."
    if not level:
        return "It was better than every other device (Holm-adjusted p < 0.05)."
    return (
        f"It was better than {_names(beaten)} (Holm-adjusted p < 0.05), but not clearly better "
        f"than {_names(level, 'or')}."
    )


def why_unranked(assessment: Assessment) -> str:
    """Explain why the error rates cannot be compared."""
    panel, limit = assessment.panel, assessment.limit
    if limit is None:
        return "give `limit=`, the level from which a result should be positive."
    if not panel.levels[0] < limit <= panel.levels[-1]:
        side = "at or above" if limit <= panel.levels[0] else "below"
        return (
            f"every level lies {side} the limit of {limit:g}, so a device that always gave one "
            "answer would win. Check `limit=`."
        )
    high = panel.levels >= limit
    sides = {"below": ~high, "at or above": high}
    lacking = [name for name, side in sides.items() if not (side & panel.shared).any()]
    side = lacking[0] if len(lacking) == 1 else "on either side of"
    return (
        f"no level {side} the limit of {limit:g} was tested by all of them. "
        "Analyse devices that share levels on both sides by themselves, or compare their C50."
    )


def _areas(assessment: Assessment) -> str:
    areas = assessment.areas["auc"].estimate.value
    areas = areas[np.isfinite(areas)]
    if len(areas) < 2:
        return f"The ROC area is {areas[0]:.3f}." if len(areas) else ""
    return f"Their ROC areas run from {areas.min():.3f} to {areas.max():.3f}."


def counts(assessment: Assessment) -> Iterator[str]:
    """Count the data, the shared levels and the scatter."""
    panel, scatter = assessment.panel, assessment.noise.scatter
    yield panel.describe()
    if len(panel.devices) > 1 and panel.shared.any():
        yield f"Levels shared by all devices: {_levels(panel.levels[panel.shared], 20)}."
    if np.isinf(scatter.df):
        yield "The panel is too small to show scatter between cells, so intervals are binomial."
    else:
        yield (
            f"Intervals allow for binomial sampling and for {scatter.variance**0.5:.2f} logit of "
            "extra scatter between cells, as estimated from the panel."
        )


def cautions(assessment: Assessment, tables: Mapping[str, pl.DataFrame]) -> Iterator[str]:
    """Say what could mislead, and what could not be computed."""
    panel = assessment.panel
    if assessment.limit is not None and not assessment.error_rates:
        yield f"No ranking, as {why_unranked(assessment)}"
    if len(panel.devices) > MOST_FOR_ALL_PAIRS and tables["differences"].is_empty():
        yield f"Pairs are compared for up to {MOST_FOR_ALL_PAIRS} devices. Name a `reference=`."
    yield from _narrow_ranking(assessment)
    yield from _unequal_designs(assessment)
    if undefined := tables["roc"].filter(pl.col("auc").is_null())["device"].to_list():
        yield (
            f"No ROC curve for {_names(undefined)}: it needs negative and positive results, and "
            "two levels."
        )
    yield from _missing_scales(assessment)
    yield from _few_results(assessment)
    yield from _rasch_cautions(tables["abilities"])
    yield from _curve_cautions(tables["hit_rates"])


def _narrow_ranking(assessment: Assessment) -> Iterator[str]:
    """One rarely tested device can take most of the levels from the ranking of all the others."""
    panel = assessment.panel
    used = panel.trials[:, panel.shared].sum() / panel.trials.sum()
    if assessment.error_rates and used < 0.5:
        tested = panel.tested.sum(axis=1)
        yield (
            f"The ranking uses only {used:.0%} of the results, as few levels are shared: "
            f"{_names([panel.devices[tested.argmin()]])} was tested at {tested.min()} of "
            f"{len(panel.levels)}. Leave out rarely tested devices to rank the rest on more."
        )


def _unequal_designs(assessment: Assessment) -> Iterator[str]:
    panel = assessment.panel
    areas = areas_of_identical_devices(panel, assessment.noise)
    if np.ptp(areas) < _NEGLIGIBLE_AREA and panel.tested.all():
        return
    remedy = "Compare the shared AUC." if panel.shared.sum() > 1 else "Compare their C50."
    yield (
        "The devices were tested on unequal designs, so their AUCs and cumulative abilities are "
        f"not comparable: identical devices would have AUCs from {areas.min():.3f} to "
        f"{areas.max():.3f}. {remedy}"
    )


def _missing_scales(assessment: Assessment) -> Iterator[str]:
    reasons: dict[str, list[str]] = {}
    for name, fit in assessment.fits.items():
        if isinstance(fit, NoScale):
            reasons.setdefault(_why_no_scale(assessment.panel, fit), []).append(name)
    for reason, names in reasons.items():
        yield f"No Rasch measures for {listing(names)}: {reason}"


def _why_no_scale(panel: DevicePanel, fit: NoScale) -> str:
    if not fit.groups:
        return "a fit needs two devices and two levels that are not all at 0% or 100%."
    groups = [
        "; ".join(
            ([_names(panel.devices[at] for at in devices)] if len(devices) else [])
            + (
                [f"level{'s' if len(levels) > 1 else ''} {_levels(panel.levels[levels])}"]
                if len(levels)
                else []
            )
        )
        for devices, levels in fit.groups
    ]
    return (
        f"the panel falls into {len(groups)} groups that are not connected by mixed results, so "
        f"they share no scale: {listing(f'({group})' for group in groups)}. Analyse each group by "
        "itself, or test levels that link them."
    )


def _few_results(assessment: Assessment) -> Iterator[str]:
    if scale := assessment.scales.get(POSITIVE):
        fitted = np.ix_(scale.fit.persons.fitted, scale.fit.items.fitted)
        k = assessment.panel.trials[fitted].sum(axis=0).mean()
        if stretch := notable_stretch(k):
            yield (
                f"With only {k:.2g} results to a level, the article's fit stretches the gaps in "
                f"per-level and correct ability by about {stretch:.2f} times. For single "
                "results on shared samples, `rocular rasch` has no such bias."
            )


def _rasch_cautions(abilities: pl.DataFrame) -> Iterator[str]:
    shown = abilities.filter(pl.col("scoring") != NEGATIVE)
    for (scoring,), rows in shown.filter("extreme").group_by("scoring", maintain_order=True):
        yield (
            f"Under {scoring}, the results of {_names(rows['device'])} are all at 0% or 100% on "
            "the fitted levels. Such an ability is only a convention, and has no uncertainty."
        )
    misfits = shown.filter(
        pl.col("scoring") == POSITIVE, pl.col("infit") > 2, pl.col("infit_z") > 2
    )
    if misfits.height:
        yield (
            f"The per-level infit is above 2 for {_names(misfits['device'])}: the devices differ "
            "in steepness, or their cells scatter. One ability then describes a device poorly, so "
            "look at the hit-rate curves."
        )


def _curve_cautions(hit_rates: pl.DataFrame) -> Iterator[str]:
    logit = hit_rates.filter(pl.col("link") == "logit")
    for flag, text in (
        ("separated", "No hit-rate curve or risks for {}: negative and positive results do not "
         "overlap. The last negative and first positive levels are given instead."),
        ("falling", "The hit rate falls as the concentration rises for {}. Check that the "
         "negative and positive columns are not exchanged."),
    ):  # fmt: skip
        if devices := logit.filter(pl.col("flags").list.contains(flag))["device"].to_list():
            yield text.format(_names(devices))


def methods(options: Mapping[str, Any], panel: DevicePanel, *, ranked: bool) -> Methods:
    """Describe the analysis for a paper."""
    ranking = (
        f"Devices were ranked by the mean of their false-positive rate below the limit of "
        f"{options['limit']:g} and their false-negative rate at or above it, each averaged over "
        f"the {count_of(int(panel.shared.sum()), 'level')} at which all devices were tested. "
        if ranked
        else ""
    )
    weighting = (
        "every cell rescaled to 100" if options["weighting"] == "percent" else "their counts"
    )
    text = (
        f"{ranking}ROC curves were traced from the cumulative shares of each device's positive and "
        "negative results over concentration, and linearised in logits (Linacre). Following "
        "Pendrill et al., the Rasch model was fitted by joint maximum likelihood to the per-level "
        f"and the cumulative rates, with {weighting} as trials"
        + (" and with 1 − TPR as the TPR axis" if options["published_orientation"] else "")
        + ". Devices and levels at 0% or 100% were left out of the fits"
        + (", but such levels were kept in the lines" if options["extreme_levels"] else "")
        + ". Standard errors were propagated from the raw cells by the delta method, allowing for "
        "binomial sampling and for extra scatter between cells on the logit scale, which was "
        "estimated by restricted likelihood. Rasch measures have expanded uncertainties (k = 2); "
        "other intervals are 95%, of Wilson's form for rates and on the logit scale for areas, and "
        "p-values of pairs were adjusted by Holm's method. "
        "Residual principal components were compared with "
        f"{SIMULATED_PANELS} panels simulated from the fit. Hit rates were regressed on log "
        "concentration with logit and probit links, and C5, C50 and C95 have Fieller's intervals."
    )
    return Methods(text, (citations.PENDRILL_2023, citations.HOLM_1979))
