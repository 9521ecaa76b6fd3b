"""The macro average: the mean of one figure of merit over the findings that cases belong to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rocular.data.arrays import Flags, Floats, Indices
from rocular.data.study import Reading
from rocular.data.subsets import repeat_cases
from rocular.empirical.figure_of_merit import CaseGroups, FigureOfMerit


@dataclass(frozen=True, eq=False)
class MacroAverage(FigureOfMerit):
    """The plain mean of some figures of merit, each on the cases at its own positions."""

    parts: Sequence[tuple[FigureOfMerit, Indices]]

    @classmethod
    def of_reading(
        cls,
        reading: Reading,
        findings: Sequence[Flags],
        make_fom: Callable[[Reading], FigureOfMerit],
    ) -> Self:
        """Split a reading by flags that mark each finding's cases in the whole study."""
        owns = (each[reading.cases] for each in findings)
        return cls(
            [
                (make_fom(repeat_cases(reading, own.astype(np.intp))), np.flatnonzero(own))
                for own in owns
            ]
        )

    def value(self, case_weights: Floats | None = None) -> float:
        """The mean of the parts."""
        weights = (None if case_weights is None else case_weights[at] for _, at in self.parts)
        return float(
            np.mean([fom.value(own) for (fom, _), own in zip(self.parts, weights, strict=True)])
        )

    def values(self, case_weights: Floats) -> Floats:
        """The same under each column of weights."""
        return np.asarray(np.mean([fom.values(case_weights[at]) for fom, at in self.parts], axis=0))

    def left_out(self, groups: CaseGroups) -> Floats:
        """A group takes its cases from every part."""
        return np.asarray(
            np.mean([fom.left_out(groups.among(at)) for fom, at in self.parts], axis=0)
        )

    def influence(self, groups: CaseGroups) -> Floats | None:
        """The mean of the parts' influences, if each has one."""
        found = [fom.influence(groups.among(at)) for fom, at in self.parts]
        known = [each for each in found if each is not None]
        return np.mean(known, axis=0) if len(known) == len(found) else None

    def cautions(self) -> list[str]:
        """Those of any part."""
        return list(dict.fromkeys(each for fom, _ in self.parts for each in fom.cautions()))
