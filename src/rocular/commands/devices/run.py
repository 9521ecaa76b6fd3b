"""`rocular.devices`: rate yes-or-no test devices by Rasch-based ROC analysis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from rocular.commands.devices import risks, scales, tables, text
from rocular.commands.devices.charts import device_charts
from rocular.commands.devices.sections import device_sections
from rocular.commands.result import Result
from rocular.data.panel import DevicePanel
from rocular.errors import RocularError, announce
from rocular.io.prepare.tables import TableLike
from rocular.io.schemas.panel import read_panel, read_population
from rocular.options.checks import check_choice
from rocular.options.choices import Side, Weighting
from rocular.options.reading import ReadOptions
from rocular.rasch_roc.assessment import Assessment
from rocular.report.document import Chart, Methods, Section
from rocular.stats.resampling import DEFAULT_SEED, Seed, check_seed, seed_of
from rocular.words import count_of, listing


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Devices(Result):
    """The ratings of a panel of devices. A table is empty where it cannot be computed.

    Attributes:
        ranking: The false-positive and false-negative rates on the shared levels, and their mean.
        differences: Each pair of devices on each measure: device minus reference.
        abilities: Each device's θ under each scoring, with its misfit, limit and width.
        difficulties: Each level's δ under each scoring.
        scales: Each scoring's panel limit, separation and reliability.
        roc: The ROC areas and Linacre's lines.
        zroc: The z-ROC lines, fitted and predicted.
        bands: The fitted cumulative curves, as z with its expanded uncertainty.
        correlations: Each measure against the ROC area.
        components: The principal components of the residuals, and of simulated panels.
        hit_rates: C5, C50 and C95 of the logit and probit curves.
        risks: The chances of a wrong decision at the limit.
        population_risks: Those for a sample from the population that was given.
        levels: Each tested cell's counts, hit rate and ROC point.
        scatter: The standard deviation of cells beyond the binomial, in logits; NaN if the panel
            is too small to show it.
    """

    title = "Ratings of test devices"

    ranking: pl.DataFrame
    differences: pl.DataFrame
    abilities: pl.DataFrame
    difficulties: pl.DataFrame
    scales: pl.DataFrame
    roc: pl.DataFrame
    zroc: pl.DataFrame
    bands: pl.DataFrame
    correlations: pl.DataFrame
    components: pl.DataFrame
    hit_rates: pl.DataFrame
    risks: pl.DataFrame
    population_risks: pl.DataFrame
    levels: pl.DataFrame
    scatter: float
    _assessment: Assessment

    def sections(self) -> list[Section]:
        """The ranking, then the article's measures, the hit rates and the diagnostics."""
        return device_sections(self.tables, self.options)

    def charts(self) -> list[Chart]:
        """The error rates, the article's figures, the hit-rate curves and the diagnostics."""
        return device_charts(self._assessment, self.tables)

    def methods(self) -> Methods:
        """How the devices were ranked and measured."""
        ranked = not self.ranking.is_empty()
        return text.methods(self.options, self._assessment.panel, ranked=ranked)


def devices(
    panel: TableLike,
    *,
    limit: float | None = None,
    range: Sequence[float] | None = None,
    weighting: Weighting = "counts",
    reference: str | None = None,
    published_orientation: bool = False,
    extreme_levels: bool = False,
    population: TableLike | None = None,
    conforming: Side | None = None,
    rng: Seed = DEFAULT_SEED,
    **reading: Unpack[ReadOptions],
) -> Devices:
    """Rate test devices from their positive and negative results at several concentrations.

    Devices are ranked by their errors on the levels that they share. The Rasch model

        logit P(success) = θ(device) − δ(level)

    then separates their abilities from the levels' difficulties, under each scoring of Pendrill
    et al. (Algorithms 2023;16:253). Every interval allows for scatter beyond the binomial.

    Args:
        panel: A path or table with device, concentration, negative and positive; or with one
            result to a row.
        limit: The specification limit: the concentration from which a result should be positive.
        range: The lowest and the highest concentration to keep.
        weighting: "percent" makes each cell count as 100 results in the Rasch fits.
        reference: The device to compare the others with; every pair by default.
        published_orientation: Whether to use 1 − TPR as the cumulative TPR axis, as the article's
            Tables 3 and 4 do.
        extreme_levels: Whether levels at 0% or 100% take part in the lines.
        population: A path or table of the concentration of routine samples, with an optional
            weight, for which to give the overall decision risks.
        conforming: The side of the limit that conforms, which settles whose risk is which.
        rng: The seed of the simulated panels that the residuals are compared with.
        **reading: How to read a path or table, as for `read`.

    Example:
        >>> import rocular
        >>> panel = {
        ...     "device": ["A", "A", "A", "B", "B", "B"],
        ...     "concentration": [10, 20, 40] * 2,
        ...     "negative": [95, 70, 5, 60, 30, 2],
        ...     "positive": [5, 30, 95, 40, 70, 98],
        ... }
        >>> rocular.devices(panel, limit=25).ranking["device", "mean_error"].rows()
        [('A', 0.112...), ('B', 0.285...)]
    """
    _check_options(limit, weighting, conforming, has_population=population is not None)
    check_seed(rng)
    kept, left_out = _within(read_panel(panel, reading), range)
    if reference is not None and (reference := str(reference)) not in kept.devices:
        raise RocularError(
            f"--reference is {reference!r}, and the devices are {listing(map(repr, kept.devices))}."
        )
    provenance, levels, weights = kept.provenance, np.empty(0), np.empty(0)
    if population is not None:
        levels, weights, table = read_population(population, reading.get("encoding"))
        provenance += table.provenance
    assessment = Assessment(kept, limit, weighting, published_orientation, extreme_levels)
    made = _tables(assessment, reference, rng)
    made["population_risks"] = risks.population_table(assessment, levels, weights)
    for name in ("risks", "population_risks"):
        made[name] = risks.with_parties(made[name], conforming)
    scatter = assessment.noise.scatter
    result = Devices(
        finding=text.finding(assessment, made["ranking"], made["differences"]),
        counts=(*text.counts(assessment), *left_out),
        warnings=(*provenance.warnings, *text.cautions(assessment, made)),
        options={
            "limit": limit,
            "range": None if range is None else list(range),
            "weighting": weighting,
            "reference": reference,
            "published_orientation": published_orientation,
            "extreme_levels": extreme_levels,
            "conforming": conforming,
            "seed": seed_of(rng),
        },
        sources=provenance.sources,
        scatter=scatter.variance**0.5 if scatter.df < math.inf else math.nan,
        _assessment=assessment,
        **made,
    )
    announce(result.warnings)
    return result


def _tables(assessment: Assessment, reference: str | None, rng: Seed) -> dict[str, pl.DataFrame]:
    abilities, difficulties = scales.measure_tables(assessment)
    return {
        "ranking": tables.ranking_table(assessment),
        "differences": tables.differences_table(assessment, reference),
        "abilities": abilities,
        "difficulties": difficulties,
        "scales": scales.scales_table(assessment),
        "roc": tables.roc_table(assessment),
        "zroc": scales.zroc_table(assessment),
        "bands": scales.bands_table(assessment),
        "correlations": tables.correlations_table(assessment),
        "components": scales.components_table(assessment, rng),
        "hit_rates": risks.hit_rates_table(assessment),
        "risks": risks.risks_table(assessment),
        "levels": tables.levels_table(assessment),
    }


def _check_options(
    limit: float | None, weighting: Weighting, conforming: Side | None, *, has_population: bool
) -> None:
    check_choice("--weighting", weighting, Weighting)
    if conforming is not None:
        check_choice("--conforming", conforming, Side)
    if limit is None and (has_population or conforming):
        raise RocularError("--population and --conforming are about risks at a limit. Add --limit.")
    if limit is not None and not 0 < limit < math.inf:
        raise RocularError(f"--limit is {limit:g}. Give a concentration above 0.")


def _within(panel: DevicePanel, ends: Sequence[float] | None) -> tuple[DevicePanel, list[str]]:
    """Keep the levels in a range, and count what that leaves out."""
    if ends is None:
        return panel, []
    if len(ends) != 2 or not ends[0] <= ends[1]:
        raise RocularError(f"--range is {listing(ends)}. Give the lowest level, then the highest.")
    inside = (panel.levels >= ends[0]) & (panel.levels <= ends[1])
    if not inside.any():
        raise RocularError(
            f"--range {ends[0]:g} {ends[1]:g} leaves no level. The panel has {panel.describe()}"
        )
    kept = panel.at_levels(inside)
    gone = [device for device in panel.devices if device not in kept.devices]
    results = int(panel.trials.sum() - kept.trials.sum())
    lost = f"{count_of(int(np.sum(~inside)), 'level')} with {count_of(results, 'result')}"
    lost += f", and all of {listing(gone)}" * bool(gone)
    return kept, [f"The range {ends[0]:g} to {ends[1]:g} leaves out {lost}."]
