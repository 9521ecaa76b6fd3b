"""Everything that is computed for a panel of devices, before any of it is put into words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocular.data.arrays import Floats
from rocular.data.panel import DevicePanel
from rocular.options.choices import Weighting
from rocular.rasch_model.fit import NoScale
from rocular.rasch_roc import classical
from rocular.rasch_roc.hit_rates import Bracket, HitCurve, fit_hit_curve
from rocular.rasch_roc.noise import Noise, measure_noise
from rocular.rasch_roc.regression import LINKS
from rocular.rasch_roc.scales import Scale, ZRoc, fit_scale, z_roc
from rocular.rasch_roc.scorings import CORRECT, FPR, NEGATIVE, POSITIVE, TPR, score_panel


@dataclass(frozen=True, eq=False)
class Assessment:
    """A panel and the options of its analysis. Each part is computed when it is first wanted.

    Attributes:
        panel: The counts.
        limit: The concentration from which a result should be positive, if there is one.
        weighting: Whether each result or each cell counts equally in the Rasch fits.
        published_orientation: Whether the cumulative TPR axis is 1 − TPR, as in the article.
        extreme_levels: Whether extreme levels take part in the lines.
    """

    panel: DevicePanel
    limit: float | None
    weighting: Weighting = "counts"
    published_orientation: bool = False
    extreme_levels: bool = False

    @cached_property
    def noise(self) -> Noise:
        """The variance of each cell."""
        return measure_noise(self.panel)

    @cached_property
    def error_rates(self) -> dict[str, classical.DeviceRate]:
        """The rates that devices are ranked by; empty if there can be no fair ranking."""
        if self.limit is None:
            return {}
        return classical.error_rates(self.panel, self.noise, self.limit)

    @cached_property
    def areas(self) -> dict[str, classical.DeviceRate]:
        """The ROC areas on each device's own levels, and on the shared levels."""
        return {
            "auc": classical.roc_areas(self.panel, self.noise),
            "shared_auc": classical.roc_areas(self.panel, self.noise, shared=True),
        }

    @cached_property
    def linacre(self) -> tuple[Floats, Floats]:
        """The slope and the intercept of each device's Linacre line."""
        slopes, intercepts = np.array(classical.linacre_lines(self.panel)).T
        return slopes, intercepts

    @cached_property
    def fits(self) -> dict[str, Scale | NoScale]:
        """The fit under each scoring, or why there is none."""
        panel = self.panel
        counts_positives = {POSITIVE: True, TPR: True, FPR: False} | (
            {} if self.limit is None else {CORRECT: panel.levels >= self.limit}
        )
        fits: dict[str, Scale | NoScale] = {}
        for name, counted in counts_positives.items():
            cumulative = name in (TPR, FPR)
            scored = score_panel(panel, counted, cumulative=cumulative, weighting=self.weighting)
            fit = fit_scale(panel, scored, self.noise)
            if isinstance(fit, Scale) and self.extreme_levels:
                fit = fit.with_extreme_levels()
            mirror = fit.mirrored() if isinstance(fit, Scale) else fit
            fits[name] = mirror if name == TPR and self.published_orientation else fit
            if name == POSITIVE:
                fits[NEGATIVE] = mirror
        return fits

    @cached_property
    def scales(self) -> dict[str, Scale]:
        """The scorings that could be fitted."""
        return {name: fit for name, fit in self.fits.items() if isinstance(fit, Scale)}

    @cached_property
    def z_roc(self) -> ZRoc | None:
        """The z-ROC lines, if both cumulative scorings could be fitted."""
        both = TPR in self.scales and FPR in self.scales
        return z_roc(self.scales[TPR], self.scales[FPR]) if both else None

    @cached_property
    def hit_curves(self) -> dict[tuple[int, str], HitCurve | Bracket]:
        """The hit-rate curve of each device under each link."""
        return {
            (device, name): fit_hit_curve(self.panel, device, link, self.noise.scatter)
            for device in range(len(self.panel.devices))
            for name, link in LINKS.items()
        }

    @cached_property
    def alternatives_to_auc(self) -> dict[str, Floats]:
        """Each measure that the article sets against the ROC area, and those that we add."""
        measures = {"linacre-intercept": self.linacre[1]}
        if self.z_roc:
            measures["zroc-intercept"] = self.z_roc.intercept
        measures |= {
            name: s.fitted_abilities for name, s in self.scales.items() if name != NEGATIVE
        }
        if self.z_roc:
            sign = -1 if self.published_orientation else 1
            measures["tpr-minus-fpr"] = sign * measures[TPR] - measures[FPR]
        return measures
