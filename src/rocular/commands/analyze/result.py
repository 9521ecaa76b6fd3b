"""The result of `rocular.analyze`, and its tables as they are shown."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass

import polars as pl

from rocular.commands.analyze.charts import analysis_charts
from rocular.commands.analyze.methods import describe_methods
from rocular.commands.analyze.tables import Standalone
from rocular.commands.result import Result
from rocular.mrmc.components import Covariances
from rocular.mrmc.fit import MrmcFit
from rocular.mrmc.model import MrmcModel
from rocular.mrmc.one_sided import goal_scale
from rocular.mrmc.subgroups import Subgroups
from rocular.report.document import Chart, Methods, Section
from rocular.stats.estimates import FTest
from rocular.words import capitalised, p_value, percent

_VARIANCE_NOTE = (
    "var is one estimate's variance over cases. Two estimates covary by cov1 (same reader), cov2 "
    "(same modality) or cov3 (neither)."
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Analysis(Result):
    """The comparison of a study's modalities. The tables are Polars frames.

    Whatever was not asked for is None.

    Attributes:
        design: The design that was recognised, such as "crossed".
        scores: Each reader's estimate in each modality, with its interval over cases.
        modalities: Each modality's mean over readers, without a standalone system.
        differences: Each modality minus its reference.
        reader_differences: The same for each reader alone, and a system minus each reader.
        test: The test of all modalities at once; None with one modality.
        standalone: The standalone system minus the readers.
        noninferiority: Each difference against the margin: bound, one-sided p, and `shown`.
        goals: Each modality, or the system, against the goal: likewise.
        subgroup_modalities: Each modality's mean in each subgroup.
        subgroup_system: The standalone system's own estimate in each subgroup.
        subgroups: Each difference, or the system minus the readers, in each subgroup.
        interactions: The test of whether each of those differs between the subgroups.
        covariances: The mean covariances of the estimates over cases.
        variance_components: Those, and the variances that are due to readers.
        dbm: The analysis of variance of the pseudovalues.
    """

    title = "Reader study analysis"

    design: str
    scores: pl.DataFrame
    modalities: pl.DataFrame
    differences: pl.DataFrame
    reader_differences: pl.DataFrame
    test: FTest | None
    standalone: Standalone | None
    noninferiority: pl.DataFrame | None
    goals: pl.DataFrame | None
    subgroup_modalities: pl.DataFrame | None
    subgroup_system: pl.DataFrame | None
    subgroups: pl.DataFrame | None
    interactions: pl.DataFrame | None
    covariances: Covariances
    variance_components: pl.DataFrame
    dbm: pl.DataFrame | None
    _model: MrmcModel
    _fit: MrmcFit
    _subgroups: Subgroups | None

    def sections(self) -> list[Section]:
        """The tests that were asked for, the differences, the means, the readers, the variances."""
        label = capitalised(self._model.chosen.label)
        sections = [
            *self._one_sided_sections(),
            *self._standalone_sections(),
            self._section(
                "Differences (modality minus reference)",
                self.differences,
                "Difference",
                self._test_note(),
            ),
            self._section(f"{label} by modality", self.modalities, "Mean"),
            *self._subgroup_sections(label),
            self._section(f"{label} by reader", self.scores, "Value"),
            Section(
                "Variance components", self.variance_components, _VARIANCE_NOTE, {}, {"value": 6}
            ),
        ]
        if self.dbm is not None:
            decimals = {"sum_of_squares": 4, "mean_square": 5}
            sections.append(Section("DBM analysis of variance", self.dbm, decimals=decimals))
        return [section for section in sections if section.rows.height]

    def charts(self) -> list[Chart]:
        """The curves behind the metric, the readers' estimates, and the differences."""
        return analysis_charts(self, self._model, self._subgroups)

    def methods(self) -> Methods:
        """The metric, the covariance and the tests."""
        return describe_methods(self._model, self._fit, self.design, self._subgroups)

    def _section(self, title: str, rows: pl.DataFrame, value: str, note: str = "") -> Section:
        headings = {
            "lower": f"{percent(self._model.confidence_level)} interval",
            "value": value,
            "p_holm": "Holm p",
            "non_diseased": "Non-diseased",
        }
        if self._subgroups:
            headings["subgroup"] = capitalised(self._subgroups.column)
        if self.standalone and "subgroup" in rows.columns and "reference" in rows.columns:
            headings["modality"] = "System"
        return Section(title, rows, note, headings)

    def _one_sided_sections(self) -> Iterator[Section]:
        level = (1 + self._model.confidence_level) / 2
        side = "Lower" if self._model.better > 0 else "Upper"
        headings = {
            "modality": "System" if self.standalone else "Modality",
            "bound": f"{side} {percent(level)} bound",
            "p": "One-sided p",
            "p_holm": "Holm p",
        }
        if self.noninferiority is not None:
            yield Section(
                "Non-inferiority", self.noninferiority, "", headings | {"value": "Difference"}
            )
        if self.goals is not None:
            bounded = goal_scale(self._model) == "wilson"
            note = "The bound and p use the variance that the goal implies, as Wilson's do."
            yield Section("Test against the goal", self.goals, note if bounded else "", headings)

    def _standalone_sections(self) -> Iterator[Section]:
        if self.standalone:
            row = pl.DataFrame([asdict(self.standalone)]).fill_nan(None)
            columns = ("system", "system_value", "readers_value", "value", "se", "df", "lower")
            rows = row.select(*columns, "upper", "p").rename({"readers_value": "readers'_mean"})
            yield self._section("Standalone system minus the readers", rows, "Difference")

    def _subgroup_sections(self, label: str) -> Iterator[Section]:
        if groups := self._subgroups:
            by = f"by {groups.column}"
            note = "The subgroups' p-values are not adjusted for their number."
            yield self._section(f"Differences {by}", groups.differences, "Difference", note)
            yield self._section(f"{label} {by}", groups.means, "Mean")
            if groups.system is not None:
                yield self._section(f"The standalone system {by}", groups.system, "Value")
            yield Section(
                f"Interaction with {groups.column}",
                groups.interactions,
                headings={"statistic": "F", "df1": "df1", "df2": "df2"}
                | ({"modality": "System"} if self.standalone else {}),
                decimals={"statistic": 2, "df1": 1, "df2": 1},
            )

    def _test_note(self) -> str:
        test = self.test
        if test is None or math.isnan(test.p):
            return ""
        if math.isinf(test.df2):
            statistic = f"chi-square({test.df1}) = {test.df1 * test.statistic:.2f}"
        else:
            statistic = f"F({test.df1:.3g}, {test.df2:.1f}) = {test.statistic:.2f}"
        return f"Test of all modalities: {statistic}, {p_value(test.p)}."
