"""The p-values and the estimates of many simulated studies."""

from typing import TYPE_CHECKING

import numpy as np

from rocular.data.arrays import Floats
from rocular.report import canvas

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


def draw_rejections(ax: "Axes", p_values: Floats, alpha: float) -> None:
    """Draw the share of studies that reject at each level up to twice the one in force."""
    levels = np.linspace(0, min(2 * alpha, 1), 201)
    share = np.searchsorted(np.sort(p_values), levels) / len(p_values)
    reach = 1.96 * np.sqrt(levels * (1 - levels) / len(p_values))
    entries: list[tuple[Artist, str]] = [
        (ax.plot(levels, share, lw=2, **canvas.line_style(0))[0], "Simulated"),
        (ax.plot(levels, levels, color=canvas.GUIDE_COLOUR, lw=1, ls="--")[0], "Nominal size"),
        (
            ax.fill_between(
                levels, levels - reach, levels + reach, color="#E3E3E3", lw=0, zorder=0
            ),
            "95% Monte Carlo range",
        ),
    ]
    ax.axvline(alpha, color=canvas.GUIDE_COLOUR, lw=0.7, linestyle=":")
    ax.set(xlabel="Level of the test", ylabel="Share of studies that reject", xlim=(0, levels[-1]))
    ax.set_ylim(bottom=0)
    canvas.legend(ax, entries, "best")


def draw_estimates(ax: "Axes", values: Floats, rejected: Floats, truth: float, name: str) -> None:
    """Draw a histogram of all estimates, with those of the studies that rejected on top."""
    edges = np.histogram_bin_edges(values, int(np.clip(np.sqrt(len(values)), 5, 50)))
    every = ax.stairs(np.histogram(values, edges)[0], edges, fill=True, color="#D0D0D0")
    some = ax.stairs(np.histogram(rejected, edges)[0], edges, fill=True, color=canvas.COLOURS[0])
    line = ax.axvline(truth, color=canvas.COLOURS[1], lw=1.5, linestyle="--")
    ax.set(xlabel=canvas.label(f"Estimated difference in {name}", 60), ylabel="Studies")
    ax.locator_params(axis="x", nbins=6)
    ax.set_ylim(top=1.25 * ax.get_ylim()[1])
    entries = [(every, "All studies"), (some, "Those that reject"), (line, "True difference")]
    canvas.legend(ax, entries, "upper right")
