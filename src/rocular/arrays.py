"""`rocular.auc` and `rocular.compare`, for people who hold only arrays."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rocular.data.arrays import Flags, Floats, Row
from rocular.data.threads import MANY_CASES, map_in_threads
from rocular.empirical.area import Area
from rocular.empirical.curve_counts import roc_of_ratings
from rocular.empirical.figure_of_merit import CaseGroups
from rocular.errors import announce
from rocular.io.schemas.arrays import read_arrays
from rocular.mrmc.summaries import estimate_row
from rocular.options.shared import Inference
from rocular.stats.estimates import Estimate, holm, on_scale


@dataclass(frozen=True)
class Auc:
    """An ROC area with DeLong's standard error and interval. `float()` gives the area.

    The interval is None where all scores tie, or where a class has one case. With several
    classes or labels, the area is their macro average, and `classes` holds each one's own.
    """

    value: float
    se: float | None
    lower: float | None
    upper: float | None
    classes: Mapping[str, "Auc"] = field(default_factory=dict, repr=False, hash=False)

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True)
class AucDifference:
    """The new scores' ROC area minus the old ones', with DeLong's paired test.

    With several classes or labels, `classes` holds each one's own, with Holm's adjusted p.
    """

    value: float
    se: float | None
    lower: float | None
    upper: float | None
    p: float | None
    old: Auc
    new: Auc
    p_holm: float | None = field(default=None, repr=False)
    classes: Mapping[str, "AucDifference"] = field(default_factory=dict, repr=False, hash=False)


def auc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    positive: str | int | None = None,
    clusters: ArrayLike | None = None,
    confidence_level: float = 0.95,
    classic: bool = False,
) -> Auc:
    """Give the area under the ROC curve, with an interval.

        AUC = Σ ψ(x, y) / (n₀·n₁),  ψ = 1 if a positive y outscores a negative x, ½ if they tie

    Its variance is that of each class's placements (DeLong, DeLong and Clarke-Pearson 1988).
    The interval is expit(logit AUC ± z·se/(AUC·(1 − AUC))).

    Args:
        y_true: Each case's class: 0 and 1, booleans, or words such as "benign" and "malignant".
            Or one of three or more classes; or a matrix of 0 and 1 with a column for each label.
        y_score: Each case's score; higher means positive. With several classes or labels it has a
            column for each, and each is set against the rest. Columns go by their headings, or
            else by the sorted classes, as in scikit-learn.
        positive: The label of the positive class, where the labels have no known meaning.
        clusters: Each case's cluster, such as the patient, where cases are not independent.
        confidence_level: The coverage of the interval.
        classic: Whether the interval is symmetric, as pROC's is.

    Example:
        >>> import rocular
        >>> result = rocular.auc([0, 0, 0, 1, 1, 1], [0.1, 0.4, 0.5, 0.35, 0.8, 0.9])
        >>> round(result.value, 3), round(result.lower, 3), round(result.upper, 3)
        (0.778, 0.173, 0.983)
    """
    spec = Inference(confidence_level=confidence_level, classic=classic)
    areas = _areas(y_true, {"y_score": y_score}, positive, clusters)["y_score"]
    area = _summarise(areas, spec)
    announce(_warnings({"y_score": area}))
    return area


def compare(
    y_true: ArrayLike,
    old_scores: ArrayLike,
    new_scores: ArrayLike,
    *,
    positive: str | int | None = None,
    clusters: ArrayLike | None = None,
    confidence_level: float = 0.95,
    classic: bool = False,
) -> AucDifference:
    """Test whether two sets of scores on the same cases have different ROC areas.

        z = (AUC_new − AUC_old) / √(var_new + var_old − 2·cov)

    The variances and covariance are those of DeLong, DeLong and Clarke-Pearson (1988).

    Args:
        y_true: Each case's class, as for `auc`.
        old_scores: The reference's score for each case.
        new_scores: The challenger's score for each case.
        positive: The label of the positive class, where the labels have no known meaning.
        clusters: Each case's cluster, such as the patient, where cases are not independent.
        confidence_level: The coverage of the intervals.
        classic: Whether each area's own interval is symmetric, as pROC's is.

    Example:
        >>> import rocular
        >>> result = rocular.compare([0, 0, 0, 1, 1, 1], [1, 4, 5, 3, 2, 9], [1, 2, 5, 4, 8, 9])
        >>> round(result.value, 3), round(result.p, 3)
        (0.333, 0.221)
    """
    spec = Inference(confidence_level=confidence_level, classic=classic)
    given = {"old_scores": old_scores, "new_scores": new_scores}
    old, new = _areas(y_true, given, positive, clusters).values()
    difference = _difference(old, new, spec)
    announce(_warnings({"old_scores": difference.old, "new_scores": difference.new}))
    if difference.se == 0:
        announce(["The difference has zero estimated variance, so it has no interval or p."])
    if len(old) == 1:
        return difference
    each = [_difference({name: old[name]}, {name: new[name]}, spec) for name in old]
    adjusted = holm(np.array([one.p for one in each], np.float64)).tolist()
    classes = {
        name: replace(one, p_holm=None if one.p is None else p)
        for name, one, p in zip(old, each, adjusted, strict=True)
    }
    return replace(difference, classes=classes)


class _Area(NamedTuple):
    """An area, each case's or cluster's part of its error, and a count of its scarcer class."""

    value: float
    influence: Floats
    scarcer: Callable[[], int]


def _areas(
    y_true: ArrayLike,
    scores: dict[str, ArrayLike],
    positive: str | int | None,
    clusters: ArrayLike | None,
) -> dict[str, dict[str, _Area]]:
    """For each set of scores, the area of each class or label."""
    problems, cluster = read_arrays(y_true, scores, positive, clusters)
    areas: dict[str, dict[str, _Area]] = {name: {} for name in scores}
    for label, (diseased, columns) in problems.items():
        groups = CaseGroups.of_single_cases(len(diseased))
        if cluster is not None:
            groups = CaseGroups(cluster, int(cluster.max()) + 1)
        found = map_in_threads(
            partial(_area, diseased, groups), columns, large=len(diseased) >= MANY_CASES
        )
        for name, area in zip(scores, found, strict=True):
            areas[name][label] = area
    return areas


def _area(diseased: Flags, groups: CaseGroups, scores: Floats) -> _Area:
    def scarcer() -> int:
        return min(len(np.unique(groups.of_case[each])) for each in (diseased, ~diseased))

    area = Area(roc_of_ratings(diseased, scores))
    return _Area(area.value(), area.influence(groups), scarcer)


def _macro_average(areas: Mapping[str, _Area]) -> _Area:
    parts = list(areas.values())
    if len(parts) == 1:
        return parts[0]
    influence = np.mean([each.influence for each in parts], axis=0)
    return _Area(
        fmean(each.value for each in parts),
        influence,
        lambda: min(each.scarcer() for each in parts),
    )


def _estimate(value: float, influence: Floats) -> Estimate:
    se = math.sqrt(np.sum(influence**2))
    return Estimate(value, 0.0 if se < 1e-14 else se)


def _summarise(areas: Mapping[str, _Area], spec: Inference) -> Auc:
    area = _macro_average(areas)
    estimate = _estimate(area.value, area.influence)
    scaled = on_scale(estimate, "symmetric" if spec.classic else "logit", area.scarcer)
    lower, upper = scaled.interval(spec.confidence_level)
    own = {name: _summarise({name: each}, spec) for name, each in areas.items() if len(areas) > 1}
    errors = _defined({"se": estimate.se, "lower": lower, "upper": upper})
    return Auc(area.value, errors["se"], errors["lower"], errors["upper"], own)


def _difference(
    old: Mapping[str, _Area], new: Mapping[str, _Area], spec: Inference
) -> AucDifference:
    before, after = _macro_average(old), _macro_average(new)
    estimate = _estimate(after.value - before.value, after.influence - before.influence)
    row = _defined(estimate_row(estimate, spec.confidence_level, (-1, 1)))
    sides = _summarise(old, spec), _summarise(new, spec)
    return AucDifference(estimate.value, row["se"], row["lower"], row["upper"], row["p"], *sides)


def _defined(row: Row) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in row.items()}


def _warnings(areas: dict[str, Auc]) -> list[str]:
    warnings = []
    for name, area in areas.items():
        if area.value < 0.5:
            warnings.append(f"The area of {name} is below chance. Higher must mean positive.")
        if area.lower is None:
            cause = "its estimated variance is zero" if area.se == 0 else "a class has one case"
            warnings.append(f"The area of {name} has no interval, as {cause}.")
    return warnings
