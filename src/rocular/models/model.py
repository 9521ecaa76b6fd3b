"""What the fitter needs to know of a model: its two rates, its area and its bounds."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocular.data.arrays import Floats
from rocular.models.tables import Categories, Lesions

# Two unit normals this far apart do not overlap to sixteen digits, so it stands for μ = ∞.
FAR_APART = 12.0
# Below this empirical area, a search can reach the chance line and miss a maximum close to it.
NEAR_CHANCE = 0.65


@dataclass(frozen=True, eq=False)
class Start:
    """A shape to search from, and the positions in it that stay where they are."""

    shape: Sequence[float] | Floats
    held: tuple[int, ...] = ()


class Model(ABC):
    """A family of curves. The `shape` vector picks a curve, and a `threshold` picks a point on it.

    The shape is in whatever form is easiest to fit; `parameters` gives the published form.

    Attributes:
        label: The model's name in a sentence.
        names: The names of the published parameters.
        lower: The lowest value of each element of the shape.
        upper: The highest value of each.
        open_bounds: Elements whose gradient vanishes at the lower bound, so steps stop short of it.
        curve_parameters: How many parameters there are beside one for each operating point.
        proper: Whether the curve never bends back towards the chance line.
        uses_lesions: Whether the curve depends on the number of lesions in a case.
        first_threshold: Where the lowest threshold stays, if the lowest category is the unmarked
            cases.
        resamples_start_from_fit: Whether a resample's best maximum lies near one of the whole
            table's. With the other models that would move a standard error by several per cent.
    """

    label: str
    names: tuple[str, ...]
    lower: tuple[float, ...]
    upper: tuple[float, ...]
    open_bounds: tuple[int, ...] = ()
    curve_parameters: int = 2
    proper: bool = True
    uses_lesions: bool = False
    first_threshold: float | None = None
    resamples_start_from_fit: bool = False

    @abstractmethod
    def rates(self, shape: Floats, thresholds: Floats, lesions: Lesions) -> Floats:
        """The two rates at each threshold, with their derivatives.

        Args:
            shape: Its first axis runs over the elements, and the rest broadcast against
                `thresholds`.
            thresholds: Ascending along the last axis.
            lesions: The lesions per diseased case.

        Returns:
            An array like that of `blank_rates`. Its first axis is FPF and TPF; its second is the
            rate, its derivative by the threshold, and its derivative by each element of the shape.
        """

    def rates_below(self, shape: Floats, thresholds: Floats) -> Floats | None:
        """1 − FPF and 1 − TPF to full precision, for a model that needs them."""
        return None

    @abstractmethod
    def parameters(self, shape: Floats) -> Floats:
        """The published parameters, along the first axis as the shape is."""

    @abstractmethod
    def area(self, shape: Floats, lesions: Lesions) -> Floats:
        """The area under the ROC curve of each shape."""

    @abstractmethod
    def starts(self, table: Categories) -> list[Start]:
        """Where to search from. Of fits that are equally likely, the earliest is reported."""

    @abstractmethod
    def at_chance(self, table: Categories) -> tuple[float, ...]:
        """The parameters of the chance line, with NaN for those that it leaves open."""

    def on_edges(self, table: Categories) -> tuple[tuple[float, ...], float]:
        """The parameters and area of a table with all its points on the left and top edges.

        By default the likelihood has no maximum, but rises as the area goes to 1.
        """
        return (math.nan,) * len(self.names), 1.0

    def blank_rates(self, thresholds: Floats) -> Floats:
        """An array of zeros for `rates` to fill."""
        return np.zeros((2, 2 + len(self.lower), *thresholds.shape))


def density(z: Floats) -> Floats:
    """The standard normal density, φ."""
    return np.asarray(np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi))
