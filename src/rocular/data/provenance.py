"""Where data came from, and what was noticed on the way in."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Source:
    """An input file, with the checksum of the bytes that were read."""

    name: str
    sha256: str


@dataclass(frozen=True)
class Provenance:
    """The files behind some data, and the warnings that reading them gave."""

    sources: tuple[Source, ...] = ()
    warnings: tuple[str, ...] = ()

    def __add__(self, other: Self) -> Self:
        return type(self)(
            tuple(dict.fromkeys(self.sources + other.sources)),
            tuple(dict.fromkeys(self.warnings + other.warnings)),
        )
