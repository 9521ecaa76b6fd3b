"""A table on its way in: typed access to its columns, and errors that name the row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from rocular.data.arrays import Flags, Floats, Indices, first_repeat
from rocular.data.provenance import Provenance
from rocular.data.study import SOLE_LABEL
from rocular.errors import RocularError
from rocular.io.columns import Column
from rocular.io.containers.cells import LARGEST_EXACT, as_text, categorical, distinct_text
from rocular.io.numbers import parse_numbers
from rocular.words import capitalised, listing

BLANK = -1

# The first is also how a spreadsheet says that a value is missing.
_SPREADSHEET_ERRORS = ["#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"]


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
        return np.append(by_name, np.int32(BLANK))[self.codes]


def encode(column: pl.Series) -> Labels:
    """Turn a column into labels. Stray spaces are dropped, and 7.0 from a spreadsheet is 7."""
    column = categorical(column)
    # All work on text is done on the distinct values, which are few.
    text = distinct_text(column).str.strip_chars().rename("name")
    # The code after the last stands for a null.
    codes = column.to_physical().fill_null(len(text))
    used = np.zeros(len(text) + 1, bool)
    for chunk in codes.get_chunks():
        used[chunk.to_numpy()] = True
    named = text.to_frame().with_row_index().filter(pl.Series(used[:-1]) & (text != ""))
    ordered = named.sort(pl.col("name").str.len_bytes(), "name")
    is_new = ordered["name"].ne_missing(ordered["name"].shift())
    recode = np.full(len(used), BLANK, np.int32)
    recode[ordered["index"].to_numpy()] = np.cumsum(is_new.to_numpy()) - 1
    return Labels(pl.Series(recode).gather(codes).to_numpy(), ordered["name"].filter(is_new))


def _positions(labels: pl.Series, others: pl.Series) -> Indices:
    if labels.equals(others):
        return np.arange(len(labels), dtype=np.int32)
    numbered = others.to_frame("label").with_row_index()
    found = labels.to_frame("label").join(numbered, on="label", how="left", maintain_order="left")
    return found["index"].cast(pl.Int32).fill_null(BLANK).to_numpy()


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
        headings: Each column's name in the input.
        options_used: The options for reading, and the steps of preparing, that were applied here.
        assumptions: What was assumed in reading it, and may explain an error.
        origins: For a table that was stacked from several, the name of each row's own.
        joined: For each heading that was joined, its own table's name and the key's headings.
        left_out: The rows that failed a condition, though their case is kept.
        is_list: Whether it says which cases or readings there are, so that leaving out one of
            its rows leaves out that case or reading from the command's other tables.
    """

    name: str
    frame: pl.DataFrame
    rows: range | Indices
    known: Sequence[Column]
    provenance: Provenance = field(default_factory=Provenance)
    decimal_comma: bool = False
    headings: Mapping[str, str] = field(default_factory=dict)
    options_used: frozenset[str] = frozenset()
    assumptions: tuple[str, ...] = ()
    origins: pl.Series | None = None
    joined: Mapping[str, tuple[str, Sequence[str]]] = field(default_factory=dict)
    left_out: "Table | None" = None
    is_list: bool = False

    def __len__(self) -> int:
        return self.frame.height

    def __contains__(self, column: str) -> bool:
        return column in self.frame.columns

    @property
    def attributes(self) -> list[str]:
        """The names of the further columns."""
        known = {column.name for column in self.known}
        return [name for name in self.frame.columns if name not in known]

    def subset(self, positions: Indices) -> Self:
        """Keep some rows, with their numbers."""
        origins = None if self.origins is None else self.origins.gather(positions)
        rows = np.asarray(self.rows)[positions]
        return replace(self, frame=self.frame[positions], rows=rows, origins=origins)

    def heading(self, column: str) -> str:
        """A column's name as the user knows it."""
        return self.headings.get(column, column)

    def applied(self, step: str, sentence: str = "") -> Self:
        """Record that an option was applied, with the sentence that counts what it did."""
        note = Provenance(notes=(sentence,) if sentence else ())
        return replace(
            self, provenance=self.provenance + note, options_used=self.options_used | {step}
        )

    def warning(self, message: str) -> Self:
        """Add a warning about this table."""
        warning = Provenance(warnings=(f"{self.name}: {message}",))
        return replace(self, provenance=self.provenance + warning)

    def assuming(self, message: str) -> Self:
        """Add a warning that is also told with any error, as it may be the cause."""
        return replace(self.warning(message), assumptions=(*self.assumptions, message))

    def require_rows(self) -> None:
        """Refuse a table that has only a header."""
        if not len(self):
            raise RocularError(f"{self.name} is empty: it has a header and no rows.")

    def cell(self, position: int, column: str) -> str:
        """One cell as text, for a message."""
        return as_text(self.frame[column][position]).strip() if column in self else SOLE_LABEL

    def error(self, position: int, message: str, column: str = "") -> RocularError:
        """Make an error about one row or cell. The message gives the value and the remedy."""
        notes = "".join(f" {capitalised(note)}" for note in self.assumptions)
        return RocularError(message + notes, self._place(position, column))

    def _place(self, position: int, column: str) -> str:
        """Where to mend a cell. One that was joined is in another table, under this row's key."""
        name, headings = self.joined.get(self.heading(column), ("", ()))
        if key := [each for each in self.frame.columns if self.heading(each) in headings]:
            return f"{name}, {self.describe_key(position, key)}"
        name = self.name if self.origins is None else self.origins[int(position)]
        return f"{name}, row {self.rows[position]}"

    def describe_key(self, position: int, key: Sequence[str]) -> str:
        """Name a row by some of its cells, for a message."""
        return listing(f"{self.heading(name)} {self.cell(position, name)!r}" for name in key)

    def refuse(self, wrong: Flags, message: str, column: str = "") -> None:
        """Raise an error about the first wrong row, if any. `{column}` stands for its cell."""
        if wrong.any():
            message = message.format_map(self._cells(int(wrong.argmax())))
            raise self._error_of_many(wrong, message, column)

    def refuse_repeats(self, keys: Indices, message: str, rows: Indices | None = None) -> None:
        """Refuse the first of some rows whose key came earlier. `{earlier}` stands for that row."""
        if repeat := first_repeat(keys):
            earlier, later = repeat if rows is None else rows[list(repeat)].tolist()
            cells = self._cells(later) | {"earlier": str(self.rows[earlier])}
            raise self.error(later, message.format_map(cells))

    def _cells(self, position: int) -> dict[str, str]:
        return {column.name: repr(self.cell(position, column.name)) for column in self.known}

    def _error_of_many(self, wrong: Flags, message: str, column: str) -> RocularError:
        others = int(wrong.sum()) - 1
        tail = f" ({others:,} more like it.)" if others else ""
        return self.error(int(wrong.argmax()), message + tail, column)

    def labels(self, column: str, *, allow_blank: bool = False) -> Labels:
        """Read a column of labels. An optional column that is absent has one label for all."""
        if column not in self:
            return Labels(np.zeros(len(self), np.int32), pl.Series([SOLE_LABEL]))
        cells = self.frame[column]
        if cells.dtype.is_float() and column not in self.attributes:
            self.refuse(
                np.abs(cells.to_numpy()) >= (2**24 if cells.dtype == pl.Float32 else LARGEST_EXACT),
                f"the {column} is a number too long to be stored exactly, so different labels may "
                "have become one. Store the column as text.",
            )
        labels = encode(cells)
        if not allow_blank and labels.codes.min(initial=0) == BLANK:
            message = f"the {column} is blank. Fill it in on every row."
            raise self._error_of_many(labels.codes == BLANK, message, column)
        failed = labels.names.is_in(_SPREADSHEET_ERRORS[int(allow_blank) :])
        if failed.any() and column not in self.attributes:
            wrong = np.append(failed, False)[labels.codes]
            cell = self.cell(int(wrong.argmax()), column)
            raise self._error_of_many(wrong, f"the {column} is {cell}. Mend its formula.", column)
        return labels

    def text(self, *columns: str, separator: str = "\n") -> pl.Series:
        """Each row's label in a column, or its labels in several as one text."""
        labels = map(self.labels, columns)
        parts = (each.names.gather(each.codes) for each in labels)
        return pl.select(pl.concat_str(parts, separator=separator)).to_series()

    def numbers(self, column: str, *, allow_blank: bool = False, rating: bool = False) -> Floats:
        """Read a column of numbers, with NaN for a blank where that is allowed.

        A `rating` may also be a named category.
        """
        values, problem = parse_numbers(
            self.frame[column], decimal_comma=self.decimal_comma, categories=rating
        )
        if problem:
            cell = self.cell(int(problem.rows.argmax()), column)
            message = f"the {column} {cell!r} {problem.explanation}"
            raise self._error_of_many(problem.rows, message, column)
        if not allow_blank and (blank := np.isnan(values)).any():
            message = f"the {column} is blank. Fill it in, or delete the row."
            raise self._error_of_many(blank, message, column)
        return values
