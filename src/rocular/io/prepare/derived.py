"""Columns that are made from others: one key from several, and four corners from one cell."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import polars as pl

from rocular.errors import RocularError
from rocular.io.columns import named_by_user, plain
from rocular.io.containers.cells import as_labels
from rocular.io.containers.grid import Grid
from rocular.io.containers.opening import TableLike, open_grids
from rocular.options.reading import TableOptions

CORNERS = ("xmin", "ymin", "xmax", "ymax")
_NUMBER = r"-?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?"


def open_table(source: TableLike, options: TableOptions, name: str = "the table") -> list[Grid]:
    """List the ways to see an input, with the columns that `columns=` makes from others."""
    return with_derived(open_grids(source, options, name), options)


def with_derived(grids: list[Grid], options: TableOptions, label: str | None = None) -> list[Grid]:
    """Add those columns that are not there yet. `label` is what `sheets_as=` gives these rows."""
    constants = {} if label is None else {plain(str(options.sheets_as)): label}
    for ours, theirs in options.renamed.items():
        if plain(ours) == "corners" and theirs:
            grids = [_Corners(grid, [theirs], {}) for grid in grids]
        elif "+" in str(theirs):
            grids = [_CompoundKey(grid, theirs.split("+"), constants) for grid in grids]
    return grids


class _CompoundKey(Grid):
    """A grid with one more column, 'study+view', wherever a row has the headings of its parts."""

    def __init__(self, grid: Grid, parts: Sequence[str], constants: Mapping[str, str]) -> None:
        self._grid, self._parts, self._constants = grid, parts, constants
        self.name, self.provenance, self.sheet = grid.name, grid.provenance, grid.sheet
        self.first_row, self.decimal_comma = grid.first_row, grid.decimal_comma

    @property
    def _headings(self) -> Sequence[str]:
        return ["+".join(self._parts)]

    def _derive(self, parts: list[pl.Series]) -> list[pl.Series]:
        cells = (self.clean(as_labels(part)).replace("", None) for part in parts)
        constants = (self._constants.get(plain(name)) for name in self._parts)
        labels = [next(cells) if each is None else pl.lit(each) for each in constants]
        return [pl.select(pl.concat_str(labels, separator="+")).to_series()]

    @cached_property
    def _place(self) -> tuple[int, list[int]] | None:
        """The row that has the parts, and their positions in it."""
        in_cells = [part for part in self._parts if plain(part) not in self._constants]
        for at, row in enumerate(self._grid.top):
            found = [named_by_user(row, part) for part in in_cells]
            if all(len(each) == 1 for each in found) and not named_by_user(row, self._headings[0]):
                return at, [each[0] for each in found]
        return None

    @cached_property
    def top(self) -> list[Sequence[str]]:
        rows = list(self._grid.top)
        if self._place:
            rows[self._place[0]] = [*rows[self._place[0]], *self._headings]
        return rows

    def below(self, header: int) -> Sequence[Sequence[str]]:
        return self._grid.below(header)

    def body(self, header: int, names: list[str], numeric: Collection[str]) -> pl.DataFrame:
        if not self._place or header < self._place[0]:
            return self._grid.body(header, names, numeric)
        own = len(self._grid.top[self._place[0]])
        frame = self._grid.body(header, names[:own], numeric)
        derived = self._derive([frame[:, at] for at in self._place[1]])
        return frame.with_columns(**dict(zip(names[own:], derived, strict=True)))

    def clean(self, text: pl.Series) -> pl.Series:
        return self._grid.clean(text)


class _Corners(_CompoundKey):
    """A grid with four more columns, from cells such as '10, 10, 30, 30' or '[10 10 30 30]'."""

    @property
    def _headings(self) -> Sequence[str]:
        return CORNERS

    def _derive(self, parts: list[pl.Series]) -> list[pl.Series]:
        (cells,) = parts
        if cells.dtype.is_nested():
            cells = cells.cast(pl.List(pl.String)).list.join(",")
        text = cells.cast(pl.String)
        numbers = text.str.extract_all(_NUMBER)
        if len(wrong := text.filter(~numbers.list.len().is_in([0, 4]))):
            raise RocularError(
                f"{self.name}: {wrong[0][:60]!r} in the column {self._parts[0]!r} is not the four "
                "numbers xmin, ymin, xmax and ymax. Give one box to a row, with decimal points."
            )
        return [numbers.list.get(at, null_on_oob=True) for at in range(4)]
