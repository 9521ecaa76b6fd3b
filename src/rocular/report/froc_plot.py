"""FROC curves as detection challenges show them: sensitivity against a logarithmic rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from rocular.data.arrays import Flags, Floats
from rocular.empirical.curves import height_at
from rocular.empirical.heights import CPM_RATES
from rocular.report import canvas

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# So many that a vertical step looks vertical. Every hundredth is a rate of the CPM.
_RATES = CPM_RATES[0] * 2 ** (np.arange(601) / 100)


@dataclass(frozen=True, eq=False)
class FrocFamily:
    """The operating points of one or more readings, and a band for their mean (x, lower, upper)."""

    name: str
    curves: Sequence[tuple[Floats, Floats]]
    band: tuple[Floats, Floats, Floats]


def draw_froc(ax: "Axes", families: Sequence[FrocFamily]) -> None:
    """Draw each family's mean curve with its band, over its faint single readers."""
    faintness = min(0.3, 2.5 / max(sum(len(family.curves) for family in families), 1))
    shading = min(0.16, 0.4 / max(len(families), 1))
    entries = [
        (_draw_family(ax, family, series, faintness, shading), family.name)
        for series, family in enumerate(families)
    ]
    ax.set_xscale("log", base=2)
    ax.set_xticks(CPM_RATES, [str(Fraction(rate)) for rate in CPM_RATES])
    ax.minorticks_off()
    ax.set(xlim=(CPM_RATES[0] / 1.08, CPM_RATES[-1] * 1.08), ylim=(-0.01, 1.01))
    ax.set(xlabel="False marks per case", ylabel="Sensitivity")
    canvas.grid(ax)
    lowest = min((each.curves[0][1][-1] for each in families), default=1)
    canvas.legend(ax, entries, "lower right" if lowest > 0.4 else "best")


def _draw_family(
    ax: "Axes", family: FrocFamily, series: int, faintness: float, shading: float
) -> "Artist":
    style = canvas.point_style(series)
    colour = style["color"]
    heights = np.array([height_at(x, y, _RATES, "right") for x, y in family.curves])
    ax.fill_between(*family.band, color=colour, alpha=shading, linewidth=0)
    if len(heights) > 1:
        for single, (x, _) in zip(heights, family.curves, strict=True):
            seen = _as_far_as(x[-1])
            ax.plot(_RATES[seen], single[seen], color=colour, alpha=faintness, lw=0.8)
    mean, seen = heights.mean(axis=0), _as_far_as(max(x[-1] for x, _ in family.curves))
    ax.plot(_RATES[~seen], mean[~seen], color=colour, lw=1.4, linestyle=":", zorder=3)
    ax.plot(_RATES[::100], mean[::100], linestyle="", ms=4.5, zorder=4, **style)
    ax.plot(_RATES[seen], mean[seen], color=colour, lw=1.8, zorder=3)
    return ax.plot([], [], lw=1.8, ms=4.5, **style)[0]


def _as_far_as(end: float) -> Flags:
    """The rates up to a curve's end, and one more to take in a last vertical step."""
    return np.arange(len(_RATES)) <= np.searchsorted(_RATES, end)
