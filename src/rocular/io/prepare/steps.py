"""Keep some of a table's rows, and replace some of its values."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rocular.data.arrays import Flags
from rocular.errors import RocularError
from rocular.io.columns import named_by_user, quoted
from rocular.io.containers.cells import as_labels, categorical
from rocular.io.numbers import parse_numbers
from rocular.io.prepare.labels import folded, truth_rows
from rocular.io.table import Table, encode
from rocular.options.phrases import EVERY_OTHER, Condition, parse_condition
from rocular.options.reading import TableOptions
from rocular.words import count_of, listing, matching, natural_key

_ORDERS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_DATE = "^[0-9]{4}-[0-9]{2}-[0-9]{2}"
_READING = ("modality", "reader", "case")


def columns_named(table: Table, wanted: str) -> list[str]:
    """Find columns by the user's heading, or else by our name, or else by a pattern with *."""
    names = table.frame.columns
    headings = list(map(table.heading, names))
    found = named_by_user(headings, wanted) or named_by_user(names, wanted)
    return [names[at] for at in found or map(headings.index, matching(wanted, headings))]


class _Values:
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


def filtered(tables: Sequence[Table], options: TableOptions) -> list[Table]:
    """Apply each `where=` that is still to do, to all the tables that have its column."""
    # All conditions see the whole tables, so that their order makes no difference.
    keep, tables = [np.ones(len(table), bool) for table in tables], list(tables)
    for text in options.where:
        condition, step = parse_condition(text), f"where {text}"
        holders = {
            at: _one_column(table, names, condition)
            for at, table in enumerate(tables)
            if (names := columns_named(table, condition.column))
        }
        if not holders or any(step in table.options_used for table in tables):
            continue
        values = _Values([tables[at].frame[name] for at, name in holders.items()], options)
        only_marks = len(tables) > 1 and not any(tables[at].is_list for at in holders)
        for at, name in holders.items():
            meets, blanks = _rows_that_meet(tables[at], name, condition, values)
            if only_marks:
                _refuse_attribute_of_cases(tables[at], name, text)
            meets |= truth_rows(tables[at])
            if _marks_say_who_read(tables[at], tables) and _varies_in_a_reading(tables[at], name):
                _refuse_reading_without_marks(tables[at], keep[at], meets, text)
            sentence = _describe_where(tables[at], text, keep[at], meets, blanks)
            keep[at] &= meets
            tables[at] = tables[at].applied(step, sentence)
        if not any(keep[at].any() for at in holders):
            raise RocularError(
                f"`where={text!r}` leaves no row of {tables[min(holders)].name}. The column holds "
                f"{values}."
            )
    return _with_their_lists(tables, keep)


def _one_column(table: Table, names: list[str], condition: Condition) -> str:
    if len(names) > 1:
        raise RocularError(
            f"`where=`: {condition.column!r} could be "
            f"{quoted(list(map(table.heading, names)), 'or')} in {table.name}. Give the whole "
            "heading."
        )
    return names[0]


def _rows_that_meet(
    table: Table, name: str, condition: Condition, values: _Values
) -> tuple[Flags, Flags]:
    """Flag the rows that meet a condition, and those whose cell is blank."""
    column, sign, value = condition
    if sign in _ORDERS and not re.match(_DATE, value):
        (limit,), problem = parse_numbers(pl.Series([value]), decimal_comma=True, categories=True)
        if problem or np.isnan(limit):
            raise RocularError(f"`where=`: {sign} needs a number or a date, and not {value!r}.")
        if re.fullmatch("-?[1-9][0-9]{0,2},[0-9]{3}", value):
            raise RocularError(f"`where=`: write {value} without its comma, or with a point.")
        cells = table.frame[name]
        # By way of text, a single-precision 0.7 equals 0.7.
        if cells.dtype == pl.Float32:
            table = replace(table, frame=table.frame.with_columns(as_labels(cells)))
        numbers = table.numbers(name, allow_blank=True, rating=True)
        return _ORDERS[sign](numbers, limit), np.isnan(numbers)
    labels = encode(table.frame[name])
    names = labels.names.extend_constant("", 1)
    if sign in _ORDERS:
        if not labels.names.str.contains(_DATE).all():
            raise RocularError(
                f"`where=`: {column!r} must hold dates such as {value}, and holds {values}."
            )
        meets = _ORDERS[sign](names.str.head(len(value)), value) & (names != "")
    else:
        wanted = []
        for each in values.split(value):
            wanted += (found := values.like(each) or matching(each, values.texts))
            if not found:
                raise RocularError(
                    f"`where=`: {column!r} is never {each!r} in {table.name}. It holds {values}."
                )
        meets = names.is_in(wanted) == (sign == "=")
    return meets.to_numpy()[labels.codes], labels.codes < 0


def _describe_where(table: Table, text: str, before: Flags, meets: Flags, blanks: Flags) -> str:
    kept, blank = int(np.sum(before & meets)), int(np.sum(before & ~meets & blanks))
    return (
        f"Kept {count_of(kept, 'row')} of {table.name} where {text}, and left out "
        f"{int(before.sum()) - kept:,}{f', of which {blank:,} are blank there' if blank else ''}."
    )


def _refuse_attribute_of_cases(table: Table, name: str, text: str) -> None:
    """To leave out only the marks of some cases would count those cases as unmarked."""
    if name in table.attributes and "rating" in table:
        cases = table.frame["case"].n_unique()
        if table.frame.select("case", name).n_unique() == cases < len(table):
            raise RocularError(
                f"`where={text!r}`: {table.heading(name)!r} describes cases, and only {table.name} "
                "has it, so cases without marks cannot be placed. Add it to the list of cases "
                "with `join=`."
            )


def _marks_say_who_read(table: Table, tables: Sequence[Table]) -> bool:
    listed = any(each.is_list and ("reader" in each or "paradigm" in each) for each in tables)
    return len(tables) > 1 and "rating" in table and bool(_who(table)) and not listed


def _who(table: Table) -> list[str]:
    return [name for name in ("reader", "modality") if name in table]


def _varies_in_a_reading(table: Table, name: str) -> bool:
    key = _who(table)
    return table.frame.select(list({*key, name})).n_unique() > table.frame.select(key).n_unique()


def _refuse_reading_without_marks(table: Table, before: Flags, meets: Flags, text: str) -> None:
    """A reader whose every mark is left out would vanish, instead of missing every lesion."""
    who = table.frame.select(_who(table)).to_struct()
    vanishes = before & ~who.is_in(who.filter(before & meets).implode()).to_numpy()
    if vanishes.any():
        raise RocularError(
            f"`where={text!r}` leaves no mark of "
            f"{table.describe_key(int(vanishes.argmax()), _who(table))} in {table.name}, and only "
            "the marks say who read. Add a table of readings, so that the lesions count as missed."
        )


def _with_their_lists(tables: Sequence[Table], keep: list[Flags]) -> list[Table]:
    """Leave out the rows, and with a row of a list that case or reading in every table."""
    lists = [
        (t, own.copy()) for t, own in zip(tables, keep, strict=True) if t.is_list and not own.all()
    ]
    kept = []
    for table, own in zip(tables, keep, strict=True):
        listed_still = np.ones(len(table), bool)
        for listing_table, listed in lists:
            whole = [name for name in _READING if name in listing_table]
            key = whole if all(name in table for name in whole) else ["case"]
            theirs = _keys(listing_table, key)
            gone = theirs.filter(~listed).unique()
            in_part = gone.is_in(theirs.filter(listed).implode())
            if key == whole and in_part.any():
                raise RocularError(
                    f"`where=` keeps only some lesions of case {gone.filter(in_part)[0]!r} in "
                    f"{listing_table.name}. To analyse a kind of lesion, give `by=`."
                )
            listed_still &= ~_keys(table, key).is_in(gone.filter(~in_part).implode()).to_numpy()
        if "rating" not in table and (failed := ~own & listed_still).any():
            table = replace(table, left_out=table.subset(np.flatnonzero(failed)))
        if more := int(np.sum(own & ~listed_still)):
            table = table.applied(
                "where", f"With them went {count_of(more, 'row')} of {table.name}."
            )
        stays = own & listed_still
        kept.append(table if stays.all() else table.subset(np.flatnonzero(stays)))
    return kept


def _keys(table: Table, names: Sequence[str]) -> pl.Series:
    labels = (table.labels(name) for name in names)
    parts = (each.names.gather(each.codes) for each in labels)
    return pl.select(pl.concat_str(parts, separator="\n")).to_series()


def recoded(
    tables: Sequence[Table], options: TableOptions, ratings: Sequence[str] = ()
) -> list[Table]:
    """Apply each `recode=` that is still to do. "rating" may stand for several `ratings`."""
    tables = list(tables)
    for wanted, changes in options.recodes.items():
        step = f"recode {wanted}"
        places = [
            (at, name)
            for at, table in enumerate(tables)
            for name in columns_named(table, wanted) or (ratings if wanted == "rating" else ())
        ]
        if not places or any(step in table.options_used for table in tables):
            continue
        values = _Values([tables[at].frame[name] for at, name in places], options)
        new, unmatched = _new_values(wanted, changes, values)
        counts = dict.fromkeys((at for at, _ in places), 0)
        for at, name in places:
            labels = encode(tables[at].frame[name])
            old = labels.names.extend_constant("", 1)
            counts[at] += int(old.is_in(list(new)).to_numpy()[labels.codes].sum())
            cells = categorical(old.replace(new).replace("", None)).gather(labels.codes % len(old))
            cells = cells.cast(pl.String) if tables[at].frame[name].dtype == pl.String else cells
            tables[at] = replace(
                tables[at], frame=tables[at].frame.with_columns(cells.rename(name))
            )
        pairs = listing(
            (f"{old or 'blank'} as {to or 'blank'}" for old, to in changes.items()), most=12
        )
        for at, count in counts.items():
            sentence = (
                f"Recoded {count_of(count, 'cell')} of {wanted} in {tables[at].name}: {pairs}."
            )
            tables[at] = tables[at].applied(step, sentence)
        if unmatched:
            note = f"`recode=` found no {listing(map(repr, unmatched), 'or')} in {wanted!r}."
            tables[places[0][0]] = tables[places[0][0]].assuming(note)
    return tables


def _new_values(
    column: str, changes: Mapping[str, str], values: _Values
) -> tuple[dict[str, str], list[str]]:
    """Give the new text of each value that changes, and list the old ones that are not there."""
    found = {old: values.like(old) for old in changes if old != EVERY_OTHER}
    new = {text: changes[old] for old, texts in found.items() for text in texts}
    unmatched = [old for old, texts in found.items() if not texts]
    # Beside *, a misspelt value would silently be given the wrong meaning.
    if unmatched and (not new or EVERY_OTHER in changes):
        raise RocularError(
            f"`recode=`: {column!r} is never {listing(map(repr, unmatched), 'or')}. It holds "
            f"{values}."
        )
    if EVERY_OTHER in changes:
        new = dict.fromkeys(filter(None, values.texts), changes[EVERY_OTHER]) | new
    return new, unmatched
