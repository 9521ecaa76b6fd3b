"""Yes-or-no results of several test devices at several concentrations."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from rocular.data.arrays import Flags, Floats, freeze_arrays
from rocular.data.provenance import Provenance
from rocular.words import count_of


@dataclass(frozen=True, eq=False)
class DevicePanel:
    """Counts with a row for each device and a column for each level. Untested cells hold 0 and 0.

    Attributes:
        devices: The devices' labels, in natural order.
        levels: The concentrations, ascending.
        negative: The number of negative results.
        positive: The number of positive results.
        provenance: The file read, and what was noticed in it.
    """

    devices: tuple[str, ...]
    levels: Floats
    negative: Floats
    positive: Floats
    provenance: Provenance = field(default_factory=Provenance)

    def __post_init__(self) -> None:
        freeze_arrays(self)

    @cached_property
    def trials(self) -> Floats:
        """The number of results in each cell."""
        return self.negative + self.positive

    @cached_property
    def tested(self) -> Flags:
        """Whether each cell has a result."""
        return self.trials > 0

    @cached_property
    def shared(self) -> Flags:
        """Whether every device was tested at each level."""
        return np.asarray(self.tested.all(axis=0))

    def at_levels(self, chosen: Flags) -> Self:
        """Keep some levels, and the devices that were tested at any of them."""
        devices = np.flatnonzero(self.tested[:, chosen].any(axis=1))
        return replace(
            self,
            devices=tuple(self.devices[at] for at in devices),
            levels=self.levels[chosen],
            negative=self.negative[devices][:, chosen],
            positive=self.positive[devices][:, chosen],
        )

    def describe(self) -> str:
        """Count the devices, levels and results in one sentence."""
        lowest, highest = self.levels[[0, -1]]
        span = f"{lowest:g} to {highest:g}" if lowest < highest else f"{lowest:g}"
        untested = int((~self.tested).sum())
        return (
            f"{count_of(len(self.devices), 'device')} at {count_of(len(self.levels), 'level')} "
            f"({span}); {count_of(int(self.trials.sum()), 'result')}"
            + (f"; {count_of(untested, 'untested cell')}." if untested else ".")
        )
