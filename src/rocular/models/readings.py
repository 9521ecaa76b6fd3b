"""Fit each model to each reading of a study or a counts table."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rocular.data.counts import CountedReading
from rocular.data.study import Reading
from rocular.models.estimators import Recipe
from rocular.models.fitter import Fit
from rocular.models.flags import Flag, in_order
from rocular.models.goodness import FalseMarkChecks, check_false_marks
from rocular.models.search_forms import FreeSearch, SearchOfMarks
from rocular.models.site_rate import site_rate_interval
from rocular.models.tables import Categories, Lesions, count_cases, count_marks
from rocular.options.choices import ModelName

_REJECTED_BELOW = 0.05


@dataclass(frozen=True, eq=False)
class FittedReading:
    """One model's fit to one reading.

    Attributes:
        reading: The reading.
        name: The model's name.
        cases: The reading's ROC table, with a category for every rating.
        fit: The fit; None if the reading lacks a class.
        se: The standard error of its area.
        site_rate: The profile interval of λ, where the lowest threshold was fitted.
        checks: The tests of the false marks, where they were all fitted.
    """

    reading: Reading | CountedReading
    name: ModelName
    cases: Categories
    fit: Fit | None = None
    se: float = math.nan
    site_rate: tuple[float, float] = (math.nan, math.nan)
    checks: FalseMarkChecks | None = None

    @property
    def labels(self) -> dict[str, str]:
        """The columns that name its row."""
        return {
            "modality": self.reading.modality,
            "reader": self.reading.reader,
            "model": self.name,
        }

    @property
    def lesions_marked(self) -> float:
        """The share of the lesions that have a mark, which only a study of marks can tell."""
        return float(self.reading.hit.mean()) if isinstance(self.reading, Reading) else math.nan

    @property
    def false_marks(self) -> float:
        """The false marks per non-diseased case, which only a study of marks can tell."""
        reading = self.reading
        if not isinstance(reading, Reading) or reading.diseased.all():
            return math.nan
        return float((~reading.diseased[reading.false_case]).sum() / (~reading.diseased).sum())

    @property
    def flags(self) -> list[Flag]:
        """The reasons to take care."""
        flags = set(self.fit.flags) if self.fit else {Flag.UNDEFINED}
        checks = self.checks
        if checks and min(checks.p_equal_rates, checks.p_poisson) < _REJECTED_BELOW:
            flags.add(Flag.ASSUMPTIONS)
        return in_order(flags)


def fit_reading(
    reading: Reading | CountedReading,
    recipes: Mapping[ModelName, Recipe],
    lesions: Lesions | None,
    level: float,
) -> Iterator[FittedReading]:
    """Fit each model in turn. `lesions` replaces what the reading says of its cases' lesions."""
    cases = count_cases(reading) if isinstance(reading, Reading) else Categories(reading.counts)
    if lesions is not None:
        cases = Categories(cases.counts, lesions)
    for name, recipe in recipes.items():
        if not cases.has_both_classes:
            yield FittedReading(reading, name, cases)
            continue
        marks = checks = None
        if isinstance(recipe.model, SearchOfMarks) and isinstance(reading, Reading):
            marks, checks = count_marks(reading), check_false_marks(reading)
        fit = recipe.fit(cases, marks)
        site_rate = (math.nan, math.nan)
        if isinstance(recipe.model, FreeSearch):
            site_rate = site_rate_interval(recipe.model, fit, level)
        yield FittedReading(reading, name, cases, fit, recipe.area_error(fit), site_rate, checks)
