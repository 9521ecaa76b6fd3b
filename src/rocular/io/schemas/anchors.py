"""Anchors: the difficulties that some items had in an earlier analysis."""

import numpy as np
import polars as pl

from rocular.data.arrays import Floats
from rocular.data.provenance import Provenance
from rocular.errors import RocularError
from rocular.io.columns import Column, quoted
from rocular.io.containers.opening import TableLike
from rocular.io.prepare.tables import load_table
from rocular.io.schemas.responses import ITEM
from rocular.io.table import BLANK
from rocular.options.reading import TableOptions
from rocular.words import count_of

DIFFICULTY = Column("difficulty", ("value", "measure", "location", "logit"), numeric=True)
_LARGEST = 20


def read_anchors(
    source: TableLike, items: pl.Series, encoding: str | None
) -> tuple[Floats, Provenance]:
    """Give each item its anchor, or NaN."""
    options = TableOptions(encoding=encoding, exact_labels=True)
    table = load_table(source, (ITEM, DIFFICULTY), options, name="the anchors")
    labels, values = table.labels("item"), table.numbers("difficulty", allow_blank=True)
    table.refuse_repeats(labels.codes, "item {item} has an anchor on row {earlier} too. Keep one.")
    table.refuse(np.abs(values) > _LARGEST, "the difficulty {difficulty} is too large for logits.")
    position = labels.positions_in(items)
    used = (position != BLANK) & ~np.isnan(values)
    if not used.any():
        raise RocularError(
            f"{table.name} has a difficulty for none of the items {quoted(items.to_list())}. Its "
            f"own are {quoted(labels.names.to_list())}. Spell them alike."
        )
    anchors = np.full(len(items), np.nan)
    anchors[position[used]] = values[used]
    if not used.all():
        others = quoted(labels.names.gather(labels.codes[~used]).to_list())
        table = table.warning(f"{others} fixed nothing, for want of such an item or a difficulty.")
    note = (
        f"The difficulties of {count_of(int(used.sum()), 'item')} were fixed, and set the origin."
    )
    return anchors, table.applied("anchors", note).provenance
