"""Recognise a study's design from who read what, and state it in words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np

from rocular.data.arrays import Indices, overlapping_blocks
from rocular.data.study import Reading
from rocular.words import count_of

DesignName = Literal[
    "crossed",
    "missing readings",
    "split plot",
    "cases nested in readers",
    "cases nested in modalities",
    "cases nested in readers and modalities",
    "readers nested in modalities",
    "partly paired",
]

_MEANINGS: dict[DesignName, str] = {
    "crossed": "every reader read every case in every modality",
    "missing readings": "some readers did not read every case in every modality",
    "split plot": "groups of readers each read their own block of cases in every modality",
    "cases nested in readers": "each reader read their own cases in every modality",
    "cases nested in modalities": "each modality has its own cases",
    "cases nested in readers and modalities": "no case was read twice",
    "readers nested in modalities": "each modality has its own readers",
    "partly paired": "the modalities share only some of their cases or readers",
}


@dataclass(frozen=True)
class Design:
    """A design's name, and the case readings that its readers and blocks leave undone."""

    name: DesignName
    unread: int

    def describe(self) -> str:
        """State the design in one sentence."""
        sentence = f"Design: {self.name} ({_MEANINGS[self.name]})"
        if not self.unread:
            return f"{sentence}."
        return (
            f"{sentence}; {count_of(self.unread, 'unread case')} left out, not counted as missed."
        )


def recognise_design(readings: Sequence[Reading]) -> Design:
    """Name the design. The name informs the user; the test works from the readings themselves."""
    modalities = _cases_by(readings, [reading.modality for reading in readings])
    readers = _cases_by(readings, [reading.reader for reading in readings])
    everything = len(_union(modalities.values()))
    done = sum(len(reading.cases) for reading in readings)
    unread_in_modality = sum(len(modalities[each.modality]) for each in readings) - done

    if len(modalities) > 1 and len(readers) == len(readings):
        return Design("readers nested in modalities", unread_in_modality)
    if done == everything * len(modalities) * len(readers):
        return Design("crossed", 0)
    if len(modalities) > 1 and done == everything:
        nested_twice = len(readers) > 1
        name: DesignName = "cases nested in modalities"
        return Design("cases nested in readers and modalities" if nested_twice else name, 0)
    if len(modalities) > 1 and _total(modalities.values()) == everything:
        return Design("cases nested in modalities", unread_in_modality)
    if _some_pair_is_unpaired(readings, modalities):
        return Design("partly paired", unread_in_modality)
    blocks = _blocks(list(readers.values()))
    unread = sum(map(len, blocks)) * len(modalities) - done
    distinct_blocks = len({int(block[0]) for block in blocks})
    if distinct_blocks == 1:
        return Design("missing readings", unread)
    return Design(
        "cases nested in readers" if distinct_blocks == len(readers) else "split plot", unread
    )


def cases_read(readings: Iterable[Reading]) -> Indices:
    """The cases that are in at least one of these readings."""
    return _union(reading.cases for reading in readings)


def _cases_by(readings: Sequence[Reading], labels: list[str]) -> dict[str, Indices]:
    members: dict[str, list[Indices]] = {}
    for label, reading in zip(labels, readings, strict=True):
        members.setdefault(label, []).append(reading.cases)
    return {label: _union(sets) for label, sets in members.items()}


def _union(case_sets: Iterable[Indices]) -> Indices:
    # Complete readings share one array, which spares a crossed study all the work.
    distinct = list({id(cases): cases for cases in case_sets}.values())
    if len(distinct) == 1:
        return distinct[0]
    present = np.zeros(max(cases[-1] for cases in distinct) + 1, bool)
    for cases in distinct:
        present[cases] = True
    return np.flatnonzero(present)


def _total(case_sets: Iterable[Indices]) -> int:
    return sum(map(len, case_sets))


def _some_pair_is_unpaired(readings: Sequence[Reading], modalities: dict[str, Indices]) -> bool:
    """Whether two modalities share no reader, or less than four fifths of their cases."""
    panels = {name: {r.reader for r in readings if r.modality == name} for name in modalities}
    for one, other in combinations(modalities, 2):
        both = [modalities[one], modalities[other]]
        either = len(_union(both))
        if panels[one].isdisjoint(panels[other]) or _total(both) - either < 0.8 * either:
            return True
    return False


def _blocks(case_sets: list[Indices]) -> list[Indices]:
    """Give each reader the block of cases that they and the readers who overlap with them read."""
    block_of = overlapping_blocks(case_sets, max(cases[-1] for cases in case_sets) + 1)
    numbers = [int(block_of[cases[0]]) for cases in case_sets]
    blocks = {number: np.flatnonzero(block_of == number) for number in set(numbers)}
    return [blocks[number] for number in numbers]
