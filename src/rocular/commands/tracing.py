"""A study's curves of one kind, grouped for drawing. Nothing is computed until it is needed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rocular.data.arrays import Floats
from rocular.data.study import Reading, Study
from rocular.empirical.curves import KINDS, Curve, average_curve, empirical_curve
from rocular.errors import RocularError
from rocular.mrmc.bands import confidence_band
from rocular.options.choices import CurveKind, Fixed
from rocular.options.shared import Seed
from rocular.report.curve_plot import CurveFamily, draw_curves
from rocular.report.document import Chart
from rocular.words import named, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BAND_POINTS = 100


@dataclass(frozen=True)
class Banding:
    """The options of confidence bands."""

    level: float
    fixed: Fixed | None
    rng: Seed
    classic: bool = False


@dataclass(frozen=True, eq=False)
class Tracing:
    """The curves of a study. A standalone system is kept out of its modality's average."""

    study: Study
    kind: CurveKind
    banding: Banding | None = None
    standalone: str | None = None

    @property
    def is_possible(self) -> bool:
        """Whether some reading has the cases that this kind of curve needs."""
        return any(
            each.diseased.any() and (self.kind == "froc" or not each.diseased.all())
            for each in self.study.readings
        )

    @cached_property
    def curves(self) -> dict[tuple[str, str], Curve]:
        """The curve of each modality and reader that has one."""
        kind = KINDS[self.kind]
        if not self.is_possible:
            needs = "diseased cases" if self.kind == "froc" else "cases of both classes"
            raise RocularError(
                f"The {kind.name} curve needs {needs}, and no reading has them. The study has "
                f"{self.study.describe()}"
            )
        return {
            (reading.modality, reading.reader): found
            for reading in self.study.readings
            if (found := empirical_curve(reading, kind))
        }

    @cached_property
    def families(self) -> list[CurveFamily]:
        """Each modality's curves with their average, and then the standalone system's."""
        drawn = [
            each for each in self.study.readings if (each.modality, each.reader) in self.curves
        ]
        panels: dict[str, list[Reading]] = {}
        for each in drawn:
            if each.reader != self.standalone:
                panels.setdefault(each.modality, []).append(each)
        return [self._family(modality, panel) for modality, panel in panels.items()] + [
            self._family(each.reader, [each]) for each in drawn if each.reader == self.standalone
        ]

    def chart(self) -> Chart:
        """The figure of the curves."""
        kind = KINDS[self.kind]
        caption = f"Empirical {kind.name} curves."
        if len(self.study.readings) > len(self.study.modalities):
            caption += " Bold lines are averages over readers, and faint lines single readers."
        if self.banding:
            caption += f" Shading shows pointwise {percent(self.banding.level)} confidence bands."
        return Chart("curves", caption, self._draw)

    def _draw(self, ax: "Axes") -> None:
        draw_curves(ax, KINDS[self.kind], self._for_legend())

    def _for_legend(self) -> list[CurveFamily]:
        """The families under names that say what they are: "Readers", or "modality 2"."""
        panels = self.families if self.standalone is None else self.families[:-1]
        names = [named("modality", family.name) for family in panels]
        if len(self.study.modalities) == 1:
            names = ["Readers" if len(panels[0].readers) > 1 else names[0]]
        renamed = [replace(family, name=name) for family, name in zip(panels, names, strict=True)]
        return renamed + self.families[len(panels) :]

    def _family(self, name: str, readings: list[Reading]) -> CurveFamily:
        curves = [self.curves[each.modality, each.reader] for each in readings]
        average = average_curve(curves)
        return CurveFamily(name, curves, average, self._band(readings, average))

    def _band(
        self, readings: list[Reading], average: tuple[Floats, Floats]
    ) -> tuple[Floats, Floats, Floats] | None:
        if self.banding is None:
            return None
        # Curves are steepest at the left, so the points are closest there.
        x = average[0][-1] * np.linspace(0, 1, _BAND_POINTS + 1)[1:] ** 1.5
        lower, upper = confidence_band(
            self.study.truth,
            readings,
            KINDS[self.kind].count,
            x,
            level=self.banding.level,
            fixed=self.banding.fixed if len(readings) > 1 else None,
            classic=self.banding.classic,
            rng=self.banding.rng,
        )
        if self.kind in ("roc", "afroc", "wafroc"):
            lower[-1] = upper[-1] = 1
        return x, lower, upper
