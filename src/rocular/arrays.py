"""`rocular.auc` and `rocular.compare`, for people who hold only arrays."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rocular.data.arrays import Flags, Floats, Row
from rocular.data.threads import MANY_CASES, map_in_threads
from rocular.empirical.area import Area
from rocular.empirical.curve_counts import roc_of_ratings
from rocular.empirical.figure_of_merit import CaseGroups
from rocular.errors import RocularError, announce
from rocular.io.answers import read_classes
from rocular.io.columns import Column
from rocular.io.prepare.tables import load_table
from rocular.mrmc.summaries import estimate_row
from rocular.options.choices import IntervalKind
from rocular.options.reading import TableOptions
from rocular.options.shared import Inference
from rocular.stats.estimates import Estimate, on_scale


@dataclass(frozen=True)
class Auc:
    """An ROC area with DeLong's standard error and interval. `float()` gives the area.

    The interval is None where all scores tie, or where a class has one case.
    """

    value: float
    se: float | None
    lower: float | None
    upper: float | None

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True)
class AucDifference:
    """The new scores' ROC area minus the old ones', with DeLong's paired test."""

    value: float
    se: float | None
    lower: float | None
    upper: float | None
    p: float | None
    old: Auc
    new: Auc


def auc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    positive: str | int | None = None,
    confidence_level: float = 0.95,
    classic: bool = False,
) -> Auc:
    """Give the area under the ROC curve, with an interval.

        AUC = Σ ψ(x, y) / (n₀·n₁),  ψ = 1 if a positive y outscores a negative x, ½ if they tie

    Its variance is that of each class's placements (DeLong, DeLong and Clarke-Pearson 1988).
    The interval is expit(logit AUC ± z·se/(AUC·(1 − AUC))).

    Args:
        y_true: Each case's class: 0 and 1, booleans, or words such as "benign" and "malignant".
        y_score: Each case's score; higher means positive.
        positive: The label of the positive class, where the labels have no known meaning.
        confidence_level: The coverage of the interval.
        classic: Whether the interval is symmetric, as pROC's is.

    Example:
        >>> import rocular
        >>> result = rocular.auc([0, 0, 0, 1, 1, 1], [0.1, 0.4, 0.5, 0.35, 0.8, 0.9])
        >>> round(result.value, 3), round(result.lower, 3), round(result.upper, 3)
        (0.778, 0.173, 0.983)
    """
    spec = Inference(confidence_level=confidence_level, classic=classic)
    diseased, (scores,) = _read(y_true, {"y_score": y_score}, positive)
    area = _summarise(*_area_and_influence(diseased, scores), diseased, spec)
    announce(_warnings({"y_score": area}))
    return area


def compare(
    y_true: ArrayLike,
    old_scores: ArrayLike,
    new_scores: ArrayLike,
    *,
    positive: str | int | None = None,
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
    diseased, scores = _read(y_true, given, positive)
    (old_area, old_parts), (new_area, new_parts) = map_in_threads(
        partial(_area_and_influence, diseased), scores, large=len(diseased) >= MANY_CASES
    )
    old = _summarise(old_area, old_parts, diseased, spec)
    new = _summarise(new_area, new_parts, diseased, spec)
    estimate = _estimate(new_area - old_area, new_parts - old_parts)
    row = _defined(estimate_row(estimate, confidence_level, (-1, 1)))
    announce(_warnings({"old_scores": old, "new_scores": new}))
    if row["se"] == 0:
        announce(["The difference has zero estimated variance, so it has no interval or p."])
    return AucDifference(estimate.value, row["se"], row["lower"], row["upper"], row["p"], old, new)


def _read(
    y_true: ArrayLike, scores: dict[str, ArrayLike], positive: str | int | None
) -> tuple[Flags, list[Floats]]:
    columns = [Column("truth"), *(Column(name, numeric=True) for name in scores)]
    _check_order({"y_true": y_true, **scores})
    arrays = {name: _one_column(name, each) for name, each in scores.items()}
    table = load_table(
        {"truth": _one_column("y_true", y_true), **arrays},
        columns,
        TableOptions(),
        name="the arrays",
    )
    diseased = read_classes(table, "truth", positive)
    if diseased.all() or not diseased.any():
        raise RocularError("y_true holds one class only. An ROC area needs both.")
    return diseased, [table.numbers(name) for name in scores]


def _check_order(arrays: dict[str, ArrayLike]) -> None:
    """Refuse pandas objects that would pair up differently by position and by index."""
    indexes: dict[str, Any] = {name: getattr(each, "index", None) for name, each in arrays.items()}
    pandas = [(name, index) for name, index in indexes.items() if hasattr(index, "equals")]
    for (one, first), (other, second) in combinations(pandas, 2):
        if len(first) == len(second) and not first.equals(second) and first.isin(second).all():
            raise RocularError(
                f"{one} and {other} have the same index in different orders. Pair them by index "
                f"with {other}.loc[{one}.index], or by position with {other}.to_numpy()."
            )


def _one_column(name: str, values: ArrayLike) -> ArrayLike:
    """Flatten a single column, such as a network's output. Rows are paired by position."""
    if hasattr(values, "reset_index"):
        values = values.reset_index(drop=True)
    shape: tuple[int, ...] = getattr(values, "shape", ())
    if len(shape) != 2:
        return values
    if shape[1] != 1:
        raise RocularError(
            f"{name} has {shape[1]} columns. Give only that of the positive class, such as "
            "predict_proba(X)[:, 1]."
        )
    return np.asanyarray(values)[:, 0]


def _area_and_influence(diseased: Flags, scores: Floats) -> tuple[float, Floats]:
    area = Area(roc_of_ratings(diseased, scores))
    return area.value(), area.influence(CaseGroups.of_single_cases(len(scores)))


def _estimate(value: float, influence: Floats) -> Estimate:
    se = math.sqrt(np.sum(influence**2))
    return Estimate(value, 0.0 if se < 1e-14 else se)


def _summarise(area: float, influence: Floats, diseased: Flags, spec: Inference) -> Auc:
    estimate = _estimate(area, influence)
    kind: IntervalKind = "symmetric" if spec.classic else "logit"
    lower, upper = on_scale(estimate, kind, lambda: np.bincount(diseased).min()).interval(
        spec.confidence_level
    )
    return Auc(area, **_defined({"se": estimate.se, "lower": lower, "upper": upper}))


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
