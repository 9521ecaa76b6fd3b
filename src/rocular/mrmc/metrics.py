"""Choose a metric for a study, and check that its settings suit both."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from rocular.data.study import Reading, Study
from rocular.empirical.custom import custom_metric
from rocular.empirical.figure_of_merit import FigureOfMerit
from rocular.empirical.metrics import METRICS, Metric, Settings
from rocular.errors import RocularError
from rocular.models.estimators import MODELS
from rocular.models.fitted_area import FittedArea
from rocular.models.model import Model
from rocular.options.checks import check_choice, check_fraction, flag
from rocular.options.choices import MetricName

MetricLike: TypeAlias = MetricName | Metric | Callable[..., Any]


@dataclass(frozen=True)
class ChosenMetric:
    """A metric with its settings in the study's own scale, and its name in a sentence.

    `calls` says what counts as a positive case, where no threshold in the label does.
    """

    name: str
    label: str
    metric: Metric
    settings: Settings
    calls: str = ""

    def fom(self, reading: Reading) -> FigureOfMerit:
        """The figure of merit of one reading."""
        return self.metric.fom(reading, self.settings)


def choose_metric(study: Study, given: MetricLike | None, settings: Settings) -> ChosenMetric:
    """Look up a metric; the default is the ROC area for ratings and the wAFROC area for marks."""
    name, metric = _look_up(given or ("auc" if study.paradigm == "roc" else "wafroc"))
    if metric.needs_marks and study.paradigm == "roc":
        raise RocularError(
            f"The metric {name} needs marks with locations, and this study has one rating per "
            "case. Use auc, or give a marks folder."
        )
    _check_settings(name, metric, settings)
    label = metric.label.format(**asdict(settings))
    if settings.max_fpf is not None:
        label = f"partial {label} up to a false-positive fraction of {settings.max_fpf:g}"
        metric = replace(metric, bounds=(0.0, settings.max_fpf))
    calls = ""
    if settings.threshold is not None:
        label += f" at ratings {'≤' if study.reversed_scale else '≥'} {settings.threshold:g}"
        sign = -1 if study.reversed_scale else 1
        settings = replace(settings, threshold=sign * settings.threshold)
    elif "threshold" in metric.optional and not metric.needs_marks:
        threshold, rule = _implied_calls(study, name)
        settings, calls = (
            replace(settings, threshold=threshold),
            f"A case counts as positive {rule}.",
        )
    return ChosenMetric(name, label, metric, settings, calls)


def _look_up(given: MetricLike) -> tuple[str, Metric]:
    if callable(given):
        given = custom_metric(given)
    if isinstance(given, Metric):
        return given.label.format(), given
    check_choice("--metric", given, MetricName)
    return given, CATALOGUE[given]


def _check_settings(name: str, metric: Metric, settings: Settings) -> None:
    for setting, value in asdict(settings).items():
        option = flag(setting)
        if value is None and setting in metric.required:
            raise RocularError(f"The metric {name} needs {option}.")
        if value is not None and setting not in metric.required + metric.optional:
            raise RocularError(f"The metric {name} does not use {option}. Check --metric.")
        if value is not None and math.isnan(value):
            raise RocularError(f"{option} is not a number.")
    if settings.max_fpf is not None and settings.max_fpf != 1:
        check_fraction("--max-fpf", settings.max_fpf)
    if settings.at is not None and metric.curve != "froc":
        check_fraction("--at", settings.at)
    if settings.at is not None and not 0 < settings.at < math.inf:
        raise RocularError(f"--at is {settings.at:g}. Give a number of false marks above 0.")


def _implied_calls(study: Study, name: str) -> tuple[float | None, str]:
    """Find what stands in for a threshold: decisions, marks, or ratings that are decisions."""
    if all(reading.decisions is not None for reading in study.readings):
        return None, "by the reader's recorded decision"
    if study.paradigm != "roc":
        return None, "if it has any mark, on a lesion or not"
    no, yes = (-1.0, 0.0) if study.reversed_scale else (0.0, 1.0)
    if all(np.isin(reading.ratings, (no, yes)).all() for reading in study.readings):
        return yes, f"if it is rated {0 if study.reversed_scale else 1}"
    raise RocularError(
        f"The metric {name} needs to know which cases were called positive. Give --threshold, or "
        "add a decision column."
    )


def _fitted(model: Model) -> Metric:
    return Metric(
        f"{model.label} ROC area", lambda reading, _: FittedArea.of_reading(model, reading)
    )


CATALOGUE: dict[str, Metric] = {
    **METRICS,
    **{f"{name}-auc": _fitted(model) for name, model in MODELS.items()},
}
