"""Studies that are well formed, but on which the analysis that was asked for would mislead."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Protocol

from rocular.data.study import Reading, Study
from rocular.data.thresholds import FEWEST_RATINGS, OTHER_SCALE, thresholds_of
from rocular.errors import RocularError
from rocular.words import listed_names

SUMMARY_NAME = re.compile(
    r"(?<![a-z])(average[ds]?|avg|mean|median|consensus|majority|pooled|overall|total|combined|"
    r"all[ _.-]*(readers|raters)|mittelwert|moyenne)(?![a-z])|^all$",
    re.IGNORECASE,
)
SYSTEM_NAME = re.compile(
    r"(?<![a-z])(a\.?i|cad[ex]?|cnn|algo(rithm)?|model|deep[ _.-]*learning|machine|software|"
    r"computer|detector|classifier|stand[ _.-]*alone)(?![a-z])",
    re.IGNORECASE,
)
# A person who read with a system's help.
_AIDED = re.compile(
    r"\+|(?<![a-z])(with(out)?|w/o?|no|plus)(?![a-z])|aided|assisted", re.IGNORECASE
)


class _Labelled(Protocol):
    @property
    def modality(self) -> str: ...
    @property
    def reader(self) -> str: ...


def refuse_false_readers(
    readings: Sequence[_Labelled], vouched: Collection[str | None], *, can_choose: bool = True
) -> None:
    """Refuse a summary of the readers, or a system, that would be averaged with the people.

    `vouched` holds the readers that the user has named, and so knows to be there.
    """
    panels: dict[str, list[str]] = {}
    named = {*vouched, *listed_names(filter(None, vouched))}
    for reading in readings:
        if reading.reader not in named:
            panels.setdefault(reading.modality, []).append(reading.reader)
    choose = "name the readers to keep with `readers=`, which may include it if it is a person"
    if not can_choose:
        choose = "leave it out with `where=`, or rename it with `recode=` if it is a person"
    for panel in panels.values():
        summaries = [reader for reader in panel if SUMMARY_NAME.search(reader)]
        if 0 < len(summaries) < len(panel):
            raise RocularError(
                f"The reader {summaries[0]!r} looks like a summary of the others, and counting it "
                f"would understate how readers differ. Delete its rows, or {choose}."
            )
        systems = [each for each in panel if SYSTEM_NAME.search(each) and not _AIDED.search(each)]
        if 0 < len(systems) < len(panel):
            raise RocularError(
                f"The reader {systems[0]!r} looks like a system, and would be averaged with the "
                f"people. To compare it with them, analyze with `standalone={systems[0]!r}`. "
                f"Otherwise {choose}."
            )


def refuse_threshold_off_scale(study: Study, given: Any, *, by_name: bool = True) -> None:
    """Refuse one threshold for readings on different scales, or one that is far from all.

    `by_name` says whether the command can give a reader a threshold of its own.
    """
    remedy = (
        "Give a reader or modality its own, as in `threshold='AI=0.5'`, beside one for the rest."
    )
    if not by_name:
        remedy = "Take one scale at a time, with `where=`."
    sharing: dict[float, list[Reading]] = {}
    for reading, threshold in thresholds_of(study, given).items():
        sharing.setdefault(threshold, []).append(reading)
    for threshold, readings in sharing.items():
        _refuse_off_scale(replace(study, readings=tuple(readings)), threshold, remedy)


def _refuse_off_scale(study: Study, threshold: float, remedy: str) -> None:
    sign = -1 if study.reversed_scale else 1
    ranges = {
        reading.name: (float(ratings.min()), float(ratings.max()))
        for reading in study.readings
        if len(ratings := sign * reading.ratings) >= FEWEST_RATINGS
        and ratings.min() < ratings.max()
    }
    if not ranges:
        return

    def described(name: str) -> str:
        return f"{name} rates from {ranges[name][0]:g} to {ranges[name][1]:g}"

    widths = {name: highest - lowest for name, (lowest, highest) in ranges.items()}
    narrowest, widest = min(widths, key=widths.__getitem__), max(widths, key=widths.__getitem__)
    lower = min(ranges, key=lambda name: ranges[name][1])
    higher = max(ranges, key=lambda name: ranges[name][0])
    distances = {
        name: max(lowest - threshold, threshold - highest) / widths[name]
        for name, (lowest, highest) in ranges.items()
    }
    farthest = max(distances, key=distances.__getitem__)
    # One who gives only 1 and 2 of 5 is far from the threshold too, but within another's range.
    (low, high), (lowest, highest) = ranges[farthest], ranges[widest]
    is_strict_reader = farthest != widest and lowest <= low and high <= highest and high >= 2
    if 1 < distances[farthest] < math.inf and not is_strict_reader:
        problem = described(farthest)
    elif ranges[lower][1] <= ranges[higher][0]:
        problem = f"{described(lower)}, and {described(higher)}"
    # Logits of any spread share their zero.
    elif widths[widest] > OTHER_SCALE * widths[narrowest] and threshold:
        problem = f"{described(narrowest)}, and {described(widest)}"
    else:
        return
    raise RocularError(f"`threshold={threshold:g}` does not suit every scale: {problem}. {remedy}")
