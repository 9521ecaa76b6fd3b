"""Recognise columns by their usual names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from rocular.errors import RocularError
from rocular.words import listing


@dataclass(frozen=True)
class Column:
    """A column that a format uses. Its own name is preferred to its synonyms."""

    name: str
    synonyms: tuple[str, ...] = ()
    numeric: bool = False
    required: bool = True

    def optional(self) -> Self:
        """The same column, for a table that may leave it out."""
        return replace(self, required=False)


MODALITY = Column(
    "modality", ("treatment", "modality id", "treatment id", "condition", "arm"), required=False
)
READER = Column("reader", ("reader id", "observer", "rater", "radiologist"), required=False)
CASE = Column("case", ("case id", "seriesuid", "image", "image id", "scan", "scan id", "id"))
TRUTH = Column("truth", ("label", "ground truth", "class", "diseased", "y true"))
RATING = Column("rating", ("score", "probability", "confidence", "y score"), numeric=True)
LESION = Column("lesion", ("lesion id",))
WEIGHT = Column("weight", ("lesion weight",), numeric=True, required=False)
DECISION = Column("decision", ("recall",), required=False)
CLUSTER = Column("cluster", ("cluster id",), required=False)


def plain(name: str) -> str:
    """Reduce a column name to what matters: no letter case, spaces, underscores or dots."""
    return re.sub(r"[\s_.\-]", "", name.casefold())


def candidates(
    header: Sequence[str], columns: Sequence[Column], renamed: Mapping[str, str]
) -> dict[str, list[int]]:
    """List the positions in a header that could hold each column."""
    cells = [plain(cell) for cell in header]
    chosen = {plain(ours): plain(theirs) for ours, theirs in renamed.items()}
    free = [None if cell in chosen.values() else cell for cell in cells]
    found = {}
    for column in columns:
        name, synonyms = plain(column.name), {plain(each) for each in column.synonyms}
        named_by_user = [at for at, cell in enumerate(cells) if cell == chosen.get(name)]
        found[column.name] = (
            named_by_user
            or [at for at, cell in enumerate(free) if cell == name]
            or [at for at, cell in enumerate(free) if cell in synonyms]
        )
    return found


def find_header(
    source: str,
    rows: Sequence[Sequence[str]],
    columns: Sequence[Column],
    renamed: Mapping[str, str],
) -> tuple[int, list[str]]:
    """Find the first of these rows that names every required column.

    Returns:
        Its position, and a distinct name for each of its cells: ours where we know the column.
    """
    matches = [candidates(row, columns, renamed) for row in rows]
    missing = [[c.name for c in columns if c.required and not found[c.name]] for found in matches]
    if not any(cell.strip() for row in rows for cell in row):
        raise RocularError(f"{source} is empty. It needs a header and at least one row.")
    best = min(range(len(rows)), key=lambda at: (len(missing[at]), len(rows[at]) < 2))
    if missing[best]:
        raise RocularError(
            f"{source} has no column named {listing(missing[best], 'or')}; its columns are "
            f"{listing(map(repr, rows[best]), most=12)}. Rename the column, or give its name "
            f"with --column {missing[best][0]}=NAME."
        )
    return best, _name_cells(source, rows[best], matches[best])


def _name_cells(source: str, header: Sequence[str], found: dict[str, list[int]]) -> list[str]:
    ours = {}
    for name, positions in found.items():
        if len(positions) > 1:
            raise RocularError(
                f"{source} has more than one column that could be the {name}: "
                f"{listing(repr(header[at]) for at in positions)}. Keep one, or choose with "
                f"--column {name}=NAME."
            )
        ours.update(dict.fromkeys(positions, name))
    names: list[str] = []
    for at, cell in enumerate(header):
        name = ours.get(at, cell.strip())
        clashes = at not in ours and (not name or name in found or name in names)
        names.append(f"{name} (column {at + 1})".strip() if clashes else name)
    return names
