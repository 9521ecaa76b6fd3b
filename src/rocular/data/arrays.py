"""Array types, and the few array routines that every layer uses."""

from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]


def freeze_arrays(record: Any) -> None:
    """Make the arrays of a frozen dataclass read-only too."""
    for field in fields(record):
        value = getattr(record, field.name)
        if isinstance(value, np.ndarray):
            value.setflags(write=False)


def sum_by(group: Indices, values: Floats | None, groups: int) -> Floats:
    """Add up the values in each group, or count the members if there are no values."""
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def highest_by(group: Indices, values: Floats, groups: int) -> Floats:
    """Take the highest value in each group, and NaN where a group has none."""
    highest = np.full(groups, np.nan)
    np.fmax.at(highest, group, values)
    return highest


def ratio(numerator: Floats | float, denominator: Floats | float) -> Floats:
    """Divide by a count or a total weight, giving NaN where there is nothing to divide by."""
    # Subtracting fractional weights leaves rounding error where zero is meant.
    return np.asarray(numerator / np.where(np.abs(denominator) > 1e-9, denominator, np.nan))


def rows_by(group: Indices, groups: int) -> list[Indices]:
    """List the positions of each group's members, in their original order."""
    # NumPy sorts 16-bit integers in linear time.
    small = group.astype(np.int16, copy=False) if groups < 2**15 else group
    order = np.argsort(small, kind="stable")
    return np.split(
        order, np.searchsorted(small, np.arange(1, groups, dtype=small.dtype), sorter=order)
    )


def first_repeat(keys: Indices) -> tuple[int, int] | None:
    """Find the first position whose key came earlier, and return (earlier, that position)."""
    ordered = np.sort(keys)
    if not np.any(ordered[1:] == ordered[:-1]):
        return None
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    repeat = int(np.argmax(first[inverse] != np.arange(len(keys))))
    return int(first[inverse[repeat]]), repeat
