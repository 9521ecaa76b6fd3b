"""The box around a COCO segmentation: polygons, or run lengths of a mask stored by columns."""

from typing import Any

import numpy as np


def box_around(segmentation: Any) -> list[float] | None:
    """Give [x, y, width, height], or None if this is no segmentation."""
    try:
        if isinstance(segmentation, dict):
            return _box_of_runs(segmentation["counts"], int(segmentation["size"][0]))
        corners = np.concatenate(segmentation).astype(np.float64).reshape(-1, 2)
        return [*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist()]
    except (TypeError, ValueError, LookupError, OverflowError):
        return None


def _box_of_runs(counts: str | list[int], height: int) -> list[float] | None:
    """Runs of background and of object alternate, down each column in turn."""
    ends = np.cumsum(_unpacked(counts) if isinstance(counts, str) else counts, dtype=np.int64)
    first, last = ends[:-1:2], ends[1::2] - 1
    filled = first <= last
    if not filled.any() or height < 1:
        return None
    (left, top), (right, bottom) = divmod(first[filled], height), divmod(last[filled], height)
    if np.any(left < right):
        # A run that passes into the next column touches the bottom and the top.
        top, bottom = np.array([0]), np.array([height - 1])
    x, y = int(left.min()), int(top.min())
    return [x, y, int(right.max()) + 1 - x, int(bottom.max()) + 1 - y]


def _unpacked(text: str) -> list[int]:
    """Decode run lengths that are packed as text.

    Each character, less 48, holds five bits of a signed number, the lowest first, and a sixth that
    says that more follow. From the fourth on, a number is the change from two runs before.
    """
    counts: list[int] = []
    number = bits = 0
    for code in (ord(character) - 48 for character in text):
        number, bits = number + ((code % 32) << bits), bits + 5
        if code < 32:
            signed = number - (1 << bits) if code >= 16 else number
            counts.append(signed + (counts[-2] if len(counts) > 2 else 0))
            number = bits = 0
    return counts
