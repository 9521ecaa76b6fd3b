"""The short phrases that some options take. They are parsed, and never run as code."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from rocular.errors import RocularError

EVERY_OTHER = "*"
# A number, or a category such as 4A.
Threshold = float | str


class Condition(NamedTuple):
    """One condition on the rows of a table, such as Age >= 50."""

    column: str
    operator: str
    value: str


def parse_condition(text: str) -> Condition:
    """Split a condition at its operator. One within brackets or "" is part of the heading."""
    heading = r'(\s*"[^"]*"\s*|(?:\([^)]*\)|[^<>=!≤≥])+)'
    found = re.fullmatch(f"{heading}(==?|!=|<=?|>=?|≤|≥)(.*)", text, re.DOTALL)
    if not found or not found[1].strip():
        raise RocularError(
            f"`where=` cannot be {text!r}. Write a column, one of = != < <= > >=, and a value, "
            "such as site=A,B or age>=50."
        )
    operator = {"==": "=", "≤": "<=", "≥": ">="}.get(found[2], found[2])
    return Condition(re.sub('^"(.*)"$', r"\1", found[1].strip()), operator, found[3].strip())


def parse_recodes(given: Any) -> dict[str, dict[str, str]] | None:
    """Give each column's new values by old, from texts such as 'Recall:1=yes,2=no' or a dict."""
    columns = given.items() if isinstance(given, Mapping) else map(_split_recode, _listed(given))
    recodes: dict[str, dict[str, str]] = {}
    for column, changes in columns:
        if not isinstance(changes, Mapping | list) or not changes:
            raise RocularError(f"`recode=` needs old and new values for {column!r}.")
        own = recodes.setdefault(str(column).strip(), {})
        for pair in changes.items() if isinstance(changes, Mapping) else changes:
            old, new = ("" if each is None else str(each).strip() for each in pair)
            if own.setdefault(old, new) != new:
                raise RocularError(f"`recode=` gives {old!r} two new values. Keep one.")
    return recodes or None


def _split_recode(text: object) -> tuple[str, list[tuple[str, str]]]:
    column, colon, changes = str(text).partition(":")
    # An old value may hold commas, as 0,5 does, and a new one may not.
    pair = r"((?:[^=]|(?<=[<>])=)*)=([^,=]*)(?:,|$)"
    if not colon or not re.fullmatch(f"({pair})+", changes):
        raise RocularError(
            f"`recode=` cannot be {text!r}. Write a column, a colon, and old=new pairs, such as "
            "Recall:1=yes,2=no."
        )
    return column, re.findall(pair, changes)


def parse_tables(given: Any) -> tuple[Any, ...]:
    """Take one file or frame, or a list of them."""
    return tuple(Path(t) if isinstance(t, str | os.PathLike) else t for t in _listed(given))


def parse_thresholds(given: Any) -> tuple[Threshold, ...]:
    """Take one threshold, or several."""
    return tuple(map(_threshold, _listed(given)))


def parse_own_thresholds(given: Any) -> Threshold | dict[str, Threshold] | None:
    """Take one threshold for all, or those of named readers or modalities, as in 'AI=0.5'."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        named = (str(each).rpartition("=") for each in _listed(given))
        pairs = [(name.strip() or EVERY_OTHER, value) for name, _, value in named]
    own = {str(name): _threshold(value) for name, value in pairs}
    if len(own) < len(pairs):
        raise RocularError("`threshold=` is repeated. Give it once, or once for each name.")
    return own[EVERY_OTHER] if list(own) == [EVERY_OTHER] else own or None


def _threshold(given: object) -> Threshold:
    text = str(given).strip()
    if re.fullmatch("4[abcABC]", text):
        return text.upper()
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise RocularError(f"`threshold=` cannot be {text}. Give a number, or 4A, 4B or 4C.")


def _listed(given: Any) -> list[Any]:
    is_table = isinstance(given, Mapping) or hasattr(given, "columns")
    return (
        [given]
        if is_table or isinstance(given, str) or not isinstance(given, Iterable)
        else list(given)
    )
