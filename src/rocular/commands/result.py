"""What all results share: a finding, named tables, and one way to show or export them."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, is_dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from rocular import __version__
from rocular.data.provenance import Source, without_folders
from rocular.errors import RocularError
from rocular.report.document import Chart, Document, Methods, Section
from rocular.report.page import render_for_notebook
from rocular.report.terminal import render_text
from rocular.words import listing

# Raised only when a key of the JSON is removed or changes its meaning.
FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """The answer to one question. Printing it gives what the command prints.

    Every field of a subclass is a key of the JSON, unless its name starts with an underscore.

    Attributes:
        finding: The answer in plain words.
        counts: Sentences that count the data, and what was missing or left out.
        warnings: What could mislead.
        options: The options in force, with the defaults that were chosen and any seed.
        sources: The input files and their checksums.
    """

    title: ClassVar[str]

    finding: str
    counts: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    options: Mapping[str, Any]
    sources: tuple[Source, ...] = ()

    def __post_init__(self) -> None:
        # A result travels, so it does not say in which folders its inputs were kept.
        for name in ("counts", "warnings"):
            sentences = tuple(without_folders(each, self.sources) for each in getattr(self, name))
            object.__setattr__(self, name, sentences)

    @abstractmethod
    def sections(self) -> list[Section]:
        """The tables to show, the most important first."""

    @abstractmethod
    def charts(self) -> list[Chart]:
        """The figures that can be drawn, the most important first."""

    @abstractmethod
    def methods(self) -> Methods:
        """A paragraph on what was done, with references, ready for a paper."""

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The named tables, unrounded."""
        return {name: table for name, table in self._public() if isinstance(table, pl.DataFrame)}

    def document(self) -> Document:
        """Everything that a report shows."""
        methods, software = self.methods(), f"Rocular {__version__}"
        options = {name: v for name, v in _plain(self.options).items() if v is not None and v != []}
        return Document(
            self.title,
            self.finding,
            self.charts(),
            self.sections(),
            self.counts,
            self.warnings,
            Methods(f"{methods.text} The software was {software}.", methods.references),
            [
                ("Software", software),
                *((name.replace("_", " ").capitalize(), _text(v)) for name, v in options.items()),
                *((each.path.name, f"SHA-256 {each.sha256}") for each in self.sources),
            ],
        )

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain Python, ready for strict JSON: None for undefined or infinite."""
        return {"format_version": FORMAT_VERSION} | {
            name: _plain(value) for name, value in self._public()
        }

    def to_pandas(self, name: str) -> Any:
        """One of the named tables as a pandas frame. It needs pandas, but not pyarrow."""
        import pandas

        if name not in self.tables:
            raise RocularError(f"There is no table {name!r}. Choose {listing(self.tables, 'or')}.")
        return pandas.DataFrame(
            {
                column.name: column.to_numpy() if column.dtype.is_numeric() else column.to_list()
                for column in self.tables[name]
            }
        )

    def __repr__(self) -> str:
        return render_text(self.finding, self.counts, self.sections())

    def _repr_html_(self) -> str:
        return render_for_notebook(self.finding, self.counts, self.sections())

    def _public(self) -> list[tuple[str, Any]]:
        names = [field.name for field in fields(self) if not field.name.startswith("_")]
        return [(name, getattr(self, name)) for name in names]


def make_table(
    rows: Iterable[Mapping[str, Any]], *, labels: Sequence[str], numbers: Sequence[str]
) -> pl.DataFrame:
    """Make a table with these text and number columns, even if it is empty. NaN becomes null."""
    listed = list(rows)
    text = {name: pl.Series([row[name] for row in listed], dtype=pl.String) for name in labels}
    figures = {name: np.array([row[name] for row in listed], np.float64) for name in numbers}
    return table_of_columns(text | figures)


def table_of_columns(columns: Mapping[str, Any]) -> pl.DataFrame:
    """Make a table in which NaN becomes null, and a single text fills its column."""
    height = max(len(values) for values in columns.values() if not isinstance(values, str))
    return pl.DataFrame(
        [
            pl.Series(name, [values] * height, pl.String)
            if isinstance(values, str)
            else pl.Series(name, values, nan_to_null=True)
            for name, values in columns.items()
        ]
    )


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} {_text(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def _plain(value: Any) -> Any:
    if isinstance(value, pl.DataFrame):
        return [_plain(row) for row in value.iter_rows(named=True)]
    if isinstance(value, Source):
        return {"name": value.name, "sha256": value.sha256}
    if is_dataclass(value) and not isinstance(value, type):
        return _plain(asdict(value))
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
