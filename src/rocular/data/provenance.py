"""Where data came from, and what was noticed on the way in."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Source:
    """An input file, with the checksum of the bytes that were read."""

    path: Path
    sha256: str

    @property
    def name(self) -> str:
        """The path as given, less the folders of an absolute one, which can name a person."""
        return self.path.name if self.path.is_absolute() else str(self.path)


def without_folders(text: str, sources: Iterable[Source]) -> str:
    """Take the absolute folders of these inputs out of a sentence that is to be kept."""
    folders = {
        folder
        for source in sources
        if source.path.is_absolute()
        for folder in source.path.parents[:2]
        if folder.name
    }
    for folder in sorted(map(str, folders), key=len, reverse=True):
        text = text.replace(folder + os.sep, "")
    return text


@dataclass(frozen=True)
class Provenance:
    """The files behind some data, the warnings that reading them gave, and its counts in words."""

    sources: tuple[Source, ...] = ()
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __add__(self, other: Self) -> Self:
        return type(self)(
            tuple(dict.fromkeys(self.sources + other.sources)),
            tuple(dict.fromkeys(self.warnings + other.warnings)),
            tuple(dict.fromkeys(self.notes + other.notes)),
        )
