"""The values that options can take, defined once for the functions and the command.

This module imports no numerical library, so that `rocular --help` stays instant.
"""

from typing import Literal

Paradigm = Literal["roc", "lroc", "froc"]
CurveKind = Literal["roc", "froc", "afroc", "wafroc", "lroc"]
Fixed = Literal["readers", "cases"]
IntervalKind = Literal["logit", "wilson", "symmetric"]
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
