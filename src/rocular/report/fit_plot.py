"""Fitted curves over their operating points, in one panel or in a grid of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocular.data.arrays import Floats
from rocular.empirical.curves import Kind
from rocular.report import canvas
from rocular.report.curve_plot import frame_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Dots are kept for the part of a curve that cannot be reached.
_DASHES = ("-", (0, (5, 1.6)), (0, (6, 1.4, 1.6, 1.4)), (0, (2.8, 1.2)), (0, (9, 1.5)))
_SHARED_POINTS: dict[str, Any] = {"color": "#222222", "marker": "o"}


@dataclass(frozen=True, eq=False)
class Line:
    """A fitted curve in the style of its series, and whether dots carry it on to (1, 1)."""

    series: int
    x: Floats
    y: Floats
    dotted_to_corner: bool = False


@dataclass(frozen=True, eq=False)
class Points:
    """Operating points: x and y as rows, and each one's lower and upper limit along a last axis."""

    series: int | None
    rates: Floats
    intervals: Floats | None = None


@dataclass(frozen=True, eq=False)
class Panel:
    """One set of axes."""

    title: str
    lines: Sequence[Line]
    points: Sequence[Points]


def panels_size(count: int) -> tuple[float, float]:
    """A figure size that leaves every panel legible."""
    rows, columns = _grid(count)
    side = 3.1 if columns < 3 else 2.35
    return (5.2, 5.0) if count == 1 else (side * columns + 1.7, side * rows * 1.13 + 0.5)


def draw_panels(ax: "Axes", kind: Kind, panels: Sequence[Panel], series: Sequence[str]) -> None:
    """Draw a single panel on the axes themselves, and several as a grid within them."""
    from matplotlib.lines import Line2D

    marked = {each.series for panel in panels for each in panel.points}
    entries = []
    for at, name in enumerate(series):
        style = _line_style(at) | (canvas.point_style(at) if at in marked else {})
        entries.append((Line2D([], [], markersize=4, **style), name))
    if len(panels) == 1:
        _draw_panel(ax, kind, panels[0])
        canvas.legend(ax, entries)
        return
    rows, columns = _grid(len(panels))
    insets = []
    for at, panel in enumerate(panels):
        row, column = divmod(at, columns)
        inset = ax.inset_axes(
            ((column + 0.1) / columns, 1 - (row + 0.92) / rows, 0.88 / columns, 0.78 / rows)
        )
        _draw_panel(inset, kind, panel)
        inset.set(xlabel="", ylabel="", yticks=[0, 0.5, 1])
        inset.locator_params(axis="x", nbins=4)
        if kind.closed:
            inset.set_xticks([0, 0.5, 1])
        inset.tick_params(labelsize=8, labelleft=column == 0)
        inset.set_in_layout(False)
        insets.append(inset)
    if not kind.closed:
        right = max(inset.get_xlim()[1] for inset in insets)
        for inset in insets:
            inset.set_xlim(-0.01 * right, right)
    ax.set(xticks=[], yticks=[], frame_on=False, xlabel=kind.x_label, ylabel=kind.y_label)
    ax.xaxis.labelpad = ax.yaxis.labelpad = 10
    canvas.legend(ax, entries, "upper left")
    if box := ax.get_legend():
        box.set_bbox_to_anchor((1, 1))


def _draw_panel(ax: "Axes", kind: Kind, panel: Panel) -> None:
    for line in panel.lines:
        style = _line_style(line.series)
        ax.plot(line.x, line.y, zorder=3, **style)
        if line.dotted_to_corner:
            style["linestyle"] = (0, (1, 2))
            ax.plot([line.x[-1], 1], [line.y[-1], 1], **style)
    for points in panel.points:
        style = _SHARED_POINTS if points.series is None else canvas.point_style(points.series)
        x, y = points.rates
        if points.intervals is not None:
            x_reach, y_reach = np.abs(points.intervals - points.rates[..., None]).transpose(0, 2, 1)
            ax.errorbar(x, y, y_reach, x_reach, "none", ecolor=style["color"], lw=0.7, alpha=0.55)
        ax.plot(x, y, linestyle="", ms=4, zorder=4, clip_on=False, **style)
    frame_curves(ax, kind)
    title = panel.title if len(panel.title) < 48 else f"{panel.title[:23]}…{panel.title[-23:]}"
    ax.set_title(canvas.label(title, 30), fontsize=9, pad=4)


def _line_style(series: int) -> dict[str, Any]:
    return canvas.line_style(series) | {"linestyle": _DASHES[series % len(_DASHES)], "lw": 1.6}


def _grid(count: int) -> tuple[int, int]:
    columns = min(math.ceil(math.sqrt(count)), 5) if count > 3 else count
    return math.ceil(count / columns), columns
