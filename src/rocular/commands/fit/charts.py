"""The figures of `rocular.fit`: fitted curves over the operating points."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from rocular.data.arrays import Floats
from rocular.data.study import Reading
from rocular.empirical.curves import KINDS, empirical_curve
from rocular.models.estimators import MODELS
from rocular.models.fitter import Fit
from rocular.models.readings import FittedReading
from rocular.models.search import PredictedKind
from rocular.models.traces import fitted_reader, lowest_threshold, roc_curve
from rocular.options.choices import ModelName
from rocular.report.document import Chart
from rocular.report.fit_plot import Line, Panel, Points, draw_panels, panels_size
from rocular.stats.estimates import WilsonEstimate
from rocular.words import capitalised, named, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_PANELS = 30
_MOST_MODALITIES_IN_A_PANEL = 5
_MOST_POINTS = 10


def fit_charts(fitted: Sequence[FittedReading], level: float, *, has_marks: bool) -> list[Chart]:
    """The ROC curves; and for marks, the AFROC and FROC curves that the search model predicts."""
    drawn = [each for each in fitted if each.fit]
    searches = [each for each in drawn if each.name == "search"]
    caption = f"Fitted ROC curves, and the operating points with {percent(level)} intervals."
    unreachable = " No reader can reach the dotted part of a search-model curve."
    charts = _pages(drawn, "roc", caption + unreachable * bool(searches), level)
    if has_marks and searches:
        predicted = "curves predicted by the fitted search model, and the operating points."
        charts += _pages(searches, "afroc", f"AFROC {predicted}{unreachable}", level)
        charts += _pages(searches, "froc", f"FROC {predicted}", level)
    return charts


def _pages(
    fitted: Sequence[FittedReading], kind: PredictedKind, caption: str, level: float
) -> list[Chart]:
    """A panel compares a reading's models if there are several, and else a reader's modalities."""
    models = list(dict.fromkeys(each.name for each in fitted))
    modalities = list(dict.fromkeys(each.reading.modality for each in fitted))
    by_modality = len(models) == 1 and 1 < len(modalities) <= _MOST_MODALITIES_IN_A_PANEL
    series = modalities if by_modality else [_title(name) for name in models]
    several_readers = len({each.reading.reader for each in fitted}) > 1
    groups: dict[tuple[str, ...], list[tuple[int, FittedReading]]] = {}
    for each in fitted:
        title = (named("reader", each.reading.reader),) * several_readers
        if by_modality:
            groups.setdefault(title, []).append((modalities.index(each.reading.modality), each))
        else:
            title += (named("modality", each.reading.modality),) * (len(modalities) > 1)
            groups.setdefault(title, []).append((models.index(each.name), each))

    def draw(titles: list[tuple[str, ...]], ax: "Axes") -> None:
        panels = [_panel(title, groups[title], kind, level, by_modality) for title in titles]
        draw_panels(ax, KINDS[kind], panels, series)

    titles = list(groups)
    pages = [titles[at : at + MOST_PANELS] for at in range(0, len(titles), MOST_PANELS)]
    return [
        Chart(
            kind + f"-{number}" * (number > 1), caption, partial(draw, page), panels_size(len(page))
        )
        for number, page in enumerate(pages, 1)
    ]


def _title(name: ModelName) -> str:
    return capitalised(MODELS[name].label).replace("-", " ")


def _panel(
    title: tuple[str, ...],
    members: Sequence[tuple[int, FittedReading]],
    kind: PredictedKind,
    level: float,
    by_modality: bool,
) -> Panel:
    lines = [_line(series, each.fit, kind) for series, each in members if each.fit]
    # The models of one reading share its points, which then belong to no series.
    observed = members if by_modality else [(None, members[0][1])]
    points = [_points(series, each, kind, level) for series, each in observed]
    return Panel(", ".join(title), lines, points)


def _line(series: int, fit: Fit, kind: PredictedKind) -> Line:
    if kind == "roc":
        return Line(series, *roc_curve(fit), dotted_to_corner=fit.model.uses_lesions)
    # With a free threshold the FROC curve would run on to a λ that the data barely fix.
    threshold = lowest_threshold(fit) if kind == "froc" else -math.inf
    return Line(series, *fitted_reader(fit).curve(kind, threshold=threshold), kind != "froc")


def _points(series: int | None, each: FittedReading, kind: PredictedKind, level: float) -> Points:
    if kind != "roc" and isinstance(each.reading, Reading):
        curve = empirical_curve(each.reading, KINDS[kind])
        marked = np.array([curve.x, curve.y])[:, ~np.isnan(curve.thresholds)] if curve else None
        return Points(series, _spread_out(np.empty((2, 0)) if marked is None else marked))
    rates = _spread_out(each.cases.without_empty().points[:, ::-1])
    intervals = [
        [WilsonEstimate.of_trials(rate, int(cases)).interval(level) for rate in row]
        for row, cases in zip(rates, each.cases.totals[:, 0], strict=True)
    ]
    return Points(series, rates, np.reshape(intervals, (2, -1, 2)))


def _spread_out(points: Floats) -> Floats:
    """Keep few enough points of a rising curve to tell their error bars apart."""
    if points.shape[1] <= _MOST_POINTS:
        return points
    along = points[0] / (points[0, -1] or 1) + points[1]
    wanted = np.linspace(along[0], along[-1], _MOST_POINTS)[1:]
    return points[:, np.unique(np.searchsorted(along, wanted))]
