"""The tables of `rocular.fit`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from statistics import fmean, median
from typing import Any

import polars as pl

from rocular.commands.result import make_table
from rocular.models.goodness import FalseMarkChecks
from rocular.models.readings import FittedReading
from rocular.models.search_forms import FreeSearch
from rocular.models.traces import fitted_reader, lowest_threshold, roc_curve
from rocular.stats.estimates import Estimate, on_scale

_LABELS = ("modality", "reader", "model")
_NUMBERS = (
    *("auc", "se", "lower", "upper", "empirical_auc"),
    *("loglik", "categories", "chi_square", "df", "p"),
)
_WITH_THRESHOLD = ("lambda_lower", "lambda_upper", "threshold", "marked_auc")
_COUNTED = ("lesions_marked", "false_marks")


def fits_table(
    fitted: Sequence[FittedReading],
    names: Sequence[str],
    level: float,
    *,
    free_threshold: bool,
    has_marks: bool,
) -> pl.DataFrame:
    """One row for each reading and model. `names` are the parameters of all the models."""
    numbers = _NUMBERS + _WITH_THRESHOLD * free_threshold + _COUNTED * has_marks
    rows = [
        dict.fromkeys(numbers, math.nan) | each.labels | _numbers(each, level) for each in fitted
    ]
    table = make_table(rows, labels=_LABELS, numbers=numbers)
    return table.hstack(
        [
            _struct("parameters", names, [_parameters(each) for each in fitted]),
            _struct("standard_errors", names, [_errors(each) for each in fitted]),
            pl.Series("flags", [[*map(str, each.flags)] for each in fitted], pl.List(pl.String)),
        ]
    )


def modalities_table(fitted: Sequence[FittedReading], names: Sequence[str]) -> pl.DataFrame:
    """Each modality's mean areas and median parameters, which one extreme fit does not move."""
    groups: dict[tuple[str, str], list[FittedReading]] = {}
    for each in fitted:
        if each.fit:
            groups.setdefault((each.reading.modality, each.name), []).append(each)
    rows = [
        {
            "modality": modality,
            "model": model,
            "readers": len(group),
            "auc": fmean(each.fit.area for each in group if each.fit),
            "empirical_auc": fmean(each.cases.empirical_area for each in group),
        }
        for (modality, model), group in groups.items()
    ]
    medians = [
        {name: _median([_parameters(each).get(name, math.nan) for each in group]) for name in names}
        for group in groups.values()
    ]
    table = make_table(
        rows, labels=("modality", "model"), numbers=("readers", "auc", "empirical_auc")
    )
    return table.hstack([_struct("parameters", names, medians)])


def curves_table(fitted: Sequence[FittedReading]) -> pl.DataFrame:
    """The fitted ROC curves, with lists as values."""
    traced = [(each.labels, *roc_curve(each.fit)) for each in fitted if each.fit]
    table = make_table([labels for labels, _, _ in traced], labels=_LABELS, numbers=())
    return table.hstack(
        [
            pl.Series("x", [pl.Series(x) for _, x, _ in traced]),
            pl.Series("y", [pl.Series(y) for _, _, y in traced]),
        ]
    )


def checks_table(fitted: Sequence[FittedReading]) -> pl.DataFrame | None:
    """The tests of the false marks, if any were made."""
    rows = [each.labels | asdict(each.checks) for each in fitted if each.checks]
    numbers = [field.name for field in fields(FalseMarkChecks)]
    return make_table(rows, labels=_LABELS[:2], numbers=numbers) if rows else None


def _numbers(each: FittedReading, level: float) -> dict[str, Any]:
    if (fit := each.fit) is None:
        return {}
    row = {
        "auc": fit.area,
        "empirical_auc": each.cases.empirical_area,
        "lesions_marked": each.lesions_marked,
        "false_marks": each.false_marks,
        "loglik": fit.loglik,
        "categories": fit.table.size,
        **asdict(fit.goodness),
    }
    if each.se > 0:
        area = on_scale(Estimate(fit.area, each.se), "logit", lambda: int(each.cases.totals.min()))
        row["se"], (row["lower"], row["upper"]) = each.se, area.interval(level)
    if isinstance(fit.model, FreeSearch):
        row["lambda_lower"], row["lambda_upper"] = each.site_rate
        row["threshold"] = lowest_threshold(fit)
        row["marked_auc"] = fitted_reader(fit).area(threshold=row["threshold"])
    return row


def _parameters(each: FittedReading) -> dict[str, float]:
    return dict(zip(each.fit.model.names, each.fit.parameters, strict=True)) if each.fit else {}


def _errors(each: FittedReading) -> dict[str, float]:
    if each.fit is None or each.fit.errors is None:
        return {}
    errors = dict(zip(each.fit.model.names, each.fit.errors[:-1], strict=True))
    if isinstance(each.fit.model, FreeSearch):
        # On the ridge, only the profile interval tells how well λ is known.
        del errors["lambda"]
    return errors


def _struct(column: str, names: Sequence[str], rows: Sequence[Mapping[str, float]]) -> pl.Series:
    filled = [dict.fromkeys(names, math.nan) | dict(row) for row in rows]
    return make_table(filled, labels=(), numbers=names).to_struct(column)


def _median(values: Sequence[float]) -> float:
    return median([value for value in values if not math.isnan(value)] or [math.nan])
