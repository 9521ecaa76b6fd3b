"""Choose a metric for a study, and check that its settings suit both."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from rocular.data.study import Needs, Reading, Study
from rocular.data.thresholds import thresholds_of
from rocular.empirical.curves import KINDS
from rocular.empirical.custom import as_metric
from rocular.empirical.figure_of_merit import FigureOfMerit
from rocular.empirical.metrics import INTERPOLATED, METRICS, Metric, Settings
from rocular.errors import RocularError
from rocular.models.estimators import MODELS
from rocular.models.fitted_area import FittedArea
from rocular.models.model import Model
from rocular.options.phrases import EVERY_OTHER
from rocular.options.shared import MetricOptions
from rocular.words import listing

_PARTIAL = f"The partial area was not divided by its width. {INTERPOLATED}"


@dataclass(frozen=True)
class ChosenMetric:
    """A metric with its settings in the study's own scale, and its name in a sentence.

    `calls` says what counts as a positive case, where no threshold in the label does.
    `own_thresholds` holds that of each modality and reader, where they are not all the same.
    """

    name: str
    label: str
    metric: Metric
    settings: Settings
    calls: str = ""
    own_thresholds: Mapping[tuple[str, str], float] = field(default_factory=dict)

    def fom(self, reading: Reading) -> FigureOfMerit:
        """The figure of merit of one reading."""
        own = self.own_thresholds.get((reading.modality, reading.reader), self.settings.threshold)
        return self.metric.fom(reading, replace(self.settings, threshold=own))


def needs_of(options: MetricOptions) -> Needs:
    """What the metric will use of the readings, which decides the columns that must be right."""
    metric = _look_up(options.metric or "auc")[1]
    by_calls = metric.at_one_threshold and not metric.needs_marks and options.threshold is None
    return "calls" if by_calls else "ratings"


def choose_metric(study: Study, options: MetricOptions) -> ChosenMetric:
    """Look up a metric; the default is the ROC area for ratings and the wAFROC area for marks."""
    name, metric = _look_up(options.metric or ("auc" if study.paradigm == "roc" else "wafroc"))
    thresholds, sign = thresholds_of(study, options.threshold), -1 if study.reversed_scale else 1
    threshold = next(iter(thresholds.values()), None)
    settings = Settings(threshold=threshold, max_fpf=options.max_fpf, at=options.at)
    if metric.needs_marks and study.paradigm == "roc":
        raise RocularError(
            f"The metric {name} needs marks with locations, and this study has one rating per "
            "case. Use auc, or give a marks folder."
        )
    _check_settings(name, metric, settings)
    label = metric.label.format(**vars(settings))
    if settings.max_fpf is not None:
        label = f"partial {label} up to a false-positive fraction of {settings.max_fpf:g}"
        metric = replace(
            metric,
            bounds=(0.0, settings.max_fpf),
            description=f"{metric.description} {_PARTIAL}".strip(),
        )
    calls, own, side = "", {}, "≤" if study.reversed_scale else "≥"
    if isinstance(options.threshold, Mapping):
        own = {(each.modality, each.reader): sign * value for each, value in thresholds.items()}
        rules = (
            f"{side} {_shown(value)} for {'the rest' if name == EVERY_OTHER else name}"
            for name, value in options.threshold.items()
        )
        calls = f"A case counts as positive at ratings {listing(rules, most=20)}."
    elif threshold is not None:
        label += f" at ratings {side} {_shown(options.threshold)}"
        settings = replace(settings, threshold=sign * threshold)
    elif metric.at_one_threshold and not metric.needs_marks:
        threshold, rule = _implied_calls(study, name)
        settings, calls = (
            replace(settings, threshold=threshold),
            f"A case counts as positive {rule}.",
        )
    return ChosenMetric(name, label, metric, settings, calls, own)


def _shown(threshold: object) -> str:
    return threshold if isinstance(threshold, str) else f"{threshold:g}"


def _look_up(given: object) -> tuple[str, Metric]:
    if callable(given) or isinstance(given, Metric):
        return as_metric(given).label.format(), as_metric(given)
    if (name := str(given).casefold()) not in CATALOGUE:
        raise RocularError(
            f"`metric=` cannot be {given!r}. Choose {listing(CATALOGUE, 'or', most=99)}."
        )
    return name, CATALOGUE[name]


def _check_settings(name: str, metric: Metric, settings: Settings) -> None:
    for setting, value in vars(settings).items():
        if value is None and setting in metric.required:
            raise RocularError(f"The metric {name} needs `{setting}=`.")
        if value is not None and setting not in metric.required + metric.optional:
            raise RocularError(f"The metric {name} does not use `{setting}=`. Check `metric=`.")
    # Only a closed curve's axes end at 1.
    is_fraction = metric.curve and KINDS[metric.curve].closed
    if settings.at is not None and is_fraction and not 0 < settings.at < 1:
        raise RocularError(f"`at=` is {settings.at:g}. Give a fraction between 0 and 1.")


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
        f"The metric {name} needs to know which cases were called positive. Give `threshold=`, or "
        "add a decision column."
    )


def _fitted(model: Model) -> Metric:
    return Metric(
        f"{model.label} ROC area",
        lambda reading, _: FittedArea.of_reading(model, reading),
        fitted=True,
    )


CATALOGUE: dict[str, Metric] = {
    **METRICS,
    **{f"{name}-auc": _fitted(model) for name, model in MODELS.items()},
}
