"""The columns in which a mark and a lesion must agree, such as the class or the view."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from rocular.data.arrays import Indices
from rocular.errors import RocularError
from rocular.io.columns import plain, quoted
from rocular.io.prepare.labels import folded
from rocular.io.table import Table

_USUAL = {
    "class": re.compile("(lesion|finding)?(class|category|label|type|finding)(name|id)?"),
    "view": re.compile("(view|projection)(position|name|id)?"),
    "side": re.compile("(image|breast)?(side|laterality)|breast|eye"),
    "series": re.compile("(series|sequence|phase|timepoint)(name|id|number)?"),
}


class Kinds:
    """Codes the columns that the lesions share with the marks, alike in every table.

    `asked` names the columns, or is "none"; without it they are those with the usual names.
    """

    def __init__(self, lesions: Table, marks: Sequence[Table], asked: Sequence[str]) -> None:
        self._patterns = _USUAL
        if asked:
            self._patterns = {
                name: re.compile(re.escape(plain(name))) for name in asked if name != "none"
            }
        self._values: dict[str, pl.Series] = {}
        for kind in self._patterns:
            without = [table for table in (lesions, *marks) if not self._find(table, kind)]
            if without and asked:
                raise RocularError(f"`match_on={kind!r}`: {without[0].name} has no such column.")
            sharing = [table for table in marks if table not in without and len(table)]
            if lesions not in without and sharing:
                self._compare(kind, lesions, sharing)

    def of(self, table: Table) -> dict[str, Indices]:
        """Code each shared column that a table has. A value that no lesion has is -1."""
        return {
            kind: self._labels(table, kind)
            .replace_strict(values, np.arange(len(values)), default=-1)
            .to_numpy()
            for kind, values in self._values.items()
            if self._find(table, kind)
        }

    def _compare(self, kind: str, lesions: Table, marks: Sequence[Table]) -> None:
        values = self._labels(lesions, kind).unique().sort()
        for table in marks:
            own = self._labels(table, kind).unique().sort()
            if own.is_in(values.implode()).any():
                self._values[kind] = values
            # One value on each side, such as 'nodule' and 1, tells nothing apart.
            elif len(own) > 1 or len(values) > 1:
                raise RocularError(
                    f"The {kind} is {quoted(own.to_list(), 'or')} in {table.name}, and "
                    f"{quoted(values.to_list(), 'or')} in {lesions.name}, so no mark would hit. "
                    "Write them alike, or give `match_on='none'` if they need not agree."
                )

    def _find(self, table: Table, kind: str) -> str | None:
        names = [name for name in table.attributes if self._patterns[kind].fullmatch(plain(name))]
        # Of class_id and class_name, take the same one in every table.
        return min(names, key=plain, default=None)

    def _labels(self, table: Table, kind: str) -> pl.Series:
        labels = table.labels(str(self._find(table, kind)))
        return folded(labels.names).gather(labels.codes)
