"""Keep the rows that meet each `where=`, in one table or in several that belong together."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rocular.data.arrays import Flags
from rocular.errors import RocularError
from rocular.io.columns import READING_KEY, quoted
from rocular.io.containers.cells import as_labels
from rocular.io.numbers import parse_numbers
from rocular.io.prepare.labels import truth_rows
from rocular.io.prepare.lookup import Values, columns_named
from rocular.io.table import Table, encode
from rocular.options.phrases import Condition, parse_condition
from rocular.options.reading import TableOptions
from rocular.words import count_of, matching

_ORDERS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_DATE = "^[0-9]{4}-[0-9]{2}-[0-9]{2}"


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
        values = Values([tables[at].frame[name] for at, name in holders.items()], options)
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
    table: Table, name: str, condition: Condition, values: Values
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
            whole = [name for name in READING_KEY if name in listing_table]
            key = whole if all(name in table for name in whole) else ["case"]
            theirs = listing_table.text(*key)
            gone = theirs.filter(~listed).unique()
            in_part = gone.is_in(theirs.filter(listed).implode())
            if key == whole and in_part.any():
                raise RocularError(
                    f"`where=` keeps only some lesions of case {gone.filter(in_part)[0]!r} in "
                    f"{listing_table.name}. To analyse a kind of lesion, give `by=`."
                )
            listed_still &= ~table.text(*key).is_in(gone.filter(~in_part).implode()).to_numpy()
        if "rating" not in table and (failed := ~own & listed_still).any():
            table = replace(table, left_out=table.subset(np.flatnonzero(failed)))
        if more := int(np.sum(own & ~listed_still)):
            table = table.applied(
                "where", f"With them went {count_of(more, 'row')} of {table.name}."
            )
        stays = own & listed_still
        kept.append(table if stays.all() else table.subset(np.flatnonzero(stays)))
    return kept
