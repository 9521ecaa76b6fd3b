"""The result of `rocular.analyze`: its keys, and its tables as they are shown."""

import math
from dataclasses import asdict, dataclass
from typing import Annotated

import polars as pl

from rocular.commands.analyze.charts import analysis_charts
from rocular.commands.keys import (
    DF,
    DIFFERENCE,
    INTERVAL,
    MODALITY,
    P_HOLM,
    READER,
    REFERENCE,
    SE,
    Key,
    Keys,
    P,
)
from rocular.commands.result import Result
from rocular.commands.tracing import Tracing
from rocular.mrmc.components import Covariances
from rocular.options.choices import IntervalKind
from rocular.report.document import Chart, Section
from rocular.stats.estimates import FTest
from rocular.words import capitalised, p_value, percent

_CASES = (
    Key("non_diseased", "The non-diseased cases read", int, "Non-diseased"),
    Key("diseased", "The diseased cases read", int),
)
_SUBGROUP = Key("subgroup", "The subgroup's value of the column", str)
_VALUE, _MEAN = Key("value", "The estimate"), Key("value", "The mean over readers", heading="Mean")
_F_TEST = (
    Key("statistic", "F; with a null `df2`, chi-square over `df1`", heading="F", decimals=2),
    Key("df1", "The numerator's degrees of freedom", heading="df1", decimals=1),
    Key("df2", "The denominator's; null if infinite", heading="df2", decimals=1),
    P,
)
_ONE_SIDED = (
    Key("bound", "The one-sided confidence bound, on the worse side"),
    Key("p", "The one-sided p-value", heading="One-sided p"),
    P_HOLM,
    Key("shown", "The verdict", bool),
)
_WILSON_NOTE = "The bound and p use the variance that the goal implies, as Wilson's do."
_UNADJUSTED = "The subgroups' p-values are not adjusted for their number."
_VARIANCE_NOTE = (
    "var is one estimate's variance over cases. Two estimates covary by cov1 (same reader), cov2 "
    "(same modality) or cov3 (neither)."
)

SCORES = Keys(
    "Each reader's estimate in each modality, with its error over cases",
    MODALITY, READER, _VALUE, SE, *INTERVAL, Key("cases", "The cases read", int),
)  # fmt: skip
MODALITIES = Keys(
    "Each modality's mean over readers, without a standalone system",
    MODALITY, _MEAN, SE, DF, *INTERVAL, Key("readers", "The readers in the mean", int),
)  # fmt: skip
DIFFERENCES = Keys(
    "Each modality minus its reference",
    MODALITY, REFERENCE, DIFFERENCE, SE, DF, *INTERVAL, P, P_HOLM,
)  # fmt: skip
READER_DIFFERENCES = Keys(
    "The same for each reader alone, and a system minus each reader",
    MODALITY, REFERENCE, READER, DIFFERENCE, SE, *INTERVAL, P,
)  # fmt: skip
STANDALONE = Keys(
    "The standalone system minus the mean of the readers",
    Key("system", "The system's label", str),
    Key("reference", "The readers' modality", str),
    Key("readers", "Their labels", list[str]),
    Key("system_value", "The system's estimate"),
    Key("readers_value", "The readers' mean", heading="Readers' mean"),
    DIFFERENCE, SE, DF, P, *INTERVAL,
)  # fmt: skip
NONINFERIORITY = Keys(
    "Each difference against the margin",
    MODALITY, REFERENCE, DIFFERENCE, Key("margin", "The largest acceptable loss"), *_ONE_SIDED,
)  # fmt: skip
GOALS = Keys(
    "Each modality, or the system, against the goal",
    MODALITY, _VALUE, Key("goal", "The value to beat"), *_ONE_SIDED,
)  # fmt: skip
SUBGROUP_MODALITIES = Keys(
    "Each modality's mean in each subgroup", _SUBGROUP, MODALITY, _MEAN, SE, DF, *INTERVAL, *_CASES
)
SUBGROUP_SYSTEM = Keys(
    "The standalone system's own estimate in each subgroup",
    _SUBGROUP, STANDALONE.keys["system"], _VALUE, SE, *INTERVAL, *_CASES,
)  # fmt: skip
SUBGROUPS = Keys(
    "Each difference, or the system minus the readers, in each subgroup",
    _SUBGROUP, MODALITY, REFERENCE, DIFFERENCE, SE, DF, *INTERVAL, P, *_CASES,
)  # fmt: skip
INTERACTIONS = Keys(
    "Whether each of those differs between subgroups", MODALITY, REFERENCE, *_F_TEST
)
COVARIANCES = Keys(
    "The mean covariances of the estimates over cases",
    Key("var", "One estimate's variance"),
    Key("cov1", "One reader's estimates in two modalities"),
    Key("cov2", "Two readers' estimates in one modality"),
    Key("cov3", "Two readers' estimates in two modalities"),
)
COMPONENTS = Keys(
    "Those covariances, and the variances that are due to readers",
    Key("component", "Its name", str),
    Key("value", "Its estimate, which may be negative", decimals=6),
)
DBM = Keys(
    "The analysis of variance of the jackknife pseudovalues",
    Key("source", "The source of variation", str),
    Key("df", "Its degrees of freedom", int),
    Key("sum_of_squares", "Its sum of squares", decimals=4),
    Key("mean_square", "Its mean square", decimals=5),
)


@dataclass(frozen=True)
class Standalone:
    """A system's estimate minus the mean of the `readers` in the `reference` modality."""

    system: str
    reference: str
    readers: tuple[str, ...]
    system_value: float
    readers_value: float
    value: float
    se: float
    df: float
    p: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Wording:
    """What the tables and plots say of the metric: its label, its better sign, and so on."""

    metric: str
    better: int
    subgroup_column: str
    goal_scale: IntervalKind


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Analysis(Result):
    """The comparison of a study's modalities. Whatever was not asked for is None."""

    title = "Reader study analysis"

    design: Annotated[str, "The design that was recognised, such as crossed"]
    scores: Annotated[pl.DataFrame, SCORES]
    modalities: Annotated[pl.DataFrame, MODALITIES]
    differences: Annotated[pl.DataFrame, DIFFERENCES]
    reader_differences: Annotated[pl.DataFrame, READER_DIFFERENCES]
    test: Annotated[FTest | None, Keys("The test of all modalities at once", *_F_TEST)]
    standalone: Annotated[Standalone | None, STANDALONE] = None
    noninferiority: Annotated[pl.DataFrame | None, NONINFERIORITY] = None
    goals: Annotated[pl.DataFrame | None, GOALS] = None
    subgroup_modalities: Annotated[pl.DataFrame | None, SUBGROUP_MODALITIES] = None
    subgroup_system: Annotated[pl.DataFrame | None, SUBGROUP_SYSTEM] = None
    subgroups: Annotated[pl.DataFrame | None, SUBGROUPS] = None
    interactions: Annotated[pl.DataFrame | None, INTERACTIONS] = None
    covariances: Annotated[Covariances, COVARIANCES]
    variance_components: Annotated[pl.DataFrame, COMPONENTS]
    dbm: Annotated[pl.DataFrame | None, DBM]
    _wording: Wording
    _curves: Tracing | None

    def sections(self) -> list[Section]:
        """The tests that were asked for, the differences, the means, the readers, the variances."""
        level, wording = self.options["confidence_level"], self._wording
        label, column = capitalised(wording.metric), wording.subgroup_column
        system = {"modality": "System"} if self.standalone else {}
        side = "Lower" if wording.better > 0 else "Upper"
        one_sided = system | {"bound": f"{side} {percent((1 + level) / 2)} bound"}
        subgroup = {"subgroup": capitalised(column)}
        goal_note = _WILSON_NOTE if wording.goal_scale == "wilson" else ""
        test, own = self._test_note(), self.subgroup_system
        shown: list[tuple[Keys, str, pl.DataFrame | None, str, dict[str, str]]] = [
            (NONINFERIORITY, "Non-inferiority", self.noninferiority, "", one_sided),
            (GOALS, "Test against the goal", self.goals, goal_note, one_sided),
            (STANDALONE, "Standalone system minus the readers", self._standalone_row(), "", {}),
            (DIFFERENCES, "Differences (modality minus reference)", self.differences, test, {}),
            (MODALITIES, f"{label} by modality", self.modalities, "", {}),
            (SUBGROUPS, f"Differences by {column}", self.subgroups, _UNADJUSTED, subgroup | system),
            (SUBGROUP_MODALITIES, f"{label} by {column}", self.subgroup_modalities, "", subgroup),
            (SUBGROUP_SYSTEM, f"The standalone system by {column}", own, "", subgroup),
            (INTERACTIONS, f"Interaction with {column}", self.interactions, "", system),
            (SCORES, f"{label} by reader", self.scores, "", {}),
            (COMPONENTS, "Variance components", self.variance_components, _VARIANCE_NOTE, {}),
            (DBM, "DBM analysis of variance", self.dbm, "", {}),
        ]  # fmt: skip
        return [
            keys.section(title, rows, note, level, **headings)
            for keys, title, rows, note, headings in shown
            if rows is not None
        ]

    def charts(self) -> list[Chart]:
        """The curves behind the metric, the readers' estimates, and the differences."""
        return analysis_charts(self, self._wording, self._curves)

    def _standalone_row(self) -> pl.DataFrame | None:
        if self.standalone is None:
            return None
        row = STANDALONE.frame([asdict(self.standalone)])
        return row.select(pl.exclude("reference", "readers", "p"), "p")

    def _test_note(self) -> str:
        test = self.test
        if test is None or math.isnan(test.p):
            return ""
        if math.isinf(test.df2):
            statistic = f"chi-square({test.df1}) = {test.df1 * test.statistic:.2f}"
        else:
            statistic = f"F({test.df1:.3g}, {test.df2:.1f}) = {test.statistic:.2f}"
        return f"Test of all modalities: {statistic}, {p_value(test.p)}."
