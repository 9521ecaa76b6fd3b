"""A table on its way in: typed access to its columns, and errors that name the row."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from rocular.data.arrays import Flags, Floats, Indices
from rocular.data.build import SOLE_LABEL
from rocular.data.provenance import Provenance
from rocular.errors import RocularError
from rocular.formats.columns import Column
from rocular.formats.numbers import parse_numbers

BLANK = -1


@dataclass(frozen=True, eq=False)
class Labels:
    """A text column as integers: each row's position in `names`, or `BLANK`.

    The names are sorted by length and then by text, so the codes never depend on row order.
    """

    codes: Indices
    names: pl.Series

    def positions_in(self, others: pl.Series) -> Indices:
        """Give each row its label's position among other, distinct labels, or `BLANK`."""
        return self.recoded(_positions(self.names, others))

    def recoded(self, by_name: Indices) -> Indices:
        """Give each row the number of its label, from one number for each name."""
        if np.array_equal(by_name, np.arange(len(by_name))):
            return self.codes
        return np.append(by_name, np.int32(BLANK)).take(self.codes)


def encode(column: pl.Series) -> Labels:
    """Turn a column into labels. Stray spaces are dropped, and 7.0 from a spreadsheet is 7."""
    if column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if not isinstance(column.dtype, pl.Categorical):
        column = column.cast(pl.String).cast(pl.Categorical(pl.Categories.random()))
    # All work on text is done on the distinct values, which are few.
    distinct = column.drop_nulls().unique(maintain_order=True)
    text = distinct.cast(pl.String).str.strip_chars()
    names = text.filter(text != "").unique(maintain_order=True).rename("name").to_frame()
    ordered = names.sort(pl.col("name").str.len_bytes(), "name").to_series()
    physical = distinct.to_physical().to_numpy()
    recode = np.full(int(physical.max(initial=0)) + 1, BLANK, np.int32)
    recode[physical] = _positions(text, ordered)
    return Labels(
        pl.Series(recode).gather(column.to_physical()).fill_null(BLANK).to_numpy(), ordered
    )


def _positions(labels: pl.Series, others: pl.Series) -> Indices:
    if labels.equals(others):
        return np.arange(len(labels), dtype=np.int32)
    found = labels.cast(pl.Enum(others), strict=False).to_physical().cast(pl.Int32)
    return found.fill_null(BLANK).to_numpy()


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of one input, under our names for the columns that we know.

    Attributes:
        name: What messages call the input.
        frame: The cells, without empty rows.
        rows: Each row's number as the user sees it.
        known: The columns of the format; any others are attributes.
        provenance: The file, and what was noticed in reading it.
        decimal_comma: Whether a comma in a number is sure to be a decimal mark.
    """

    name: str
    frame: pl.DataFrame
    rows: range | Indices
    known: Sequence[Column]
    provenance: Provenance = field(default_factory=Provenance)
    decimal_comma: bool = False

    def __len__(self) -> int:
        return self.frame.height

    def __contains__(self, column: str) -> bool:
        return column in self.frame.columns

    @property
    def attributes(self) -> list[str]:
        """The names of the further columns."""
        known = {column.name for column in self.known}
        return [name for name in self.frame.columns if name not in known]

    def cell(self, position: int, column: str) -> str:
        """One cell as text, for a message."""
        value = self.frame[column][position] if column in self else SOLE_LABEL
        return "" if value is None else str(value).strip()

    def error(self, position: int, message: str) -> RocularError:
        """Make an error about one row. The message gives the value and the remedy."""
        return RocularError(f"{self.name}, row {self.rows[position]}: {message}")

    def refuse(self, wrong: Flags, message: str) -> None:
        """Raise an error about the first wrong row, if any. `{column}` stands for its cell."""
        if wrong.any():
            at = int(wrong.argmax())
            cells = {column.name: repr(self.cell(at, column.name)) for column in self.known}
            others = int(wrong.sum()) - 1
            tail = f" ({others:,} more like it.)" if others else ""
            raise self.error(at, message.format_map(cells) + tail)

    def labels(self, column: str, *, allow_blank: bool = False) -> Labels:
        """Read a column of labels. An optional column that is absent has one label for all."""
        if column not in self:
            return Labels(np.zeros(len(self), np.int32), pl.Series([SOLE_LABEL]))
        labels = encode(self.frame[column])
        if not allow_blank:
            self.refuse(labels.codes == BLANK, f"the {column} is blank. Fill it in on every row.")
        return labels

    def numbers(self, column: str, *, allow_blank: bool = False) -> Floats:
        """Read a column of numbers, with NaN for a blank where that is allowed."""
        values, problem = parse_numbers(self.frame[column], decimal_comma=self.decimal_comma)
        if problem:
            self.refuse(problem.rows, f"the {column} {{{column}}} {problem.explanation}")
        if not allow_blank:
            self.refuse(np.isnan(values), f"the {column} is blank. Fill it in, or delete the row.")
        return values
