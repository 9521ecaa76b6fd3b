"""The result of `rocular.analyze`, and how it is shown."""

import math
from dataclasses import dataclass

import polars as pl

from rocular.api.analysis_methods import describe_methods
from rocular.api.analysis_tables import OverallTest
from rocular.api.curve import curve_chart
from rocular.api.question import Question
from rocular.api.result import Result
from rocular.inference.components import Covariances
from rocular.names import CurveKind
from rocular.report.document import Chart, Methods, Section
from rocular.words import capitalised, p_value, percent

_CURVE_OF_METRIC: dict[str, CurveKind] = {
    "afroc": "afroc",
    "afroc1": "afroc",
    "wafroc": "wafroc",
    "wafroc1": "wafroc",
    "llf": "froc",
    "nlf": "froc",
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Analysis(Result):
    """The comparison of a study's modalities. The tables are Polars frames.

    Attributes:
        design: The design that was recognised, such as "crossed".
        scores: Each reader's figure in each modality, with its interval over cases.
        modalities: Each modality's mean over readers.
        differences: Each modality minus its reference.
        reader_differences: The same for each reader alone.
        test: The test of all modalities at once; None with one modality.
        covariances: The mean covariances of the figures over cases.
        variance_components: Those, and the variances that are due to readers.
        dbm: The analysis of variance of the pseudovalues, if asked for.
    """

    design: str
    scores: pl.DataFrame
    modalities: pl.DataFrame
    differences: pl.DataFrame
    reader_differences: pl.DataFrame
    test: OverallTest | None
    covariances: Covariances
    variance_components: pl.DataFrame
    dbm: pl.DataFrame | None
    _question: Question

    def sections(self) -> list[Section]:
        """The differences, the modalities, the readers, and then the variances."""
        label = capitalised(self._question.chosen.label)
        headings = {
            "lower": f"{percent(self._question.confidence_level)} interval",
            "value": "Value",
            "p_holm": "Holm p",
        }
        sections = [
            Section(
                "Differences (modality minus reference)",
                self.differences,
                self._test_note(),
                headings | {"value": "Difference"},
            ),
            Section(f"{label} by modality", self.modalities, headings=headings | {"value": "Mean"}),
            Section(f"{label} by reader", self.scores, headings=headings),
            Section(
                "Variance components",
                self.variance_components,
                "var is one figure's variance over cases. Two figures covary by cov1 (same "
                "reader), cov2 (same modality) or cov3 (neither).",
                decimals={"value": 6},
            ),
        ]
        if self.dbm is not None:
            decimals = {"sum_of_squares": 4, "mean_square": 5}
            sections.append(Section("DBM analysis of variance", self.dbm, decimals=decimals))
        return [section for section in sections if section.rows.height]

    def charts(self) -> list[Chart]:
        """The curves behind the metric."""
        kind = _CURVE_OF_METRIC.get(self._question.chosen.name, "roc")
        return [curve_chart(self._question.study, kind)]

    def methods(self) -> Methods:
        """The metric, the covariance and the test."""
        return describe_methods(self._question, self.design)

    def _test_note(self) -> str:
        test = self.test
        if test is None or math.isnan(test.p):
            return ""
        if math.isinf(test.df2):
            statistic = f"chi-square({test.df1}) = {test.df1 * test.statistic:.2f}"
        else:
            statistic = f"F({test.df1}, {test.df2:.1f}) = {test.statistic:.2f}"
        return f"Test of all modalities: {statistic}, {p_value(test.p)}."
