"""Recognise columns by their usual names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

from rocular.errors import RocularError
from rocular.words import listing, plain_name


class MissingColumnError(RocularError):
    """A table lacks a column that its format requires."""


@dataclass(frozen=True)
class Column:
    """A column that a format uses.

    Its own name is preferred to its synonyms. The fallbacks are names that can also mean
    something else: they are tried last, one at a time. With `any_unit`, a unit in brackets may
    follow the name, which suits only a column whose unit makes no difference.
    """

    name: str
    synonyms: tuple[str, ...] = ()
    numeric: bool = False
    required: bool = True
    fallbacks: tuple[str, ...] = ()
    any_unit: bool = False

    def optional(self) -> Self:
        """The same column, for a table that may leave it out."""
        return replace(self, required=False)


PERSON_NAMES = ("patient", "subject", "participant")
# What tells one reading of a case from another.
READING_KEY = ("modality", "reader", "case")

MODALITY = Column(
    "modality",
    ("treatment", "modality id", "treatment id", "condition", "arm", "trt", "imaging modality"),
    required=False,
    fallbacks=("reading condition", "model", "algorithm", "method", "technique", "test"),
    any_unit=True,
)
READER = Column(
    "reader",
    ("reader id", "observer", "rater", "radiologist", "rdr"),
    required=False,
    fallbacks=("annotator", "grader", "assessor", "reviewer"),
)
CASE = Column(
    "case",
    ("case id", "seriesuid", "image", "image id", "scan", "scan id"),
    fallbacks=(
        "id", "exam", "accession", "sample", "specimen", "slide", "file", "image path", "file path",
        "sop instance uid", "series instance uid", "study instance uid", *PERSON_NAMES,
        "study id", "record id",
    ),
)  # fmt: skip
TRUTH = Column(
    "truth",
    ("ground truth", "gt", "y true", "true label", "gold standard", "reference standard"),
    fallbacks=("diseased", "label", "class", "target", "disease", "outcome", "diagnosis", "status"),
)
RATING = Column(
    "rating",
    ("score", "probability", "confidence", "y score"),
    numeric=True,
    fallbacks=(
        "prob", "proba", "y prob", "y proba", "pred prob", "pred proba", "y pred proba",
        "predicted probability", "pred score", "logit", "confidence score", "prediction", "pred",
        "y pred",
    ),
    any_unit=True,
)  # fmt: skip
LESION = Column("lesion", ("lesion id",))
WEIGHT = Column("weight", ("lesion weight",), numeric=True, required=False)
DECISION = Column("decision", ("recall",), required=False)
CLUSTER = Column("cluster", ("cluster id",), required=False)
# Read as text, because 1.000 is a thousand in some countries and one in others.
COUNT = Column("count", ("counts", "frequency", "freq", "n", "number of cases"))
# These two hold one value for a whole table, so that a saved study explains itself.
PARADIGM = Column("paradigm", required=False)
DIRECTION = Column("lower_is_positive", required=False)

# How a wide table heads a reader's column.
READER_HEADING = re.compile(
    r"(?<![a-z])(?:(?:reader|rater|observer|radiologist)[ _.#-]*(?:[0-9]+|[a-z](?![a-z]))"
    r"|(?:r|rdr|rad|obs)[ _.#-]*[0-9]+)",
    re.IGNORECASE,
)
_RANGE_OF_VALUES = re.compile(r"[(\[][0-9.,/–]+[)\]]$")
_UNIT = re.compile(r"[(\[][^()\[\]]*[)\]]$")
_KIND_OF_LABEL = re.compile(r"(?<=.)\(?(id|name|no|nr|num|number|code|initials|#)\)?$")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """Reduce a heading to its plain name, without the marks that typing and export leave on it."""
    return plain_name(re.sub("[:*'\"\u200b\ufeff]", "", name))


def bare(name: str, *, numeric: bool = False) -> str:
    """Reduce a name further: 'Rating (1-5)' is 'rating', and 'Reader No.' is 'reader'."""
    name = _RANGE_OF_VALUES.sub("", plain(name))
    return name if numeric else _KIND_OF_LABEL.sub("", name)


def unnamed(position: int) -> str:
    """What a column without a heading is called."""
    return f"(column {position + 1})"


def candidates(
    header: Sequence[str], columns: Sequence[Column], renamed: Mapping[str, str]
) -> dict[str, list[int]]:
    """List the positions in a header that could hold each column."""
    cells = [cell.strip() or unnamed(at) for at, cell in enumerate(header)]
    chosen = {plain(ours): named_by_user(cells, theirs) for ours, theirs in renamed.items()}
    absent = {plain(ours) for ours, theirs in renamed.items() if theirs == ""}
    found = {column.name: chosen.get(plain(column.name), []) for column in columns}
    taken = {at for positions in found.values() for at in positions}
    searches = {c.name: _matches(cells, c) for c in columns if plain(c.name) not in absent}
    # Every column has its turn at one tier of names before any goes on to the next.
    while searches:
        for name, search in list(searches.items()):
            if found[name] or (positions := next(search, None)) is None:
                del searches[name]
            else:
                found[name] = [at for at in positions if at not in taken]
                taken.update(found[name])
    return found


def named_by_user(cells: Sequence[str], name: object) -> list[int]:
    """Find a heading as it was typed, or by its plain name, or without what follows in brackets."""
    wanted = str(name).strip()
    if exact := [at for at, cell in enumerate(cells) if cell == wanted]:
        return exact
    alike = [at for at, cell in enumerate(cells) if wanted and plain(cell) == plain(wanted)]
    return alike or [
        at
        for at, cell in enumerate(cells)
        if wanted and plain(_UNIT.sub("", cell)) == plain(wanted)
    ]


def _matches(cells: Sequence[str], column: Column) -> Iterator[list[int]]:
    """Give the positions that match each tier of a column's names, the surest tier first."""
    name, synonyms = plain(column.name), set(map(plain, column.synonyms))
    yield [at for at, cell in enumerate(cells) if plain(cell) == name]
    yield [at for at, cell in enumerate(cells) if plain(cell) in synonyms]
    cells = [_UNIT.sub("", cell) for cell in cells] if column.any_unit else cells
    reduced = [{plain(cell), bare(cell, numeric=column.numeric)} for cell in cells]
    for names in ({name}, synonyms, *({plain(each)} for each in column.fallbacks)):
        yield [at for at, forms in enumerate(reduced) if forms & names]


def nearest_header(
    rows: Sequence[Sequence[str]], columns: Sequence[Column], renamed: Mapping[str, str]
) -> tuple[int, list[str]]:
    """Find the first row that names the most required columns, and those that it lacks."""
    required = [column for column in columns if column.required]
    best: tuple[tuple[int, bool], int, list[str]] | None = None
    for at, row in enumerate(rows):
        filled = sum(bool(cell.strip()) for cell in row)
        if not filled:
            continue
        found = candidates(row, columns, renamed)
        missing = [column.name for column in required if not found[column.name]]
        if not missing:
            return at, []
        if best is None or (len(missing), filled < 2) < best[0]:
            best = (len(missing), filled < 2), at, missing
    return (0, [column.name for column in required]) if best is None else best[1:]


def quoted(names: Sequence[str], conjunction: str = "and") -> str:
    """List a file's column names for a message."""
    return listing((repr(name[:60]) for name in names if name.strip()), conjunction, most=12)


def name_cells(source: str, header: Sequence[str], found: dict[str, list[int]]) -> list[str]:
    """Give each cell of a header a distinct name: ours, where we know the column."""
    ours: dict[int, str] = {}
    for name, positions in found.items():
        if len(positions) > 1:
            raise RocularError(
                f"{source} has more than one column that could be the {name}: "
                f"{listing(repr(header[at]) for at in positions)}. Keep one, or choose with "
                f"`columns=dict({name}='NAME')`."
            )
        for at in positions:
            if at in ours:
                raise RocularError(
                    f"`columns=` makes {header[at]!r} both the {ours[at]} and the {name}. Choose "
                    "one."
                )
            ours[at] = name
    names, taken = [], {"", *found}
    for at, cell in enumerate(header):
        # Polars would take a name such as '^a$' or '*' for a pattern.
        name = ours.get(at, cell.strip())
        while at not in ours and (name in taken or re.fullmatch(r"\*|\^.*\$", name, re.DOTALL)):
            name = f"{name} {unnamed(at)}".strip()
        names.append(name)
        taken.add(name)
    return names
