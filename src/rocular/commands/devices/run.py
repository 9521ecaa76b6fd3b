"""`rocular.devices`: rate yes-or-no test devices by Rasch-based ROC analysis."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from rocular.commands.devices import result, text
from rocular.commands.devices.charts import device_charts
from rocular.commands.devices.result import Devices
from rocular.commands.devices.spec import DevicesSpec
from rocular.commands.public import public
from rocular.data.panel import DevicePanel
from rocular.errors import RocularError
from rocular.io.schemas.panel import read_panel, read_population
from rocular.options.choices import Side
from rocular.rasch_roc import risks, scale_summaries, summaries
from rocular.rasch_roc.assessment import Assessment
from rocular.words import count_of, listing


@public(DevicesSpec)
def devices(spec: DevicesSpec) -> Devices:
    """Rate test devices from their positive and negative results at several concentrations.

    Devices are ranked by their errors on the levels that they share. The Rasch model

        logit P(success) = θ(device) − δ(level)

    then separates their abilities from the levels' difficulties, under each scoring of Pendrill
    et al. (Algorithms 2023;16:253). Every interval allows for scatter beyond the binomial.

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
    panel, left_out = _within(read_panel(spec.panel, spec), spec.range)
    if spec.reference is not None and spec.reference not in panel.devices:
        known = listing(map(repr, panel.devices))
        raise RocularError(f"`reference=` is {spec.reference!r}, and the devices are {known}.")
    provenance, levels, weights = panel.provenance, np.empty(0), np.empty(0)
    if spec.population is not None:
        levels, weights, table = read_population(spec.population, spec.encoding)
        provenance += table.provenance
    assessment = Assessment(
        panel, spec.limit, spec.weighting, spec.published_orientation, spec.extreme_levels
    )
    tables = _tables(assessment, spec)
    population = result.POPULATION_RISKS.frame(
        risks.population_risk_rows(assessment, levels, weights)
    )
    tables["population_risks"] = _with_parties(population, spec.conforming)
    scatter, options = assessment.noise.scatter, spec.record(rng=spec.seed)
    return Devices(
        finding=text.finding(assessment, tables["ranking"], tables["differences"]),
        counts=(*text.counts(assessment), *left_out),
        warnings=(*provenance.warnings, *text.cautions(assessment, tables)),
        options=options,
        sources=provenance.sources,
        scatter=scatter.variance**0.5 if scatter.df < math.inf else math.nan,
        _methods=text.methods(options, panel, ranked=not tables["ranking"].is_empty()),
        _charts=device_charts(assessment, tables),
        **tables,
    )


def _tables(assessment: Assessment, spec: DevicesSpec) -> dict[str, pl.DataFrame]:
    abilities, difficulties = scale_summaries.measure_blocks(assessment)
    ranking = result.RANKING.stack([summaries.ranking_columns(assessment)])
    differences = summaries.differences_blocks(assessment, spec.reference)
    lines = assessment.z_roc
    zroc = [{"device": assessment.panel.devices} | lines._asdict()] if lines else []
    components = scale_summaries.components_columns(assessment, spec.rng)
    return {
        "ranking": ranking.sort("rank", maintain_order=True),
        "differences": result.DIFFERENCES.stack(differences).drop_nulls("value"),
        "abilities": result.ABILITIES.stack(abilities),
        "difficulties": result.DIFFICULTIES.stack(difficulties),
        "scales": result.SCALES.frame(scale_summaries.scale_rows(assessment)),
        "roc": result.ROC.stack([summaries.roc_columns(assessment)]),
        "zroc": result.ZROC.stack(zroc),
        "bands": result.BANDS.stack(scale_summaries.bands_blocks(assessment)),
        "correlations": result.CORRELATIONS.stack([summaries.correlations_columns(assessment)]),
        "components": result.COMPONENTS.stack([components]),
        "hit_rates": result.HIT_RATES.frame(risks.hit_rates_rows(assessment)),
        "risks": _with_parties(result.RISKS.frame(risks.risks_rows(assessment)), spec.conforming),
        "levels": result.LEVELS.stack([summaries.levels_columns(assessment)]),
    }


def _with_parties(table: pl.DataFrame, conforming: Side | None) -> pl.DataFrame:
    """Name the risks: the consumer's is that of accepting what does not conform."""
    if conforming is None:
        return table
    missed, alarmed = pl.col("false_negative"), pl.col("false_positive")
    consumer, producer = (missed, alarmed) if conforming == "below" else (alarmed, missed)
    return table.with_columns(consumer_risk=consumer, producer_risk=producer)


def _within(panel: DevicePanel, ends: Sequence[float] | None) -> tuple[DevicePanel, list[str]]:
    """Keep the levels in a range, and count what that leaves out."""
    if ends is None:
        return panel, []
    if ends[0] > ends[1]:
        raise RocularError(f"`range=` is {listing(ends)}. Give the lowest level, then the highest.")
    inside = (panel.levels >= ends[0]) & (panel.levels <= ends[1])
    if not inside.any():
        raise RocularError(
            f"`range=` has no level from {ends[0]:g} to {ends[1]:g}. The panel has "
            f"{panel.describe()}"
        )
    kept = panel.at_levels(inside)
    gone = [device for device in panel.devices if device not in kept.devices]
    results = int(panel.trials.sum() - kept.trials.sum())
    lost = f"{count_of(int(np.sum(~inside)), 'level')} with {count_of(results, 'result')}"
    if gone:
        lost += f", and all of {listing(gone)}"
    return kept, [f"The range {ends[0]:g} to {ends[1]:g} leaves out {lost}."]
