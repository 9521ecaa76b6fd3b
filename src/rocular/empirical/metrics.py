"""The empirical metrics by name. To add one, write a function of a reading and list it here."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rocular.data.arrays import Flags, sum_by
from rocular.data.study import Reading
from rocular.empirical import tally
from rocular.empirical.area import Area
from rocular.empirical.figure import Figure, Rate


@dataclass(frozen=True)
class Settings:
    """The options that some metrics take.

    Attributes:
        threshold: The lowest rating that counts as positive.
        max_fpf: The false-positive fraction at which a partial area ends.
        at: The rate on one axis at which the curve's other axis is read.
    """

    threshold: float | None = None
    max_fpf: float | None = None
    at: float | None = None


@dataclass(frozen=True)
class Metric:
    """A figure of merit that any reading can be given.

    Attributes:
        label: Its name in a sentence; `{setting}` stands for that setting's value.
        figure: Makes the figure of one reading.
        needs: What a reading must hold for the figure to be defined, for messages.
        bounds: The lowest and highest possible values.
        chance: The value of a reader who guesses, if a lower one suggests a reversed scale.
        lower_is_better: Whether a better reader has a lower figure.
        needs_marks: Whether it is about locations, which a ratings study does not have.
        required: The settings that it cannot do without.
        optional: The other settings that it uses.
    """

    label: str
    figure: Callable[[Reading, Settings], Figure]
    needs: str = "both non-diseased and diseased cases"
    bounds: tuple[float, float] = (0.0, 1.0)
    chance: float | None = None
    lower_is_better: bool = False
    needs_marks: bool = False
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()


def called_positive(reading: Reading, threshold: float | None) -> Flags:
    """Whether each case was called positive: by a threshold, a decision, or else any mark."""
    if threshold is not None:
        return tally.case_ratings(reading) >= threshold
    if reading.decisions is not None:
        return reading.decisions
    return ~np.isnan(tally.case_ratings(reading))


def _sensitivity(reading: Reading, settings: Settings) -> Figure:
    positive = called_positive(reading, settings.threshold)
    return Rate.of_cases(positive, among=reading.diseased)


def _specificity(reading: Reading, settings: Settings) -> Figure:
    positive = called_positive(reading, settings.threshold)
    return Rate.of_cases(~positive, among=~reading.diseased)


def _share_counted(axis: tally.Axis, threshold: float | None) -> Figure:
    counted = axis.rating >= (-math.inf if threshold is None else threshold)
    return Rate(sum_by(axis.case, axis.weight * counted, len(axis.share)), axis.share)


def _area(make_tally: tally.TallyMaker) -> Callable[[Reading, Settings], Figure]:
    return lambda reading, _: Area(make_tally(reading))


_CUT = ("threshold",)
_DISEASED = "diseased cases"

METRICS: dict[str, Metric] = {
    "auc": Metric("ROC area", _area(tally.roc), chance=0.5),
    "afroc": Metric("AFROC area", _area(tally.afroc), needs_marks=True),
    "wafroc": Metric("wAFROC area", _area(partial(tally.afroc, weighted=True)), needs_marks=True),
    "afroc1": Metric(
        "AFROC1 area", _area(partial(tally.afroc, every_case=True)), _DISEASED, needs_marks=True
    ),
    "wafroc1": Metric(
        "wAFROC1 area",
        _area(partial(tally.afroc, weighted=True, every_case=True)),
        _DISEASED,
        needs_marks=True,
    ),
    "sensitivity": Metric("sensitivity", _sensitivity, _DISEASED, optional=_CUT),
    "specificity": Metric("specificity", _specificity, "non-diseased cases", optional=_CUT),
    "llf": Metric(
        "share of lesions marked",
        lambda reading, settings: _share_counted(tally.froc(reading).y, settings.threshold),
        _DISEASED,
        needs_marks=True,
        optional=_CUT,
    ),
    "nlf": Metric(
        "false marks per case",
        lambda reading, settings: _share_counted(tally.froc(reading).x, settings.threshold),
        "cases",
        bounds=(0.0, math.inf),
        lower_is_better=True,
        needs_marks=True,
        optional=_CUT,
    ),
}
