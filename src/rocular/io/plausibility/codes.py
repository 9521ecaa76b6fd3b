"""Codes that stand where a value is missing, and would otherwise be taken for one."""

import re

import numpy as np
import polars as pl

from rocular.data.arrays import Floats
from rocular.io.columns import plain
from rocular.io.numbers import BLANK_WORDS
from rocular.io.table import Labels, Table

_NUMERIC_CODES = (-9999, -999, -99, -9, 9, 77, 88, 98, 99, 777, 888, 998, 999, 9999, 99999)
_UNKNOWN = re.compile(
    r"unknown|unk|missing|not ?(known|available|recorded|applicable)|n/?k|tbd|anon(ymous)?|[-–—?]+"
)


def refuse_rating_codes(table: Table, ratings: Floats) -> None:
    """Refuse a rating such as 999 that lies far outside the scale of all the others."""
    ends = np.fmin.reduce(ratings, initial=0), np.fmax.reduce(ratings, initial=0)
    if not np.isin(ends, _NUMERIC_CODES).any():
        return
    values = np.unique(ratings[np.isfinite(ratings)])
    is_code = np.isin(values, _NUMERIC_CODES)
    scale = values[~is_code]
    if len(scale) < 2:
        return
    lowest, highest = scale[0], scale[-1]
    codes = values[is_code]
    far = np.maximum(codes - highest, lowest - codes) > 2 * (highest - lowest)
    # A 9 is far only from a short scale of categories, such as 1 to 5.
    is_short = len(scale) > 2 and np.isin(scale, range(6)).all()
    far = np.where(codes == 9, is_short, far | ((codes < 0) & (lowest >= 0)))
    first = f"{codes[far.argmax()]:g}" if len(codes) else ""
    table.refuse(
        np.isin(ratings, codes[far]),
        f"the rating {{rating}} lies far from the others, which run from {lowest:g} to "
        f"{highest:g}. If it is a code for a missing value, make it blank with "
        f"`recode='rating:{first}='`. If it is a rating, recode it to a value next to theirs, "
        "which changes no area.",
    )


def refuse_incomplete_assessment(table: Table, column: str, ratings: Floats) -> None:
    """Refuse BI-RADS 0 and its like, which means "incomplete" and is not the lowest suspicion."""
    cells, named = table.frame[column], "rads" in plain(table.headings.get(column, column))
    if not named and not cells.dtype.is_numeric():
        named = cells.unique().cast(pl.String).str.contains(r"(?i)rads|^4[abc]\b").any()
    # A column of 0 and 1 holds calls, and one that passes 6 is on some other scale.
    if named and 1 < np.fmax.reduce(ratings, initial=0) <= 6 and np.any(ratings == 0):
        at = int(np.argmax(ratings == 0))
        phrase = f"rating:{table.cell(at, column)}="
        raise table.error(
            at,
            "BI-RADS 0 means incomplete, and has no place in the order of the other categories. "
            f"Give it the rating that it counts as, as `recode='{phrase}3.5'` does for a recall, "
            f"or count it as unread with `recode='{phrase}'`.",
        )


def refuse_unknown_cluster(table: Table, clusters: Labels) -> None:
    """Refuse a label such as "unknown", which would make one cluster of unrelated cases."""
    names = clusters.names.str.to_lowercase()
    unknown = names.is_in(BLANK_WORDS) | names.str.contains(f"^({_UNKNOWN.pattern})$")
    wrong = unknown.to_numpy().copy()
    # A number is a code only if it has far more rows than any true cluster.
    sizes, numbers = np.bincount(clusters.codes), names.cast(float, strict=False).to_numpy()
    if len(sizes) > 2 and np.isin(numbers[sizes.argmax()], (*_NUMERIC_CODES, -1, 0)):
        second, first = np.sort(sizes)[-2:]
        wrong[sizes.argmax()] = first > 3 * second
    table.refuse(
        wrong[clusters.codes],
        "the cluster {cluster} seems to mean that it is not known, and would join unrelated cases. "
        "Make each such case a cluster of its own with `recode=`, by giving that label an empty "
        "value; or leave them out with `where=`.",
    )
