"""The trade-off between readers and cases, and power against the size of a study."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocular.data.arrays import Floats, Indices
from rocular.report import canvas

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

Point = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Series:
    """A named line, and any band around it as (lower, upper). NaN leaves a gap."""

    name: str
    x: Indices
    y: Floats
    band: Floats | None = None


def draw_trade_off(ax: "Axes", lines: Sequence[Series], planned: Point | None, title: str) -> None:
    """Draw the cases needed against the readers."""
    entries: list[tuple[Artist, str]] = []
    for at, line in enumerate(lines):
        style = canvas.line_style(at) | canvas.point_style(at)
        entries.append((ax.plot(line.x, line.y, lw=1.8, ms=4, **style)[0], line.name))
    entries += _mark(ax, planned)
    ax.set(xlabel="Readers", ylabel=title, yscale="log")
    ax.locator_params(axis="x", integer=True)
    canvas.plain_log_ticks(ax.yaxis)
    canvas.grid(ax)
    canvas.legend(ax, entries, "upper right")


def draw_power(ax: "Axes", lines: Sequence[Series], planned: Point | None, target: float) -> None:
    """Draw the power against the cases, with a line for each number of readers."""
    entries: list[tuple[Artist, str]] = []
    for at, line in enumerate(lines):
        style = canvas.line_style(at)
        entries.append((ax.plot(line.x, line.y, lw=1.8, **style)[0], line.name))
        if line.band is not None:
            band = ax.fill_between(line.x, *line.band, color=style["color"], alpha=0.14, lw=0)
            entries.append((band, f"Range for {line.name}"))
    entries.append((ax.axhline(target, color=canvas.GUIDE_COLOUR, lw=0.9), "Target"))
    entries += _mark(ax, planned)
    ax.set(xlabel="Cases", ylabel="Power", xscale="log", ylim=(0, 1.01))
    ax.margins(x=0)
    canvas.plain_log_ticks(ax.xaxis)
    canvas.grid(ax)
    canvas.legend(ax, entries, "best")


def _mark(ax: "Axes", planned: Point | None) -> list[tuple["Artist", str]]:
    if planned is None:
        return []
    (ring,) = ax.plot(*planned, "o", ms=10, mfc="none", mec="black", mew=1.4, zorder=4)
    return [(ring, "This plan")]
