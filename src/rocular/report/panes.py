"""Figures made of one or more panes of points and lines, with one legend at their side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rocular.data.arrays import Floats
from rocular.report import canvas
from rocular.report.document import Chart

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# Colours and markers repeat after this many series, so a legend would no longer tell them apart.
MOST_IN_LEGEND = 42
_MOST_LABELLED = 60

_SHARED_POINTS = {"color": "#222222", "marker": "o"}

Ends = tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class Points:
    """Markers, with their intervals as (lower, upper) and a label each, if wanted.

    Without a series they are black, as data that several series are fitted to.
    """

    series: int | None
    x: Floats
    y: Floats
    x_interval: Ends | None = None
    y_interval: Ends | None = None
    labels: Sequence[str] = ()

    def draw(self, ax: "Axes", crowd: int) -> None:
        """Draw them, the smaller and fainter the more markers the pane has."""
        style = _SHARED_POINTS if self.series is None else canvas.point_style(self.series)
        bars: dict[str, Any] = {
            "color": style["color"],
            "lw": 1,
            "alpha": min(0.8, 4 / crowd + 0.2),
        }
        if self.x_interval:
            ax.hlines(self.y, *self.x_interval, **bars)
        if self.y_interval:
            ax.vlines(self.x, *self.y_interval, **bars)
        size = 6 if crowd <= 12 else 4.5 if crowd <= 40 else 3.2 if crowd <= 2000 else 1.5
        faint: dict[str, Any] = {"alpha": 0.3, "rasterized": True} if crowd > 2000 else {}
        ax.plot(self.x, self.y, ls="", ms=size, mew=0, zorder=3, **style, **faint)


@dataclass(frozen=True, eq=False)
class Trace:
    """A line. Without a series it is a grey guide."""

    series: int | None
    x: Floats
    y: Floats
    dashes: Any = "-"

    def draw(self, ax: "Axes", crowd: int) -> None:
        """Draw it."""
        width = 0.7 if self.series is None else 1.2
        ax.plot(self.x, self.y, color=_colour(self.series), lw=width, ls=self.dashes)


@dataclass(frozen=True, eq=False)
class Band:
    """The area between two curves."""

    series: int
    one: Ends
    other: Ends

    def draw(self, ax: "Axes", crowd: int) -> None:
        """Draw it."""
        x, y = (np.append(a, b[::-1]) for a, b in zip(self.one, self.other, strict=True))
        ax.fill(x, y, color=_colour(self.series), alpha=0.22, lw=0)


@dataclass(frozen=True, eq=False)
class Pane:
    """One pair of axes.

    Attributes:
        x_label: The label of the horizontal axis.
        y_label: The label of the vertical axis.
        marks: What to draw.
        title: Its heading, in a figure of several.
        x_guides: Where to draw vertical guides.
        y_guides: Where to draw horizontal guides.
        settings: Further settings of the axes, such as limits.
    """

    x_label: str
    y_label: str
    marks: Sequence[Points | Trace | Band]
    title: str = ""
    x_guides: Sequence[float] = ()
    y_guides: Sequence[float] = ()
    settings: dict[str, Any] | None = None


Layers = list[Points | Trace | Band]
UNIT_SQUARE = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}
DIAGONAL = Trace(None, np.array([0.0, 1.0]), np.array([0.0, 1.0]), dashes="--")


def _colour(series: int | None) -> str:
    return canvas.GUIDE_COLOUR if series is None else str(canvas.point_style(series)["color"])


def pane_chart(
    name: str,
    caption: str,
    panes: Sequence[Pane],
    legend: Sequence[str] = (),
    *,
    alike: bool = False,
) -> Chart:
    """Lay out the panes, beside a legend that names each series. `alike` panes share their axes."""
    columns = math.ceil(math.sqrt(len(panes))) if len(panes) != 3 else 3
    columns = min(columns, 4)
    rows = math.ceil(len(panes) / columns)
    legend = legend if 1 < len(legend) <= MOST_IN_LEGEND else ()
    width, height = (4.9, 4.5) if len(panes) == 1 else (2.4, 2.3) if alike else (3.3, 3.0)
    legend_width, legend_height = _legend_size(legend)
    size = (columns * width + 0.4 * alike + legend_width, max(rows * height, legend_height))

    return Chart(name, caption, partial(_draw_panes, panes, legend, columns, alike), size)


def _draw_panes(
    panes: Sequence[Pane], legend: Sequence[str], columns: int, alike: bool, ax: "Axes"
) -> None:
    axes = split(ax, len(panes), columns, margin=bool(legend))
    for at, (each, pane) in enumerate(zip(axes, panes, strict=False)):
        if alike and at:
            each.sharex(ax)
            each.sharey(ax)
        _draw_pane(each, pane)
        if alike and at % columns:
            each.set_ylabel("")
        if alike and at + columns < len(panes):
            each.set_xlabel("")
    if legend:
        canvas.legend(axes[-1], _legend_entries(legend, panes), loc="upper left")


def _legend_size(names: Sequence[str]) -> tuple[float, float]:
    if not names:
        return 0, 0
    lines = [line for name in names for line in canvas.label(name).splitlines()]
    columns = 1 + len(names) // 21
    width = 0.65 + 0.068 * max(map(len, lines), default=0)
    return columns * width, 0.9 + (0.14 * len(lines) + 0.08 * len(names)) / columns


def _legend_entries(names: Sequence[str], panes: Sequence[Pane]) -> list[tuple["Artist", str]]:
    """Show a series by its marker, and by its line too where lines differ in their dashes."""
    from matplotlib.lines import Line2D

    marks = [mark for pane in panes for mark in pane.marks]
    marked = {mark.series for mark in marks if isinstance(mark, Points)}
    dashes = {m.series: m.dashes for m in marks[::-1] if isinstance(m, Trace) and m.dashes != "--"}
    differ = len(set(dashes.values())) > 1
    entries: list[tuple[Artist, str]] = []
    for series, name in enumerate(names):
        style = canvas.point_style(series)
        style["ls"] = dashes.get(series, "") if differ else ""
        if marked and series not in marked and differ:
            style["marker"] = ""
        entries.append((Line2D([], [], mew=0, **style), name))
    return entries


def split(ax: "Axes", count: int, columns: int, *, margin: bool = False) -> list["Axes"]:
    """Divide the place of `ax`, which becomes the first pane. Any margin comes last."""
    figure, box = ax.figure, ax.get_position()
    place = (
        ax.get_subplotspec()
        or figure.add_gridspec(left=box.x0, right=box.x1, bottom=box.y0, top=box.y1)[0]
    )
    widths = [1.0] * columns + [0.001] * margin
    grid = place.subgridspec(
        math.ceil(count / columns), len(widths), width_ratios=widths, hspace=0.05, wspace=0.03
    )
    ax.set_subplotspec(grid[0, 0])
    axes = [ax, *(figure.add_subplot(grid[divmod(at, columns)]) for at in range(1, count))]
    if margin:
        axes.append(figure.add_subplot(grid[:, -1], frame_on=False, xticks=[], yticks=[]))
    return axes


def _draw_pane(ax: "Axes", pane: Pane) -> None:
    from matplotlib import ticker

    points = [mark for mark in pane.marks if isinstance(mark, Points)]
    crowd = max(sum(len(each.x) for each in points), 1)
    for mark in pane.marks:
        mark.draw(ax, crowd)
    guide: dict[str, Any] = {"color": canvas.GUIDE_COLOUR, "lw": 0.8, "ls": ":", "zorder": 0}
    for x in pane.x_guides:
        ax.axvline(x, **guide)
    for y in pane.y_guides:
        ax.axhline(y, **guide)
    if ax.get_xscale() == "linear":
        ax.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
    ax.set(xlabel=pane.x_label, ylabel=pane.y_label, **(pane.settings or {}))
    ax.set_title(canvas.label(pane.title, 30))
    if ax.get_xscale() == "log":
        decades = np.log10(ax.get_xlim()[1] / ax.get_xlim()[0])
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if decades < 2.2 else (1,)))
        ax.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    if 0 < sum(bool(text) for each in points for text in each.labels) <= _MOST_LABELLED:
        _label_points(ax, points)


def _label_points(ax: "Axes", points: Sequence[Points]) -> None:
    """Put each label at a free corner of its point. Without one, it is left to the tables."""
    ax.margins(0.08)
    ax.autoscale_view()
    # Lengths from here on are in typographic points.
    spans = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)
    scale = np.array(ax.bbox.size) * 72 / ax.figure.dpi / spans
    corners = np.array([(1, 1), (-1, -1), (1, -1), (-1, 1)])
    centres = np.concatenate([np.column_stack([each.x, each.y]) for each in points]) * scale
    half_sizes = np.ones_like(centres)
    for each in points:
        for x, y, text in zip(each.x, each.y, each.labels, strict=False):
            shown = canvas.label(text, 16)
            half = np.array([2.4 * len(shown), 3.5])
            places = np.array([x, y]) * scale + corners * (half + 2.5)
            covers = (np.abs(places[:, None] - centres) < half + half_sizes).all(axis=2).any(axis=1)
            if not text or covers.all():
                continue
            free = int(covers.argmin())
            centres, half_sizes = np.vstack([centres, places[free]]), np.vstack([half_sizes, half])
            right, up = corners[free] > 0
            ax.annotate(
                shown,
                (x, y),
                xytext=2.5 * corners[free],
                textcoords="offset points",
                ha="left" if right else "right",
                va="bottom" if up else "top",
                fontsize=7.5,
                color=_colour(each.series),
            )
