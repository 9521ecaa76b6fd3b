"""The one way in for every table: a file, a data frame or a mapping of arrays."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from rocular.errors import RocularError
from rocular.formats.columns import Column, find_header
from rocular.formats.delimited import read_delimited
from rocular.formats.options import ReadOptions, check_read_options
from rocular.formats.table import Table

# A path, a Polars or pandas frame, or a mapping of arrays. pandas is never imported for this.
TableLike: TypeAlias = Any


def load_table(
    source: TableLike,
    columns: Sequence[Column],
    options: ReadOptions,
    *,
    name: str = "the table",
    allow_empty: bool = False,
) -> Table:
    """Load a table that has these columns. `name` is what messages call a data frame."""
    check_read_options(options)
    if isinstance(source, str | os.PathLike):
        table = _load_file(Path(source), columns, options)
    else:
        table = _load_frame(source, columns, options, name)
    table = _without_empty_cells(table)
    if not len(table) and not allow_empty:
        raise RocularError(f"{table.name} is empty: it has a header and no rows.")
    return table


def as_series(values: Any) -> pl.Series:
    """Take a list, an array or a pandas or Polars series as one column, without pyarrow."""
    if isinstance(values, pl.Series):
        return values
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim != 1:
        raise RocularError(f"Expected one value per row, but got an array of shape {array.shape}.")
    if array.dtype.kind in "biuf":
        return pl.Series(array)
    blank = values.isna() if hasattr(values, "isna") else [v is None or v != v for v in array]
    cells = [None if gap else _as_text(cell) for cell, gap in zip(array, blank, strict=True)]
    return pl.Series(cells, dtype=pl.String)


def _as_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _load_file(path: Path, columns: Sequence[Column], options: ReadOptions) -> Table:
    if not path.is_file():
        raise RocularError(f"There is no file {path}. Check the path.")
    return read_delimited(path, columns, options)


def _load_frame(source: Any, columns: Sequence[Column], options: ReadOptions, name: str) -> Table:
    cells = source.to_dict() if isinstance(source, pl.DataFrame) else source
    if not isinstance(cells, Mapping) and not hasattr(cells, "columns"):
        raise RocularError(
            f"{name} is a {type(source).__name__}. Give a path, a data frame or a dict of columns."
        )
    header = [str(key) for key in cells]
    _, names = find_header(name, [header], columns, options.get("columns") or {})
    series = [as_series(values) for _, values in cells.items()]
    if len({len(each) for each in series}) > 1:
        lengths = ", ".join(f"{key} {len(each)}" for key, each in zip(header, series, strict=True))
        raise RocularError(f"The columns of {name} differ in length: {lengths}.")
    frame = pl.DataFrame(dict(zip(names, series, strict=True)))
    return Table(name, frame, range(1, frame.height + 1), columns)


def _without_empty_cells(table: Table) -> Table:
    """Drop the rows and the further columns that hold nothing."""
    frame = table.frame.drop(name for name in table.attributes if table.frame[name].is_null().all())
    if not all(column.has_nulls() for column in frame):
        return replace(table, frame=frame)
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return replace(
        table, frame=frame.filter(filled), rows=np.asarray(table.rows)[filled.to_numpy()]
    )
