"""The result of `rocular.score`."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from rocular.commands.result import Result
from rocular.commands.score.inputs import Inputs
from rocular.commands.score.tables import curve_groups, fates_table, misses_table
from rocular.commands.score.text import CHALLENGE_SCORES, describe_methods
from rocular.data.arrays import Floats
from rocular.data.study import Study
from rocular.empirical import curve_counts
from rocular.empirical.heights import CPM_RATES
from rocular.options.choices import RuleName
from rocular.report.document import Chart, Methods, Section
from rocular.report.froc_plot import FrocFamily, draw_froc
from rocular.scoring.outcome import Outcome
from rocular.scoring.performance import BAND_RATES
from rocular.words import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROWS_IN_TABLES = 200_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scoring(Result):
    """Marks scored against lesions.

    `study`, `fates` and `misses` can run to millions of rows, and are not part of the JSON.

    Attributes:
        rule: The name of the matching rule.
        criterion: What counted as a hit, and how the rule settled conflicts, in words.
        summary: For each modality and reader: cases, diseased_cases, lesions, hits, missed,
            false_marks, marked_cases, marks, duplicates, ignored, capped, the seven
            sensitivities, cpm with cpm_lower and cpm_upper, average_precision and auc; and
            challenge_score under "camelyon16" and "picai".
        sensitivities: modality, reader, rate, value, lower and upper.
    """

    title = "Marks scored against lesions"

    rule: RuleName
    criterion: str
    summary: pl.DataFrame
    sensitivities: pl.DataFrame
    _study: Study
    _inputs: Inputs
    _outcome: Outcome
    _bands: Floats

    @property
    def study(self) -> Study:
        """The hits and false marks, for `analyze`, `curve` and `fit`."""
        return self._study

    @cached_property
    def fates(self) -> pl.DataFrame:
        """What became of each mark: hit, false, duplicate, ignored or capped.

        The columns are file, row, modality, reader, case, the mark's centre, rating, fate, and
        for a hit or a duplicate the lesion with its distance or overlap.
        """
        return fates_table(self._inputs, self._outcome, reversed_scale=self._study.reversed_scale)

    @cached_property
    def misses(self) -> pl.DataFrame:
        """The lesions that each reading missed: modality, reader, case, lesion and attributes."""
        return misses_table(self._study, self._inputs)

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """The named tables; with `fates` and `misses`, unless they would swamp a workbook."""
        if sum(self.summary["marks"] + self.summary["missed"]) > MOST_ROWS_IN_TABLES:
            return super().tables
        return super().tables | {"fates": self.fates, "misses": self.misses}

    def sections(self) -> list[Section]:
        """The figures, the sensitivities, and the counts behind them."""
        interval = f"{percent(self.options['confidence_level'])} interval"
        labels = ["modality", "reader"]
        if (self.summary["modality"] == self.summary["reader"]).all():
            labels = ["reader"]
        return [self._figures(labels, interval), self._rates(labels, interval), self._tally(labels)]

    def charts(self) -> list[Chart]:
        """The FROC curves over the rates of the CPM."""

        def draw(ax: "Axes") -> None:
            draw_froc(ax, self._families())

        caption = "FROC curves on a logarithmic axis. Points mark the seven rates of the CPM."
        if any(len(group) > 1 for group in curve_groups(self._study).values()):
            caption += " Bold lines are means over readers, and faint lines single readers."
        if self.options["draws"]:
            caption += (
                f" Bands are pointwise {percent(self.options['confidence_level'])} bootstrap "
                "intervals over cases, for these readers."
            )
        caption += " A dotted end lies past the last mark, where the curve is taken as level."
        return [Chart("froc", caption, draw, (5.6, 4.6))]

    def methods(self) -> Methods:
        """The rule, the figures and the bootstrap."""
        return describe_methods(self.criterion, self.options, self._study)

    def _figures(self, labels: list[str], interval: str) -> Section:
        bounds = ["cpm_lower", "cpm_upper"] if self.options["draws"] else []
        headings = {"cpm": "CPM", "cpm_lower": interval, "auc": "Case AUC"}
        rows = self.summary.select(*labels, "cpm", *bounds, "average_precision", "auc")
        if self.rule not in CHALLENGE_SCORES:
            return Section("Detection", rows, headings=headings)
        name, meaning = CHALLENGE_SCORES[self.rule]
        rows = rows.with_columns(self.summary["challenge_score"])
        note = f"The {name} is {meaning}."
        return Section("Detection", rows, note, headings | {"challenge_score": name})

    def _rates(self, labels: list[str], interval: str) -> Section:
        rates = [str(Fraction(rate)) for rate in CPM_RATES]
        if self.summary.height == 1:
            bounds = ["lower", "upper"] if self.options["draws"] else []
            rows = self.sensitivities.select(pl.Series("rate", rates), "value", *bounds)
            headings = {"rate": "False marks per case", "value": "Sensitivity", "lower": interval}
            return Section("Sensitivity", rows, headings=headings)
        at = (pl.col("sensitivities").list.get(n).alias(rate) for n, rate in enumerate(rates))
        return Section("Sensitivity, by false marks per case", self.summary.select(*labels, *at))

    def _tally(self, labels: list[str]) -> Section:
        counts = ["cases", "lesions", "marks", "hits", "false_marks", "duplicates", "ignored"]
        counts += ["capped"] if self.rule == "luna16" else []
        note = "Capped marks were beyond the limit for their case." * (self.rule == "luna16")
        rows = self.summary.select(*labels, *counts)
        return Section("Counts", rows, note, {"false_marks": "False"})

    def _families(self) -> list[FrocFamily]:
        families = []
        for at, (name, group) in enumerate(curve_groups(self._study).items()):
            curves = [curve_counts.froc(self._study.readings[each]).points() for each in group]
            lower, upper = self._bands[:, at]
            families.append(FrocFamily(name, curves, (BAND_RATES, lower, upper)))
        return families
