"""The wide table: one row for each case, and a column of ratings for each reader or modality."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rocular.errors import RocularError
from rocular.io.answers import ratings_or_calls
from rocular.io.columns import (
    CASE,
    CLUSTER,
    DIRECTION,
    MODALITY,
    READER,
    READER_HEADING,
    TRUTH,
    Column,
    MissingColumnError,
    candidates,
    named_by_user,
    nearest_header,
    plain,
    quoted,
)
from rocular.io.containers.cells import categorical
from rocular.io.containers.grid import Grid
from rocular.io.limits import check_shape
from rocular.io.numbers import parse_numbers
from rocular.io.plausibility.codes import refuse_incomplete_assessment
from rocular.io.plausibility.columns import (
    NOT_A_RATING,
    is_usual_attribute,
    refuse_possible_ratings,
)
from rocular.io.prepare.headers import find_header, lacking, whole_header, with_examples
from rocular.io.prepare.recodes import recoded
from rocular.io.prepare.tables import prepared
from rocular.io.prepare.tidy import TableGrid, read_table_below
from rocular.io.schemas.ratings import RATINGS_COLUMNS
from rocular.io.table import Table
from rocular.options.reading import WIDE_OPTIONS, ReadOptions
from rocular.words import listed_names, listing, matching

WIDE_COLUMNS = (MODALITY, READER, CASE.optional(), TRUTH, CLUSTER, DIRECTION)

# What a column says of its ratings: the modality, the reader, or both.
_Role = dict[str, str]

_GAP = " _.:/-"
_MODALITY = re.compile(
    r"(?:model|modality|treatment|method|algorithm)(?:[ _.#-]+\w.*|[0-9]+|[a-z])|(?:un)?aided",
    re.IGNORECASE,
)
_RATING_WORD = re.compile(
    r"(?<![a-z])(?:rating|score|prob|probability|confidence)s?(?![a-z])", re.IGNORECASE
)


def load_wide(grid: Grid, options: ReadOptions, *, truth: bool = True) -> Table:
    """Load a wide table, whose header may take two rows: modalities above their readers."""
    renamed = options.renamed
    anchors: Sequence[Column] = (TRUTH,) if lacking(grid, (CASE, TRUTH), options) else (CASE, TRUTH)
    if not truth and lacking(grid, (TRUTH,), options):
        anchors = (CASE,)
    row = find_header(grid, anchors, options)
    header = list(grid.top[row])
    # A column of ratings may well be headed 'radiologist' or 'model'.
    listed = {
        plain(name) for option in WIDE_OPTIONS for name in listed_names(getattr(options, option))
    }
    found = candidates(header, WIDE_COLUMNS, renamed)
    columns = [
        column if truth else column.optional()
        for column in WIDE_COLUMNS
        if column.required or listed.isdisjoint(plain(header[at]) for at in found[column.name])
    ]
    known = {at for each in candidates(header, columns, renamed).values() for at in each}
    return read_table_below(grid, *whole_header(grid, row, known), columns, options)


def looks_wide(grid: Grid, options: ReadOptions, *, truth: bool = True) -> bool:
    """Whether there is a truth, and headings that name readers instead of one rating column."""
    renamed = options.renamed
    row, missing = nearest_header(grid.top, (TRUTH if truth else CASE,), renamed)
    if missing:
        return False
    ratings = len(candidates(grid.top[row], RATINGS_COLUMNS, renamed)["rating"])
    headings = grid.top[max(row - 1, 0) if ratings else row]
    return ratings != 1 and sum(bool(READER_HEADING.search(cell)) for cell in headings) > 1


def lengthen(table: Table, options: ReadOptions) -> Table:
    """Turn a wide table into a ratings table."""
    (table,) = prepared([table], options)
    if options.given(WIDE_OPTIONS):
        roles = _chosen_roles(table, options)
    else:
        roles = _evident_roles(table)
        if others := [
            name for name in _number_columns(table, table.attributes) if name not in roles
        ]:
            refuse_possible_ratings(table, list(roles), others)
            table = table.warning(
                f"{quoted(others)} did not count as ratings. If that is wrong, list every column "
                "of ratings with `reader_columns=` or `modality_columns=`."
            )
    (table,) = recoded([table], options, list(roles))
    check_shape(table.name, len(table) * len(roles), table.frame.width - len(roles) + 3)
    rows = np.tile(np.arange(len(table)), len(roles))
    column = np.repeat(np.arange(len(roles)), len(table))
    ratings = [ratings_or_calls(table, name, allow_blank=True) for name in roles]
    for name, own in zip(roles, ratings, strict=True):
        refuse_incomplete_assessment(table, name, own)
    added = [pl.Series("rating", np.concatenate(ratings))]
    for key in next(iter(roles.values())):
        if key in table:
            raise RocularError(
                f"{table.name} has the {key} both in the column {table.headings[key]!r} and in "
                f"the headings {quoted(list(roles))}. Keep one, or give `columns=dict({key}='')`"
                "."
            )
        added.append(categorical(pl.Series(key, [r[key] for r in roles.values()])).gather(column))
    kept = table.frame.drop(list(roles))
    known = {each.name for each in RATINGS_COLUMNS}
    kept = kept.rename(
        {name: f"{name} attribute" for name in table.attributes if name in known}, strict=False
    )
    long = replace(table, frame=kept).subset(rows)
    return replace(long, frame=long.frame.with_columns(added), known=RATINGS_COLUMNS)


def _number_columns(table: Table, among: Sequence[str]) -> list[str]:
    """The columns that hold mostly numbers."""
    names = []
    for name in among:
        cells = table.frame[name].drop_nulls().head(1_000)
        values, _ = parse_numbers(cells, decimal_comma=True, categories=True)
        if np.isnan(values).sum() < len(values) / 2:
            names.append(name)
    return names


def _evident_roles(table: Table) -> dict[str, _Role]:
    """Find the columns of ratings where their headings leave no doubt, and else ask."""
    names = table.attributes
    readers = [name for name in names if READER_HEADING.search(name)]
    modalities = [name for name in names if _MODALITY.fullmatch(_without_rating_word(name))]
    chosen = readers or modalities
    rest = [name for name in chosen if not NOT_A_RATING.search(name)]
    if readers and len(rest) > 1 and all(map(_RATING_WORD.search, rest)):
        readers = chosen = rest
    worded = {bool(_RATING_WORD.search(name)) for name in chosen}
    if len(chosen) > 1 and len(worded) == 1 and not any(map(NOT_A_RATING.search, chosen)):
        if not readers:
            return {name: {"modality": _without_rating_word(name)} for name in modalities}
        if roles := _reader_roles(readers):
            return roles
    if table.frame["case"].is_unique().all():
        names = [name for name in ("modality", "reader") if name in table] + names
    # Times and ages are numbers too, and to list them as readers would give a wrong answer.
    numbers = [
        table.heading(name)
        for name in _number_columns(table, names)
        if not is_usual_attribute(name) and not NOT_A_RATING.search(name.replace("pred", ""))
    ]
    example, wide = ",".join(numbers) if len(numbers) < 9 else "A,B,...", ""
    if len(numbers) > 1 and not {"modality", "reader"} <= {*table.frame.columns} - {*names}:
        wide = (
            " Or, if each reader or model has a column, list those: "
            f"`reader_columns={example!r}` or `modality_columns={example!r}`."
        )
    grid = TableGrid(table)
    raise MissingColumnError(
        f"{table.name} has no column named rating; its columns are "
        f"{with_examples(grid.top[0], grid.below(0))}. Give its name with "
        "`columns=dict(rating='NAME')`, or that of the calls with "
        f"`columns=dict(decision='NAME')`.{wide}"
    )


def _without_rating_word(name: str) -> str:
    return _RATING_WORD.sub("", name).strip(_GAP)


def _reader_roles(names: Sequence[str]) -> dict[str, _Role] | None:
    """Split headings such as 'aided: Ann' or 'R1_aided'. None if only some name a modality."""
    roles = {}
    for name in names:
        modality, _, reader = (part.strip() for part in name.rpartition(":"))
        if READER_HEADING.fullmatch(modality):
            modality, reader = _without_rating_word(reader), modality
        elif not modality and (found := READER_HEADING.search(name)):
            rest = name[: found.start()].rstrip(_GAP) + " " + name[found.end() :].lstrip(_GAP)
            modality, reader = _without_rating_word(rest).strip("()"), found.group()
        roles[name] = {"reader": reader} | ({"modality": modality} if modality else {})
    return roles if len({len(role) for role in roles.values()}) == 1 else None


def _chosen_roles(table: Table, options: ReadOptions) -> dict[str, _Role]:
    readers, modalities = options.reader_columns, options.modality_columns
    if readers and modalities:
        raise RocularError(
            "Give `reader_columns=` or `modality_columns=`, not both. A model beside readers is "
            "one more reader, to be named with `standalone=`. Where a column has its own reader "
            "and modality, head it as 'aided: Ann' and list it with `reader_columns=`."
        )
    if modalities:
        return {name: {"modality": name} for name in _select(table, modalities)}
    names = _select(table, readers)
    return _reader_roles(names) or {name: {"reader": name} for name in names}


def _select(table: Table, wanted: Sequence[str]) -> list[str]:
    """Find the columns that the user listed. A * stands for any text."""
    selected = []
    for each in listed_names(wanted, table.attributes):
        found = [
            table.attributes[at] for at in named_by_user(table.attributes, each) if "*" not in each
        ]
        found = found or matching(each, table.attributes)
        if not found:
            raise RocularError(
                f"{table.name} has no column of ratings named {each!r}. Choose among "
                f"{listing(map(repr, table.attributes), most=30) or 'its further columns'}."
            )
        selected += found
    return list(dict.fromkeys(selected))
