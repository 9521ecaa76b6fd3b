"""The figures of `rocular.fit`: fitted curves over the operating points."""

import math
from collections.abc import Sequence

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
from rocular.report.panes import DIAGONAL, UNIT_SQUARE, Layers, Pane, Points, Trace, pane_chart
from rocular.stats.estimates import wilson_interval
from rocular.words import capitalised, named, percent

MOST_PANES = 28
_MOST_MODALITIES_IN_A_PANE = 5
_MOST_POINTS = 10
# Dots are kept for the part of a curve that cannot be reached.
_DASHES = ("-", (0, (5, 1.6)), (0, (6, 1.4, 1.6, 1.4)), (0, (2.8, 1.2)), (0, (9, 1.5)))


def fit_charts(fitted: Sequence[FittedReading], level: float, *, has_marks: bool) -> list[Chart]:
    """The ROC curves; and for marks, the AFROC and FROC curves that the search model predicts."""
    drawn = [each for each in fitted if each.fit]
    searches = [each for each in drawn if each.name == "search"]
    caption = f"Fitted ROC curves, and the operating points with {percent(level)} intervals."
    unreachable = " No reader can reach the dotted part of a search-model curve."
    charts = _pages(drawn, "roc", caption + (unreachable if searches else ""), level)
    if has_marks and searches:
        predicted = "curves predicted by the fitted search model, and the operating points."
        charts += _pages(searches, "afroc", f"AFROC {predicted}{unreachable}", level)
        charts += _pages(searches, "froc", f"FROC {predicted}", level)
    return charts


def _pages(
    fitted: Sequence[FittedReading], kind: PredictedKind, caption: str, level: float
) -> list[Chart]:
    """A pane compares a reading's models if there are several, and else a reader's modalities."""
    models = list(dict.fromkeys(each.name for each in fitted))
    modalities = list(dict.fromkeys(each.reading.modality for each in fitted))
    by_modality = len(models) == 1 and 1 < len(modalities) <= _MOST_MODALITIES_IN_A_PANE
    series = modalities if by_modality else [_title(name) for name in models]
    several_readers = len({each.reading.reader for each in fitted}) > 1
    panes: dict[str, Layers] = {}
    for each in fitted:
        title = [named("reader", each.reading.reader)] if several_readers else []
        if len(modalities) > 1 and not by_modality:
            title.append(named("modality", each.reading.modality))
        at = modalities.index(each.reading.modality) if by_modality else models.index(each.name)
        layers = panes.setdefault(", ".join(title), [])
        # The models of one reading share its points, which then belong to no series.
        if by_modality or not layers:
            layers.append(_points(at if by_modality else None, each, kind, level))
        layers += _traces(at, each.fit, kind) if each.fit else []

    curve, guides = KINDS[kind], [DIAGONAL] if kind == "roc" else []
    limits = UNIT_SQUARE if curve.closed else {"ylim": UNIT_SQUARE["ylim"]}
    every = [
        Pane(curve.x_label, curve.y_label, [*guides, *layers], title, settings=limits)
        for title, layers in panes.items()
    ]
    pages = [every[at : at + MOST_PANES] for at in range(0, len(every), MOST_PANES)]
    return [
        pane_chart(f"{kind}-{number}" if number > 1 else kind, caption, page, series, alike=True)
        for number, page in enumerate(pages, 1)
    ]


def _title(name: ModelName) -> str:
    return capitalised(MODELS[name].label).replace("-", " ")


def _traces(series: int, fit: Fit, kind: PredictedKind) -> list[Trace]:
    # With a free threshold the FROC curve would run on to a λ that the data barely fix.
    threshold = lowest_threshold(fit) if kind == "froc" else -math.inf
    x, y = roc_curve(fit) if kind == "roc" else fitted_reader(fit).curve(kind, threshold=threshold)
    traces = [Trace(series, x, y, _DASHES[series % len(_DASHES)])]
    if fit.model.uses_lesions and kind != "froc":
        traces.append(Trace(series, np.array([x[-1], 1]), np.array([y[-1], 1]), ":"))
    return traces


def _points(series: int | None, each: FittedReading, kind: PredictedKind, level: float) -> Points:
    if kind != "roc" and isinstance(each.reading, Reading):
        curve = empirical_curve(each.reading, KINDS[kind])
        marked = np.array([curve.x, curve.y])[:, ~np.isnan(curve.thresholds)] if curve else None
        x, y = _spread_out(np.empty((2, 0)) if marked is None else marked)
        return Points(series, x, y)
    x, y = _spread_out(each.cases.without_empty().points[:, ::-1])
    non_diseased, diseased = each.cases.totals[:, 0]
    intervals = wilson_interval(x, non_diseased, level), wilson_interval(y, diseased, level)
    return Points(series, x, y, *intervals)


def _spread_out(points: Floats) -> Floats:
    """Keep few enough points of a rising curve to tell their error bars apart."""
    if points.shape[1] <= _MOST_POINTS:
        return points
    along = points[0] / (points[0, -1] or 1) + points[1]
    wanted = np.linspace(along[0], along[-1], _MOST_POINTS)[1:]
    return points[:, np.unique(np.searchsorted(along, wanted))]
