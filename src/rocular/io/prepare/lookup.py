"""Find the columns and the values that an option names, as the user typed them."""

import re
from collections.abc import Sequence

import polars as pl

from rocular.errors import RocularError
from rocular.io.columns import named_by_user
from rocular.io.prepare.labels import folded
from rocular.io.table import Table, encode
from rocular.options.reading import TableOptions
from rocular.words import listing, matching, natural_key


def columns_named(table: Table, wanted: str) -> list[str]:
    """Find columns by the user's heading, or else by our name, or else by a pattern with *."""
    names = table.frame.columns
    headings = list(map(table.heading, names))
    found = named_by_user(headings, wanted) or named_by_user(names, wanted)
    return [names[at] for at in found or map(headings.index, matching(wanted, headings))]


class Values:
    """The distinct values of some columns, among which the user's are looked for. Blank is ''."""

    def __init__(self, columns: Sequence[pl.Series], options: TableOptions) -> None:
        texts = pl.concat(encode(column.unique()).names for column in columns).unique()
        self.texts = texts.extend_constant("", any(column.has_nulls() for column in columns))
        self._spelling = pl.Series.clone if options.exact_labels else folded
        self._numbers = self.texts.str.replace(",", ".").cast(float, strict=False)

    def like(self, wanted: str) -> list[str]:
        """The values that are this text, or failing that are spelt like it or are this number."""
        one = pl.Series([wanted])
        number = one.str.replace(",", ".").cast(float, strict=False)
        alike = self.texts.filter(self._spelling(self.texts) == self._spelling(one))
        return list(alike) or list(self.texts.filter(self._numbers == number))

    def split(self, text: str) -> list[str]:
        """Split a list at its commas, except those within one of the values."""
        parts, items = text.split(","), []
        while parts:
            runs = (",".join(parts[:end]).strip() for end in range(min(len(parts), 5), 1, -1))
            item = next(filter(self._is_one_value, runs), parts[0])
            items.append(item.strip())
            del parts[: item.count(",") + 1]
        return items

    def _is_one_value(self, run: str) -> bool:
        """2,5 may be two numbers, or one with a decimal comma. '2, 5' is always two."""
        if not (numbers := re.fullmatch("(-?[0-9]+),( *)([0-9]+)", run)):
            return bool(self.like(run))
        first, space, second = numbers.groups()
        is_list = bool(self.like(first) and self.like(second))
        if space or (is_list and not int(second)) or not self.like(run):
            return False
        if is_list:
            raise RocularError(
                f"`where=`: {run} could be one value or two. Write {first}.{second} for one, or "
                f"'{first}, {second}' for two."
            )
        return True

    def __str__(self) -> str:
        shown = sorted(self.texts.head(1_000), key=natural_key)
        return listing((repr(text) if text else "blanks" for text in shown), most=20)
