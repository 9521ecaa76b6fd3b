"""Open the inputs of `score`, each of which may be a table, a COCO file or a set of images."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from rocular.data.provenance import Provenance
from rocular.errors import RocularError
from rocular.io.columns import Column
from rocular.io.containers.opening import TableLike
from rocular.io.foreign.coco import Coco, is_coco, load_coco
from rocular.io.foreign.masks import ImageSet, is_image_set, open_image_set
from rocular.io.plausibility.columns import grouping_warnings
from rocular.io.prepare.tables import load_table, reconcile
from rocular.io.schemas.cases import CASE_LIST_COLUMNS, load_case_list
from rocular.io.schemas.lesions import IGNORE_COLUMNS, LESIONS_COLUMNS
from rocular.io.schemas.located import LOCATED_MARKS_COLUMNS, LOCATED_READINGS_COLUMNS
from rocular.io.table import Table
from rocular.options.reading import TableOptions

Opened: TypeAlias = Table | ImageSet

# What a table or a set of arrays is called when it comes without a name.
UNNAMED_SYSTEM = "system"


@dataclass(frozen=True, eq=False)
class Sources:
    """The inputs, opened but not yet validated.

    Attributes:
        marks: Each input of marks, with the name that it has if it is one system.
        lesions: The lesions.
        cases: The case list.
        ignore: The ignore regions: the user's, and the crowds of a COCO file.
        readings: The list of readings.
        categories: The names of the categories of a COCO file of lesions, by `id`.
        provenance: The tables' files and warnings.
    """

    marks: list[tuple[str, Opened]]
    lesions: Opened
    cases: Table
    ignore: list[Opened]
    readings: Table | None
    categories: dict[str, str]
    provenance: Provenance


def open_sources(
    marks: Any,
    lesions: Any,
    cases: TableLike | None,
    ignore: Any,
    readings: TableLike | None,
    options: TableOptions,
) -> Sources:
    """Open everything, and give each label one spelling across the tables."""
    named = _named_inputs(marks)
    coco = load_coco(Path(lesions), options) if is_coco(lesions) else None
    opened = {
        f"marks {at}": _open_marks(source, f"the input of {name}", coco, options)
        for at, (name, source) in enumerate(named)
    }
    categories: dict[str, str] = {}
    if coco:
        (table, is_crowd), categories = coco.annotations(), coco.categories()
        opened["lesions"] = table.subset(np.flatnonzero(~is_crowd))
        opened["crowds"] = table.subset(np.flatnonzero(is_crowd))
        cases = coco.cases() if cases is None else cases
    else:
        opened["lesions"] = _open(lesions, LESIONS_COLUMNS, "the lesion input", options)
    opened["cases"] = _open_cases(cases, opened["lesions"], options)
    if is_coco(ignore):
        opened["ignore"] = _load_beside(coco, ignore, options).annotations()[0]
    elif ignore is not None:
        opened["ignore"] = _open(ignore, IGNORE_COLUMNS, "the input of ignore regions", options)
    if readings is not None:
        opened["readings"] = load_table(
            readings, LOCATED_READINGS_COLUMNS, options, name="the readings table", alone=False
        )
    tables = {role: each for role, each in opened.items() if isinstance(each, Table)}
    tables = dict(zip(tables, reconcile(list(tables.values()), options), strict=True))
    opened |= tables
    noticed = [table.provenance + grouping_warnings(table, options) for table in tables.values()]
    return Sources(
        [(name, opened[f"marks {at}"]) for at, (name, _) in enumerate(named)],
        opened["lesions"],
        tables["cases"],
        [opened[role] for role in ("ignore", "crowds") if role in opened],
        tables.get("readings"),
        categories,
        sum(noticed, Provenance()),
    )


def _named_inputs(marks: Any) -> list[tuple[str, Any]]:
    """Take one input, a list of them, or a mapping from the names of systems to them."""
    if isinstance(marks, list | tuple):
        numbered = len(marks) > 1
        named = [
            (_stem(each) or (f"{UNNAMED_SYSTEM} {at}" if numbered else UNNAMED_SYSTEM), each)
            for at, each in enumerate(marks, 1)
        ]
    elif isinstance(marks, Mapping) and not is_image_set(marks) and _holds_inputs(marks):
        named = [(str(name), each) for name, each in marks.items()]
    else:
        named = [(_stem(marks) or UNNAMED_SYSTEM, marks)]
    if not named:
        raise RocularError("There are no marks to score. Give at least one file or table.")
    paths = [Path(each).resolve() for _, each in named if isinstance(each, str | os.PathLike)]
    if twice := next((path for path in paths if paths.count(path) > 1), None):
        raise RocularError(f"{twice.name} is given twice, which would count its marks twice.")
    return named


def _holds_inputs(mapping: Mapping[Any, Any]) -> bool:
    return all(
        isinstance(each, str | os.PathLike | Mapping) or hasattr(each, "columns")
        for each in mapping.values()
    )


def _stem(source: object) -> str:
    if not isinstance(source, str | os.PathLike):
        return ""
    path = Path(os.path.abspath(source))  # noqa: PTH100 (a link keeps its own name)
    return (path.name if path.is_dir() else path.stem).strip()


def _load_beside(truth: Coco | None, source: Any, options: TableOptions) -> Coco:
    coco = load_coco(Path(source), options)
    return coco.numbered_as(truth) if truth else coco


def _open_marks(source: Any, name: str, truth: Coco | None, options: TableOptions) -> Opened:
    if is_coco(source):
        return _load_beside(truth, source, options).detections()
    return _open(source, LOCATED_MARKS_COLUMNS, name, options)


def _open(source: Any, columns: Sequence[Column], name: str, options: TableOptions) -> Opened:
    if is_image_set(source):
        return open_image_set(source, name)
    return load_table(source, columns, options, name=name, allow_empty=True, alone=False)


def _open_cases(cases: TableLike | None, lesions: Opened, options: TableOptions) -> Table:
    if isinstance(cases, Table):
        return cases
    if is_coco(cases):
        return load_coco(Path(str(cases)), options).cases()
    if cases is not None:
        return load_case_list(cases, options)
    if isinstance(lesions, Table):
        raise RocularError(
            "Give the list of all cases with `cases=`. Cases without lesions or marks count in "
            "the rate of false marks, and only that list names them."
        )
    labels = pl.DataFrame({"case": list(lesions.items)})
    table = load_table(labels, CASE_LIST_COLUMNS, TableOptions(), alone=False)
    return replace(table, name=f"{lesions.name}, which stands in for `cases=`")
