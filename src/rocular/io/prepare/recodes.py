"""Replace the values that each `recode=` names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from rocular.errors import RocularError
from rocular.io.containers.cells import categorical
from rocular.io.prepare.lookup import Values, columns_named
from rocular.io.table import Table, encode
from rocular.options.phrases import EVERY_OTHER
from rocular.options.reading import TableOptions
from rocular.words import count_of, listing


def recoded(
    tables: Sequence[Table], options: TableOptions, ratings: Sequence[str] = ()
) -> list[Table]:
    """Apply each `recode=` that is still to do. "rating" may stand for several `ratings`."""
    tables = list(tables)
    for wanted, changes in options.recodes.items():
        step = f"recode {wanted}"
        places = [
            (at, name)
            for at, table in enumerate(tables)
            for name in columns_named(table, wanted) or (ratings if wanted == "rating" else ())
        ]
        if not places or any(step in table.options_used for table in tables):
            continue
        values = Values([tables[at].frame[name] for at, name in places], options)
        new, unmatched = _new_values(wanted, changes, values)
        counts = dict.fromkeys((at for at, _ in places), 0)
        for at, name in places:
            labels = encode(tables[at].frame[name])
            old = labels.names.extend_constant("", 1)
            counts[at] += int(old.is_in(list(new)).to_numpy()[labels.codes].sum())
            cells = categorical(old.replace(new).replace("", None)).gather(labels.codes % len(old))
            cells = cells.cast(pl.String) if tables[at].frame[name].dtype == pl.String else cells
            tables[at] = replace(
                tables[at], frame=tables[at].frame.with_columns(cells.rename(name))
            )
        pairs = listing(
            (f"{old or 'blank'} as {to or 'blank'}" for old, to in changes.items()), most=12
        )
        for at, count in counts.items():
            sentence = (
                f"Recoded {count_of(count, 'cell')} of {wanted} in {tables[at].name}: {pairs}."
            )
            tables[at] = tables[at].applied(step, sentence)
        if unmatched:
            note = f"`recode=` found no {listing(map(repr, unmatched), 'or')} in {wanted!r}."
            tables[places[0][0]] = tables[places[0][0]].assuming(note)
    return tables


def _new_values(
    column: str, changes: Mapping[str, str], values: Values
) -> tuple[dict[str, str], list[str]]:
    """Give the new text of each value that changes, and list the old ones that are not there."""
    found = {old: values.like(old) for old in changes if old != EVERY_OTHER}
    new = {text: changes[old] for old, texts in found.items() for text in texts}
    unmatched = [old for old, texts in found.items() if not texts]
    # Beside *, a misspelt value would silently be given the wrong meaning.
    if unmatched and (not new or EVERY_OTHER in changes):
        raise RocularError(
            f"`recode=`: {column!r} is never {listing(map(repr, unmatched), 'or')}. It holds "
            f"{values}."
        )
    if EVERY_OTHER in changes:
        new = dict.fromkeys(filter(None, values.texts), changes[EVERY_OTHER]) | new
    return new, unmatched
