"""What a result has to show, apart from where it is shown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import polars as pl

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Section:
    """One table, as a person should see it.

    Columns named `lower` and `upper` are shown as one interval, as are `x_lower` and `x_upper`.
    Columns named `p` or `p_x` are shown as p-values.

    Attributes:
        title: The table's title.
        rows: The cells, unrounded.
        note: How to read the table.
        headings: The heading of each column whose name will not do; `lower` heads its interval.
        decimals: The decimal places of each column that should not have the usual three.
    """

    title: str
    rows: pl.DataFrame
    note: str = ""
    headings: Mapping[str, str] = field(default_factory=dict)
    decimals: Mapping[str, int] = field(default_factory=dict)

    def rounded(self, columns: Iterable[str], places: int) -> Self:
        """The same, with some columns shown to a number of places that suits their values."""
        return replace(self, decimals={**self.decimals, **dict.fromkeys(columns, places)})


@dataclass(frozen=True, eq=False)
class Chart:
    """One figure. Nothing is computed or imported until `draw` is called.

    Attributes:
        name: The name by which the user picks it.
        caption: What it shows, in a sentence or two.
        draw: Draws it on the axes given.
        size: Its width and height in inches.
    """

    name: str
    caption: str
    draw: Callable[["Axes"], None]
    size: tuple[float, float] = (5.2, 5.0)


@dataclass(frozen=True)
class Methods:
    """A methods paragraph that is ready for a paper, and the works that it cites."""

    text: str
    references: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Document:
    """Everything in a report, in its order. `record` names the version, options and inputs."""

    title: str
    finding: str
    charts: Sequence[Chart]
    sections: Sequence[Section]
    counts: Sequence[str]
    warnings: Sequence[str]
    methods: Methods
    record: Sequence[tuple[str, str]]
