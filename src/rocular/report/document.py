"""What a result has to show, apart from where it is shown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import TYPE_CHECKING, NamedTuple, Self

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
        decimals: The decimal places of each column that should not have the usual three. A
            column of text that is named here is aligned as numbers are.
        detail: Whether few readers need it. It then comes last, and not in the terminal by default.
        first: Whether it is the answer itself, which comes before the figures.
    """

    title: str
    rows: pl.DataFrame
    note: str = ""
    headings: Mapping[str, str] = field(default_factory=dict)
    decimals: Mapping[str, int] = field(default_factory=dict)
    detail: bool = False
    first: bool = False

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
        detail: Whether few readers need it, so that it comes last.
    """

    name: str
    caption: str
    draw: Callable[["Axes"], None]
    size: tuple[float, float] = (5.2, 5.0)
    detail: bool = False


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

    def parts(self) -> list["Part"]:
        """The tables and figures in the order of reading, each kind numbered in turn."""
        groups: list[tuple[str, Sequence[Section] | Sequence[Chart]]] = [
            ("Summary", [each for each in self.sections if each.first]),
            ("Figures", [each for each in self.charts if not each.detail]),
            ("Tables", [each for each in self.sections if not each.first and not each.detail]),
            ("Further figures", [each for each in self.charts if each.detail]),
            ("Further tables", [each for each in self.sections if each.detail]),
        ]
        figures, tables = count(1), count(1)
        return [
            Part(
                title,
                [(next(figures), each) for each in members if isinstance(each, Chart)],
                [(next(tables), each) for each in members if isinstance(each, Section)],
            )
            for title, members in groups
            if members
        ]


class Part(NamedTuple):
    """A heading of a report, with its numbered figures or tables."""

    title: str
    charts: list[tuple[int, Chart]]
    sections: list[tuple[int, Section]]
