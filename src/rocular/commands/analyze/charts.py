"""The plots of an analysis."""

from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from rocular.commands.tracing import Banding, Tracing
from rocular.mrmc.model import MrmcModel
from rocular.mrmc.subgroups import Subgroups
from rocular.report.document import Chart
from rocular.report.forest_plot import ForestRow, draw_forest, forest_size
from rocular.report.paired_plot import draw_paired, paired_size
from rocular.stats.resampling import seed_of
from rocular.words import capitalised, named, percent

if TYPE_CHECKING:
    from rocular.commands.analyze.result import Analysis

# Past this many rows, a forest plot leaves out the single readers.
_MOST_ROWS = 45


def analysis_charts(
    result: "Analysis", model: MrmcModel, subgroups: Subgroups | None
) -> list[Chart]:
    """The curves, the readers and the differences. Subgroups come first where there are any."""
    analysed = replace(model.study, readings=tuple(model.readings))
    banding = Banding(
        model.confidence_level,
        model.fixed,
        seed_of(model.estimator.rng) or 0,
        model.classic,
    )
    charts = [_readers_chart(result, model)]
    if curve := model.chosen.metric.curve:
        tracing = Tracing(analysed, curve, banding, model.standalone)
        if tracing.is_possible:
            charts.insert(0, tracing.chart())
    if result.standalone or result.differences.height:
        charts.append(_differences_chart(result, model))
    return [_subgroups_chart(result, model, subgroups), *charts] if subgroups else charts


def _readers_chart(result: "Analysis", model: MrmcModel) -> Chart:
    label, system = model.chosen.label, result.standalone
    draw = partial(
        draw_paired,
        scores=result.scores.filter(pl.col("reader").ne_missing(model.standalone)),
        means=result.modalities,
        label=capitalised(label),
        system=(system.system, system.system_value) if system else None,
        goal=model.goal,
    )
    caption = (
        f"Each reader's {label}, with lines that join one reader's estimates. Diamonds are means "
        f"over readers, with {percent(model.confidence_level)} intervals."
    )
    return Chart("readers", caption, draw, paired_size(result.modalities.height))


def _differences_chart(result: "Analysis", model: MrmcModel) -> Chart:
    groups = []
    for main in _main_differences(result):
        readers = _of_pair(result.reader_differences, main)
        single = [_row(named("reader", each["reader"]), each) for each in readers]
        groups.append((main, single if len(single) > 1 else []))
    if sum(len(single) + 2 for _, single in groups) > _MOST_ROWS:
        groups = [(main, []) for main, _ in groups]
    rows = [row for main, single in groups for row in (_main_row(main), *single)]
    caption = f"Differences in {model.chosen.label}, with their intervals."
    if len(rows) > len(groups):
        caption += " A single reader's interval allows for the cases only."
    return _forest("differences", caption, rows, model)


def _subgroups_chart(result: "Analysis", model: MrmcModel, subgroups: Subgroups) -> Chart:
    of_differences = subgroups.differences.height > 0
    rows = []
    for main in _main_differences(result) if of_differences else result.modalities.to_dicts():
        parts = (
            _of_pair(subgroups.differences, main) if of_differences else subgroups.means.to_dicts()
        )
        rows.append(_main_row(main))
        rows += [_row(f"{subgroups.column} {each['subgroup']}", each) for each in parts]
    subject = f"{'Differences in' if of_differences else 'The'} {model.chosen.label}"
    caption = f"{subject}, overall and by {subgroups.column}, with their intervals."
    return _forest("subgroups", caption, rows, model, of_differences)


def _forest(
    name: str, caption: str, rows: list[ForestRow], model: MrmcModel, of_differences: bool = True
) -> Chart:
    label, margin = model.chosen.label, model.margin
    limit = None if model.goal is None else ("Goal", model.goal)
    if of_differences:
        limit = None if margin is None else ("Margin", model.null)
    draw = partial(
        draw_forest,
        rows=rows,
        label=f"Difference in {label}" if of_differences else capitalised(label),
        level=model.confidence_level,
        zero=of_differences,
        limit=limit,
    )
    return Chart(name, caption, draw, forest_size(rows))


def _main_differences(result: "Analysis") -> list[dict[str, Any]]:
    if result.standalone:
        return [asdict(result.standalone) | {"modality": result.standalone.system}]
    return result.differences.to_dicts()


def _of_pair(table: pl.DataFrame, main: dict[str, Any]) -> list[dict[str, Any]]:
    return table.filter(modality=main["modality"], reference=main["reference"]).to_dicts()


def _main_row(main: dict[str, Any]) -> ForestRow:
    label, minus = "All cases", None
    if "system" in main:
        label, minus = named("system", main["system"]), "readers"
    elif "reference" in main:
        label, minus = (named("modality", main[side]) for side in ("modality", "reference"))
    return replace(_row(label, main), main=True, minus=minus)


def _row(label: str, row: dict[str, Any]) -> ForestRow:
    return ForestRow(label, row["value"], row["lower"], row["upper"])
