"""Yes-or-no results of several test devices at several concentrations."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from rocular.data.arrays import Flags, Floats, Indices, freeze_arrays, rows_by, sum_by
from rocular.data.provenance import Provenance
from rocular.words import count_of

# The facets whose groups are a sample of those in use, so that their scatter is part of the error.
RANDOM_FACETS = ("lot", "participant", "operator", "round")
NO_GROUP = NOT_STATED = -1


@dataclass(frozen=True, eq=False)
class Facet:
    """A part of the measurement system other than device and sample, such as the lot.

    Attributes:
        heading: The user's name for it.
        labels: The groups' labels.
        group: Each row's position in `labels`, or `NO_GROUP`.
    """

    heading: str
    labels: pl.Series
    group: Indices


@dataclass(frozen=True, eq=False)
class Results:
    """The rows that a panel was added up from.

    Attributes:
        device: Each row's position among the devices.
        concentration: Its level; NaN for a sample that has only an expected result.
        expected: 1 if the sample should be positive, 0 if negative, or `NOT_STATED`.
        negative: Its negative results.
        positive: Its positive results.
        invalid: Its invalid tests.
        facets: Those of `RANDOM_FACETS` that the table has, and any other that was asked for.
    """

    device: Indices
    concentration: Floats
    expected: Indices
    negative: Floats
    positive: Floats
    invalid: Floats
    facets: Mapping[str, Facet]

    @cached_property
    def trials(self) -> Floats:
        """The valid results of each row."""
        return self.negative + self.positive

    def sides_by_level(self, claims: Floats, negative_up_to: float) -> Indices:
        """1 from the device's claim up, 0 up to `negative_up_to`, and `NOT_STATED` between."""
        sides = [self.concentration >= claims[self.device], self.concentration <= negative_up_to]
        return np.select(sides, [1, 0], NOT_STATED)

    def sides(self, claims: Floats, negative_up_to: float) -> Indices:
        """What each row's results should be: as the table says, or else by their level."""
        by_level = self.sides_by_level(claims, negative_up_to)
        return np.where(self.expected == NOT_STATED, by_level, self.expected)

    def subset(self, kept: Flags | Indices) -> Self:
        """Keep some rows."""
        return type(self)(
            self.device[kept],
            self.concentration[kept],
            self.expected[kept],
            self.negative[kept],
            self.positive[kept],
            self.invalid[kept],
            {name: replace(facet, group=facet.group[kept]) for name, facet in self.facets.items()},
        )


@dataclass(frozen=True, eq=False)
class DevicePanel:
    """Counts with a row for each device and a column for each level. Untested cells hold 0 and 0.

    Attributes:
        devices: The devices' labels, in natural order.
        levels: The concentrations, ascending.
        negative: The number of negative results.
        positive: The number of positive results.
        results: The rows behind those counts.
        claims: The level from which each device claims to be positive; NaN if it has none.
        unit: The concentrations' unit, if the table gives it.
        quantitative: If not, the levels 0 and 1 stand for expected negative and expected positive.
        by: The facets whose groups are to be measured.
        provenance: The file read, and what was noticed in it.
    """

    devices: tuple[str, ...]
    levels: Floats
    negative: Floats
    positive: Floats
    results: Results
    claims: Floats
    unit: str = ""
    quantitative: bool = True
    by: tuple[str, ...] = ()
    provenance: Provenance = field(default_factory=Provenance)

    def __post_init__(self) -> None:
        freeze_arrays(self)

    @classmethod
    def from_results(cls, devices: tuple[str, ...], results: Results, claims: Floats) -> Self:
        """Add up the rows of each device and level."""
        rows = results.subset((results.trials > 0) & np.isfinite(results.concentration))
        levels, level = np.unique(rows.concentration, return_inverse=True)
        cell, size = rows.device * len(levels) + level, len(devices) * len(levels)
        negative, positive = (
            sum_by(cell, counts, size).reshape(len(devices), len(levels))
            for counts in (rows.negative, rows.positive)
        )
        return cls(devices, levels, negative, positive, results, claims)

    @cached_property
    def trials(self) -> Floats:
        """The number of results in each cell."""
        return self.negative + self.positive

    @cached_property
    def tested(self) -> Flags:
        """Whether each cell has a result."""
        return self.trials > 0

    @cached_property
    def stated(self) -> Flags:
        """For negative and then positive, whether each cell has a result that is so expected."""
        rows, stated = self.results, np.zeros((2, *self.trials.shape), bool)
        at = (rows.expected != NOT_STATED) & (rows.trials > 0) & np.isfinite(rows.concentration)
        level = np.searchsorted(self.levels, rows.concentration[at])
        stated[rows.expected[at], rows.device[at], level] = True
        return stated

    def sides(self, below: Flags, above: Flags) -> tuple[Flags, Flags]:
        """Move cells to the side that the table expects, or to neither if it expects both."""
        negative, positive = self.stated
        return (below | negative) & ~positive, (above | positive) & ~negative

    @cached_property
    def rows_of_device(self) -> list[Indices]:
        """The positions of each device's rows in `results`."""
        return rows_by(self.results.device, len(self.devices))

    def by_device(self, values: Floats) -> Floats:
        """Add up a value of each row of `results` for each device."""
        return sum_by(self.results.device, values, len(self.devices))

    def at_levels(self, chosen: Flags) -> Self:
        """Keep some levels, and the devices that were tested at any of them."""
        devices, rows = np.asarray(self.tested[:, chosen].any(axis=1)), self.results
        at_level = np.isin(rows.concentration, self.levels[chosen]) | np.isnan(rows.concentration)
        rows = rows.subset(at_level & devices[rows.device])
        return replace(
            self,
            devices=tuple(self.devices[at] for at in np.flatnonzero(devices)),
            levels=self.levels[chosen],
            negative=self.negative[devices][:, chosen],
            positive=self.positive[devices][:, chosen],
            results=replace(rows, device=(np.cumsum(devices) - 1)[rows.device]),
            claims=self.claims[devices],
        )

    def amount(self, concentration: float, digits: int = 6) -> str:
        """Write a concentration with its unit."""
        return f"{float(f'{concentration:.{digits}g}'):,g} {self.unit}".strip()

    def describe(self) -> str:
        """Count the devices, levels and results in one sentence."""
        lowest, highest = self.levels[[0, -1]]
        span = f"{lowest:g} to {self.amount(highest)}" if lowest < highest else self.amount(lowest)
        where = f"at {count_of(len(self.levels), 'level')} ({span})"
        if not self.quantitative:
            where = "on samples with an expected result"
        parts = [
            f"{count_of(len(self.devices), 'device')} {where}",
            count_of(int(self.results.trials.sum()), "result"),
        ]
        if invalid := int(self.results.invalid.sum()):
            parts.append(count_of(invalid, "invalid test"))
        if untested := int((~self.tested).sum()):
            parts.append(count_of(untested, "untested cell"))
        return "; ".join(parts) + "."
