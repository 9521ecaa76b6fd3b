"""The plots of an analysis."""

from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from rocular.commands.tracing import Tracing
from rocular.report.document import Chart
from rocular.report.forest_plot import ForestRow, draw_forest, forest_size
from rocular.report.paired_plot import draw_paired, paired_size
from rocular.words import capitalised, named, percent

if TYPE_CHECKING:
    from rocular.commands.analyze.result import Analysis, Wording

# Past this many rows, a forest plot leaves out the single readers.
_MOST_ROWS = 45


def analysis_charts(result: "Analysis", wording: "Wording", curves: Tracing | None) -> list[Chart]:
    """The curves, the readers and the differences. Subgroups come first where there are any."""
    charts = [_subgroups_chart(result, wording)] if wording.subgroup_column else []
    if curves and curves.is_possible:
        charts.append(curves.chart())
    charts.append(_readers_chart(result, wording))
    if result.standalone or result.differences.height:
        charts.append(_differences_chart(result, wording))
    return charts


def _readers_chart(result: "Analysis", wording: "Wording") -> Chart:
    label, system = wording.metric, result.standalone
    draw = partial(
        draw_paired,
        scores=result.scores.filter(pl.col("reader").ne_missing(result.options["standalone"])),
        means=result.modalities,
        label=capitalised(label),
        system=(system.system, system.system_value) if system else None,
        goal=result.options["goal"],
    )
    caption = (
        f"Each reader's {label}, with lines that join one reader's estimates. Diamonds are means "
        f"over readers, with {percent(result.options['confidence_level'])} intervals."
    )
    return Chart("readers", caption, draw, paired_size(result.modalities.height))


def _differences_chart(result: "Analysis", wording: "Wording") -> Chart:
    groups = []
    for main in _main_differences(result):
        readers = _of_pair(result.reader_differences, main)
        single = [_row(named("reader", each["reader"]), each) for each in readers]
        groups.append((main, single if len(single) > 1 else []))
    if sum(len(single) + 2 for _, single in groups) > _MOST_ROWS:
        groups = [(main, []) for main, _ in groups]
    rows = [row for main, single in groups for row in (_main_row(main), *single)]
    caption = f"Differences in {wording.metric}, with their intervals."
    if len(rows) > len(groups):
        caption += " A single reader's interval allows for the cases only."
    return _forest("differences", caption, rows, result, wording)


def _subgroups_chart(result: "Analysis", wording: "Wording") -> Chart:
    differences, means, column = (
        result.subgroups,
        result.subgroup_modalities,
        wording.subgroup_column,
    )
    assert differences is not None
    assert means is not None
    of_differences = differences.height > 0
    rows = []
    for main in _main_differences(result) if of_differences else result.modalities.to_dicts():
        parts = _of_pair(differences, main) if of_differences else means.to_dicts()
        rows.append(_main_row(main))
        rows += [_row(f"{column} {each['subgroup']}", each) for each in parts]
    subject = f"{'Differences in' if of_differences else 'The'} {wording.metric}"
    caption = f"{subject}, overall and by {column}, with their intervals."
    return _forest("subgroups", caption, rows, result, wording, of_differences)


def _forest(
    name: str,
    caption: str,
    rows: list[ForestRow],
    result: "Analysis",
    wording: "Wording",
    of_differences: bool = True,
) -> Chart:
    label, margin = wording.metric, result.options["margin"]
    limit = None if result.options["goal"] is None else ("Goal", result.options["goal"])
    if of_differences:
        limit = None if margin is None else ("Margin", -wording.better * margin)
    draw = partial(
        draw_forest,
        rows=rows,
        label=f"Difference in {label}" if of_differences else capitalised(label),
        level=result.options["confidence_level"],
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
