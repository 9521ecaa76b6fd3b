"""The values that options can take, defined once for the functions and the command.

This module imports no numerical library, so that `rocular --help` stays instant.
"""

from typing import Any, Literal, get_args

from rocular.errors import RocularError
from rocular.words import listing

Paradigm = Literal["roc", "lroc", "froc"]
CurveKind = Literal["roc", "froc", "afroc", "wafroc", "lroc"]
Fixed = Literal["readers", "cases"]
DemoName = Literal["study", "detector", "devices"]
CovarianceName = Literal["jackknife", "delong", "unbiased", "bootstrap"]
MetricName = Literal[
    "auc",
    "afroc",
    "wafroc",
    "afroc1",
    "wafroc1",
    "sensitivity",
    "specificity",
    "llf",
    "nlf",
    "partial-auc",
    "sensitivity-at-specificity",
    "specificity-at-sensitivity",
    "llf-at-nlf",
    "cpm",
    "lroc",
    "pcl",
    "pcl-at-fpf",
    "binormal-auc",
    "proproc-auc",
    "cbm-auc",
    "search-auc",
]
ModelName = Literal["search", "proproc", "binormal", "cbm"]
SearchEstimator = Literal["marked", "constrained", "free", "froc"]
RaschEstimator = Literal["cmle", "jmle"]
Weighting = Literal["counts", "percent"]
Side = Literal["below", "above"]
MatchName = Literal["overlap", "centre"]
Anchor = Literal["corner", "centre"]
MaskUnit = Literal["label", "piece"]
Space = Literal["voxel", "ras", "lps"]
RuleName = Literal["nearest", "luna16", "camelyon16", "picai"]


def check_choice(option: str, value: object, choices: Any) -> None:
    """Refuse a value that is not among those of a `Literal` type."""
    if value not in get_args(choices):
        raise RocularError(
            f"{option} cannot be {value!r}. Choose {listing(get_args(choices), 'or', most=99)}."
        )


def check_fraction(option: str, value: float) -> None:
    """Refuse a value that is not strictly between 0 and 1, such as 95 for 0.95."""
    if not 0 < value < 1:
        raise RocularError(f"{option} is {value:g}. Give a fraction between 0 and 1.")
