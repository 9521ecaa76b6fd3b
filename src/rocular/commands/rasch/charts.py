"""The figures of `rocular.rasch`."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from rocular.data.arrays import Floats
from rocular.rasch_roc.uncertain import COVERAGE_FACTOR
from rocular.report.document import Chart
from rocular.report.panes import Pane, Points, Trace, pane_chart
from rocular.report.rasch_plots import MOST_NAMED, MapPane, alley_pane, map_chart
from rocular.words import capitalised, named

Tables = Mapping[str, pl.DataFrame]

_BARS = "Bars are two standard errors."
_ALLEY = "The construct alley. Answers to the right of +2 are more erratic than the model expects."


def _column(table: pl.DataFrame, name: str) -> Floats:
    return table[name].to_numpy()


def _map_pane(title: str, abilities: pl.DataFrame, difficulties: pl.DataFrame) -> MapPane:
    reach = COVERAGE_FACTOR * _column(abilities, "se")
    return MapPane(title, _column(abilities, "value"), reach, _column(difficulties, "value"))


def _alley(title: str, difficulties: pl.DataFrame) -> Pane:
    rows = difficulties.drop_nulls("infit_z")
    labels = rows["item"].to_list()
    return alley_pane(title, _column(rows, "infit_z"), _column(rows, "value"), labels)


def response_charts(tables: Tables) -> Iterator[Chart]:
    """The person-item map and the construct alley."""
    abilities = tables["abilities"].sort(
        "value", descending=True, nulls_last=True, maintain_order=True
    )
    caption = "The persons' abilities above a histogram of the items' difficulties."
    if abilities.height <= MOST_NAMED:
        caption += f" {_BARS}"
    pane = _map_pane("", abilities, tables["difficulties"])
    yield map_chart(caption, [pane], abilities["person"].to_list(), ("Persons", "Items"))
    yield pane_chart("alley", _ALLEY, [_alley("", tables["difficulties"])])


def study_charts(tables: Tables) -> Iterator[Chart]:
    """The two abilities against each other, then the map and the alley of each class of cases."""
    if (both := tables["readers"].drop_nulls("skill")).height:
        yield _both_abilities(both)
    abilities, cases = (
        tables[name].partition_by("truth", as_dict=True) for name in ("abilities", "difficulties")
    )
    titles = {key: f"{capitalised(str(key[0]))} cases" for key in abilities}
    panes = [_map_pane(title, abilities[key], cases[key]) for key, title in titles.items()]
    persons = next(iter(abilities.values()))["person"].to_list()
    caption = "The readers' abilities above a histogram of the cases' difficulties."
    if len(persons) <= MOST_NAMED:
        caption += f" {_BARS}"
    yield map_chart(caption, panes, persons, ("Readings", "Cases"))
    yield pane_chart("alley", _ALLEY, [_alley(title, cases[key]) for key, title in titles.items()])


def _both_abilities(readers: pl.DataFrame) -> Chart:
    marks: list[Points | Trace] = []
    for rows in readers.partition_by("reader"):
        marks.append(Trace(None, _column(rows, "non_diseased"), _column(rows, "diseased")))
    modalities = readers.partition_by("modality")
    for series, rows in enumerate(modalities):
        x, y = _column(rows, "non_diseased"), _column(rows, "diseased")
        x_se, y_se = _column(rows, "non_diseased_se"), _column(rows, "diseased_se")
        labels = rows["reader"].to_list() if readers["reader"].n_unique() > 1 else []
        marks.append(Points(series, x, y, (x - x_se, x + x_se), (y - y_se, y + y_se), labels))
    x, y = _column(readers, "non_diseased"), _column(readers, "diseased")
    along = np.array([-1, 1]) * (np.abs(_column(readers, "leaning")).max() + 0.3)
    marks.append(Trace(None, x.mean() + along, y.mean() - along, dashes="--"))
    pane = Pane(
        "Ability on non-diseased cases (logits)", "Ability on diseased cases (logits)", marks
    )
    caption = (
        "Each reading's two abilities, with one standard error. A change of threshold moves a "
        "reader along the dashed line, and skill moves them up and to the right of it."
    )
    if readers["reader"].is_duplicated().any():
        caption += " Grey lines join one reader's modalities."
    names = [named("modality", rows["modality"][0]) for rows in modalities]
    return pane_chart("abilities", caption, [pane], names)
