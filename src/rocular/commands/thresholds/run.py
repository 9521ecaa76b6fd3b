"""`rocular.thresholds`: a table of operating points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import polars as pl

from rocular.commands import citations
from rocular.commands.result import Result, make_table
from rocular.commands.tracing import Banding, Tracing, open_for_curves
from rocular.data.arrays import Flags, Floats, reaches
from rocular.data.study import Reading, Study
from rocular.errors import RocularError, announce
from rocular.io.plausibility.readers import refuse_threshold_off_scale
from rocular.io.prepare.tables import TableLike
from rocular.mrmc.operating import OperatingPoint, count_calls
from rocular.mrmc.readings import below_chance, has_few_readers
from rocular.options.checks import check_confidence_level, check_fraction
from rocular.options.reading import ReadOptions
from rocular.report.cells import decimals_needed, number
from rocular.report.document import Chart, Methods, Section
from rocular.stats.resampling import DEFAULT_SEED
from rocular.words import count_of, listing, named, percent

# Enough for every point of a scale from 0 to 100.
MOST_THRESHOLDS = 101

_NAMES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "positive_lr": "LR+",
    "negative_lr": "LR−",
    "ppv": "PPV",
    "npv": "NPV",
}
_COUNTS = ("true_positives", "false_negatives", "false_positives", "true_negatives")

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Thresholds(Result):
    """Operating points. Each estimate `x` has its interval in `x_lower` and `x_upper`.

    The estimates are sensitivity, specificity, positive_lr, negative_lr and, given a prevalence,
    ppv and npv. A row whose threshold is null holds the readers' recorded decisions.

    Attributes:
        points: Each reader's estimates at each threshold, with the four counts behind them.
        average_points: Each modality's estimates, from its readers' mean sensitivity and
            specificity.
    """

    title = "Operating points"

    points: pl.DataFrame
    average_points: pl.DataFrame
    _study: Study

    def sections(self) -> list[Section]:
        """The estimates in pairs: the modalities', or the readers' where each modality has one."""
        several = len(self._study.readings) > len(self._study.modalities)
        keys = ["modality"] * (len(self._study.modalities) > 1) + ["threshold"]
        whose = ", from the readers' means" if several else ""
        shown = [
            (f"Sensitivity and specificity{whose}", ("sensitivity", "specificity")),
            (f"Likelihood ratios{whose}", ("positive_lr", "negative_lr")),
        ]
        if prevalence := self.options["prevalence"]:
            shown.append(
                (f"Predictive values at a prevalence of {percent(prevalence)}", ("ppv", "npv"))
            )
        sections = [self._section(title, self.average_points, keys, pair) for title, pair in shown]
        keys[-1:-1] = ["reader"] * several
        return [*sections, self._section("Calls against the truth", self.points, [*keys, *_COUNTS])]

    def charts(self) -> list[Chart]:
        """The ROC curves on which the points lie."""
        banding = Banding(
            self.options["confidence_level"], None, DEFAULT_SEED, self.options["classic"]
        )
        return [Tracing(self._study, "roc", banding).chart()]

    def methods(self) -> Methods:
        """The intervals."""
        text = (
            f"Sensitivity and specificity have the {percent(self.options['confidence_level'])} "
            "intervals of Wilson (1927). Likelihood ratios have intervals by the delta method on "
            "their logarithms. Predictive values follow from those by Bayes's rule, with the "
            "prevalence taken as known."
        )
        references = [citations.WILSON_1927]
        if len(self._study.readings) > len(self._study.modalities):
            text += (
                " For means over readers, the variances are those of Obuchowski and Rockette "
                "(1995), with readers and cases as random effects."
            )
            if not self.options["classic"] and has_few_readers(self._study.readings):
                text += f" {citations.FEW_READERS}"
            references.insert(0, citations.OBUCHOWSKI_1995)
        if self._study.truth.clusters is not None:
            text += " The variances allow for clusters of cases."
        return Methods(text, references)

    def _section(
        self, title: str, table: pl.DataFrame, keys: list[str], figures: Sequence[str] = ()
    ) -> Section:
        columns = [f"{name}{end}" for name in figures for end in ("", "_lower", "_upper")]
        interval = f"{percent(self.options['confidence_level'])} interval"
        headings = _NAMES | {f"{name}_lower": interval for name in figures}
        headings["threshold"] = f"Rating {'≤' if self._study.reversed_scale else '≥'}"
        places = decimals_needed(table["threshold"])
        labels = [
            number(each, places) if each is not None else "decision" for each in table["threshold"]
        ]
        rows = table.select(*keys, *columns).with_columns(threshold=pl.Series(labels))
        return Section(title, rows, headings=headings)


def thresholds(
    study: Study | TableLike,
    *,
    threshold: float | Sequence[float] | None = None,
    prevalence: float | None = None,
    modalities: Sequence[str] = (),
    readers: Sequence[str] = (),
    confidence_level: float = 0.95,
    classic: bool = False,
    **reading: Unpack[ReadOptions],
) -> Thresholds:
    """Tabulate what calling cases positive at each threshold would give.

        LR+ = Se/(1 − Sp),  LR− = (1 − Se)/Sp,  odds after a result = LR × odds of the prevalence

    Sensitivity and specificity have Wilson's (1927) intervals, and the ratios those of the delta
    method on their logarithms. On marks, a case is rated by its highest mark.

    Args:
        study: A study, or a path or table that holds a study or counts.
        threshold: The lowest rating that counts as positive, or several. By default they are all
            the ratings given, or 101 evenly spread ones if there are more.
        prevalence: The share of diseased cases where the test will be used. A study's own share
            is usually enriched, so without this there are no predictive values.
        modalities: The modalities to tabulate; all, by default.
        readers: The readers to tabulate; all, by default.
        confidence_level: The coverage of the intervals.
        classic: Whether fewer than five readers keep Hillis's degrees of freedom.
        **reading: How to read a path or table, as for `read`.

    Example:
        >>> import rocular
        >>> table = {"case": range(8), "truth": [0] * 4 + [1] * 4, "rating": [1, 1, 2, 3] + [3] * 4}
        >>> points = rocular.thresholds(table, threshold=3, prevalence=0.2).points
        >>> points.select("sensitivity", "specificity", "positive_lr", "ppv").row(0)
        (1.0, 0.75, 4.0, 0.5)
    """
    study = open_for_curves(study, reading, modalities, readers, intervals=True)
    given = np.unique(np.array(() if threshold is None else threshold, np.float64, ndmin=1))
    _check(given, prevalence, confidence_level)
    for each in given.tolist():
        refuse_threshold_off_scale(study, each)
    usable = [each for each in study.readings if 0 < each.diseased.sum() < len(each.cases)]
    if not usable:
        raise RocularError(
            f"No reading has cases of both classes. The study has {study.describe()}"
        )

    points: list[Row] = []
    averages: list[Row] = []
    sign = -1 if study.reversed_scale else 1
    for modality in dict.fromkeys(each.modality for each in usable):
        panel = [each for each in usable if each.modality == modality]
        for threshold_used, positive in _positive_calls(panel, np.sort(sign * given)):
            calls, key = (
                count_calls(study.truth, panel, positive),
                {"modality": modality, "threshold": sign * threshold_used + 0.0},
            )
            averages.append(
                key | _row(OperatingPoint(calls, confidence_level, classic), prevalence)
            )
            for at, (each, called) in enumerate(zip(panel, positive, strict=True)):
                own = OperatingPoint(calls.of_reader(at), confidence_level, classic)
                points.append(
                    key | {"reader": each.reader} | _counts(each, called) | _row(own, prevalence)
                )

    figures = [name for name in averages[0] if name != "modality"]
    by_reader = make_table(points, labels=("modality", "reader"), numbers=(*figures, *_COUNTS))
    average_points = make_table(averages, labels=("modality",), numbers=figures)
    left_out = listing(each.name for each in study.readings if each not in usable)
    result = Thresholds(
        finding=_finding(study, average_points),
        counts=(study.describe(),),
        warnings=(*study.provenance.warnings, *below_chance(usable))
        + ((f"Left out, for want of cases of both classes: {left_out}.",) if left_out else ()),
        options={
            "threshold": given.tolist() or None,
            "prevalence": prevalence,
            "confidence_level": confidence_level,
            "classic": classic,
            "lower_is_positive": study.reversed_scale,
        },
        sources=study.provenance.sources,
        points=by_reader.cast(dict.fromkeys(_COUNTS, pl.Int64)),
        average_points=average_points,
        _study=study,
    )
    announce(result.warnings)
    return result


def _check(given: Floats, prevalence: float | None, confidence_level: float) -> None:
    check_confidence_level(confidence_level)
    if prevalence is not None:
        check_fraction("--prevalence", prevalence)
    if np.isnan(given).any():
        raise RocularError("--threshold is not a number.")


def _positive_calls(
    panel: Sequence[Reading], thresholds: Floats
) -> Iterator[tuple[float, list[Flags]]]:
    """Each threshold from the highest down, with the cases that each reader calls positive."""
    ratings = [each.case_ratings() for each in panel]
    if not len(thresholds):
        decisions = [each.decisions for each in panel if each.decisions is not None]
        if len(decisions) == len(panel):
            yield np.nan, decisions
        thresholds = np.unique(np.concatenate(ratings))
        thresholds = (
            thresholds[~np.isnan(thresholds)] if len(thresholds) > 1 else np.nan_to_num(thresholds)
        )
        if len(thresholds) > MOST_THRESHOLDS:
            thresholds = thresholds[
                np.linspace(0, len(thresholds) - 1, MOST_THRESHOLDS).round().astype(np.intp)
            ]
    for threshold_used in thresholds[::-1].tolist():
        yield threshold_used, [reaches(own, threshold_used) for own in ratings]


def _row(point: OperatingPoint, prevalence: float | None) -> Row:
    return {
        f"{name}{end}": value
        for name, limited in point.measures(prevalence)
        for end, value in zip(("", "_lower", "_upper"), limited, strict=True)
    }


def _counts(reading: Reading, called: Flags) -> Row:
    cells = np.bincount(2 * ~reading.diseased + ~called, minlength=4)
    return dict(zip(_COUNTS, cells.tolist(), strict=True))


def _finding(study: Study, averages: pl.DataFrame) -> str:
    per_modality = averages.group_by("modality").len()["len"]
    if (per_modality > 1).any():
        return (
            f"{count_of(averages.height, 'operating point')}. A threshold that is chosen from this "
            "table will do less well on new cases than it does here."
        )
    parts = [
        f"{number(row['sensitivity'])} and {number(row['specificity'])}"
        + (f" with {named('modality', row['modality'])}" if averages.height > 1 else "")
        for row in averages.iter_rows(named=True)
    ]
    several = len(study.readings) > len(study.modalities)
    return f"The {'mean ' * several}sensitivity and specificity are {listing(parts, most=4)}."
