"""Notice a split-plot study that came without its list of readings.

Taking such a study as crossed would count every case in another reader's block as missed.
"""

import math
from collections.abc import Mapping

import numpy as np

from rocular.data.arrays import Indices
from rocular.errors import RocularError

# The chance of asking for the readings of a crossed study whose readers mark at random.
# Real readers tend to mark the same cases, so for them it is far smaller.
FALSE_ALARM_RATE = 0.01


def refuse_separate_blocks(
    source: str, rows_of: Mapping[tuple[str, str], Indices], case: Indices, cases: int
) -> None:
    """Refuse marks of which two readings share far fewer cases than chance would give."""
    pairs = list(rows_of)
    marked = np.stack(
        [np.packbits(np.bincount(case[rows], minlength=cases) > 0) for rows in rows_of.values()]
    )
    counts = np.bitwise_count(marked).sum(axis=1, dtype=np.int64)
    comparisons = math.comb(len(pairs), 2)
    for one in range(len(pairs) - 1):
        # Where chance gives less than one shared case, sharing none is no sign of anything.
        if counts[one] * counts.max() < cases:
            continue
        shared = np.bitwise_count(marked[one] & marked).sum(axis=1, dtype=np.int64)
        shortfall = counts[one] * counts / cases / 2 - shared
        shortfall[one] = 0
        other = int(shortfall.argmax())
        if shortfall[other] <= 0:
            continue
        chance = _chance_of_sharing(int(shared[other]), int(counts[one]), int(counts[other]), cases)
        if chance * comparisons < FALSE_ALARM_RATE:
            first, second = (
                f"reader {r!r} in modality {m!r}" for m, r in (pairs[one], pairs[other])
            )
            raise RocularError(
                f"{source}: the marks fall on separate blocks of cases. Of the {counts[one]} cases "
                f"marked by {first} and the {counts[other]} marked by {second}, {shared[other]} "
                "are the same. Say who read what, so that unread cases do not count as missed: "
                "add readings.csv (modality, reader, case), or to a JAFROC Truth sheet the "
                "columns ReaderID, ModalityID and Paradigm."
            )


def _chance_of_sharing(at_most: int, one: int, other: int, cases: int) -> float:
    """The hypergeometric chance that two random sets of cases share no more than this."""
    return sum(
        math.exp(
            _log_choose(one, shared)
            + _log_choose(cases - one, other - shared)
            - _log_choose(cases, other)
        )
        for shared in range(max(0, one + other - cases), at_most + 1)
    )


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
