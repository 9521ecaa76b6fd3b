"""Operating curves: each modality's average over its faint single readers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocular.data.arrays import Floats
from rocular.empirical.curves import Curve, Kind
from rocular.report import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class CurveFamily:
    """The curves of one modality or system, and a confidence band as (x, lower, upper)."""

    name: str
    readers: Sequence[Curve]
    average: tuple[Floats, Floats]
    band: tuple[Floats, Floats, Floats] | None = None


def draw_curves(ax: "Axes", kind: Kind, families: Sequence[CurveFamily]) -> None:
    """Draw the families in one colour each."""
    entries = []
    for series, family in enumerate(families):
        style = canvas.line_style(series)
        if family.band:
            ax.fill_between(
                *family.band,
                color=style["color"],
                alpha=min(0.16, 0.4 / len(families)),
                linewidth=0,
            )
        several = len(family.readers) > 1
        faintness = min(0.35, 2.5 / sum(len(each.readers) for each in families))
        if several:
            for curve in family.readers:
                keep = canvas.thinned(curve.x, curve.y)
                ax.plot(curve.x[keep], curve.y[keep], color=style["color"], alpha=faintness, lw=0.8)
        x, y = family.average
        keep = canvas.thinned(x, y)
        marker = "o" if not several and len(x) < 25 else ""
        (line,) = ax.plot(x[keep], y[keep], lw=2, marker=marker, ms=4, zorder=3, **style)
        entries.append((line, family.name))
    if kind.name == "ROC":
        ax.plot([0, 1], [0, 1], color=canvas.GUIDE_COLOUR, lw=0.7, linestyle=":", zorder=0)
    right = 1 if kind.closed else ax.get_xlim()[1]
    ax.set(xlim=(-0.01 * right, 1.01 * right), ylim=(-0.01, 1.01))
    ax.set(xlabel=kind.x_label, ylabel=kind.y_label)
    ax.set_box_aspect(1)
    canvas.grid(ax)
    canvas.legend(ax, entries)
