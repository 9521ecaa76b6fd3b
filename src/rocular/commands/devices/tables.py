"""The tables of `rocular.devices` that need no Rasch fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from rocular.commands.rasch.tables import difference_columns
from rocular.commands.result import table_of_columns
from rocular.data.arrays import Floats, ratio
from rocular.rasch_roc import classical
from rocular.rasch_roc.assessment import Assessment
from rocular.rasch_roc.scorings import CORRECT, FPR, POSITIVE, TPR

# Above this, only the comparisons with one device are listed.
MOST_FOR_ALL_PAIRS = 50

NORMAL_QUANTILE = float(special.ndtri(0.975))


def _share_columns(
    name: str, share: classical.DeviceRate, interval: tuple[Floats, Floats]
) -> dict[str, Floats]:
    estimate, (lower, upper) = share.estimate, interval
    parts = {"": estimate.value, "_se": estimate.se, "_lower": lower, "_upper": upper}
    return {name + suffix: values for suffix, values in parts.items()}


def ranking_table(assessment: Assessment) -> pl.DataFrame:
    """The error rates on the shared levels, best device first. Equal devices share a rank."""
    if not assessment.error_rates:
        names = ("mean_error", "false_positive", "false_negative")
        rates = [name + suffix for name in names for suffix in ("", "_se", "_lower", "_upper")]
        kinds = {"rank": pl.Int64, "device": pl.String} | dict.fromkeys(rates, pl.Float64)
        return pl.DataFrame(schema=kinds)
    columns: dict[str, Any] = {"device": assessment.panel.devices}
    for name, share in assessment.error_rates.items():
        columns |= _share_columns(name, share, share.wilson_interval())
    rank = pl.col("mean_error").round(12).rank("min").cast(pl.Int64)
    return (
        table_of_columns(columns)
        .select(rank.alias("rank"), pl.all())
        .sort("rank", maintain_order=True)
    )


def roc_table(assessment: Assessment) -> pl.DataFrame:
    """The ROC areas and Linacre's lines."""
    columns: dict[str, Any] = {"device": assessment.panel.devices}
    for name, share in assessment.areas.items():
        columns |= _share_columns(name, share, share.logit_interval())
    slopes, intercepts = assessment.linacre
    return table_of_columns(columns | {"linacre_slope": slopes, "linacre_intercept": intercepts})


def levels_table(assessment: Assessment) -> pl.DataFrame:
    """Each tested cell's counts, hit rate and ROC point."""
    panel = assessment.panel
    device, level = np.nonzero(panel.tested)
    trials = panel.trials[device, level]
    rate = ratio(panel.positive[device, level], trials)
    lower, upper = classical.wilson(rate, trials, NORMAL_QUANTILE)
    return table_of_columns(
        {
            "device": pl.Series(panel.devices).gather(device),
            "concentration": panel.levels[level],
            "negative": panel.negative[device, level].astype(np.int64),
            "positive": panel.positive[device, level].astype(np.int64),
            "hit_rate": rate,
            "lower": lower,
            "upper": upper,
            "tpr": classical.cumulative_rates(panel.positive)[device, level],
            "fpr": classical.cumulative_rates(panel.negative)[device, level],
        }
    )


def differences_table(assessment: Assessment, reference: str | None) -> pl.DataFrame:
    """Compare each pair of devices, or each device with the reference, on every measure."""
    devices = assessment.panel.devices
    second, first = np.triu_indices(len(devices) if len(devices) <= MOST_FOR_ALL_PAIRS else 0, 1)
    if reference is not None:
        first = np.delete(np.arange(len(devices)), devices.index(reference))
        second = np.full_like(first, devices.index(reference))
    shares = assessment.error_rates | assessment.areas
    differences = {
        name.replace("_", "-"): s.estimate.differences(first, second) for name, s in shares.items()
    }
    for name in (POSITIVE, TPR, FPR, CORRECT):
        if name in assessment.scales:
            differences[name] = assessment.scales[name].measures.differences(first, second)
    labels = pl.Series(devices)
    pairs = {"device": labels.gather(first), "reference": labels.gather(second)}
    return pl.concat(
        table_of_columns({"measure": name} | pairs | difference_columns(gap.value, gap.se, gap.df))
        for name, gap in differences.items()
    ).drop_nulls("value")


def correlations_table(assessment: Assessment) -> pl.DataFrame:
    """Correlate each measure with the ROC area, and the cumulative abilities with each other."""
    measures = assessment.alternatives_to_auc | {"auc": assessment.areas["auc"].estimate.value}
    pairs: Sequence[tuple[str, str]] = [(name, "auc") for name in assessment.alternatives_to_auc]
    if TPR in measures and FPR in measures:
        pairs = [*pairs, (TPR, FPR)]
    r, count = np.array([classical.correlation(measures[x], measures[y]) for x, y in pairs]).T
    # Fisher's interval. An r of exactly 1 comes from devices that repeat each other, and has none.
    z = np.arctanh(np.where(np.abs(r) < 1 - 1e-12, r, np.nan))
    reach = NORMAL_QUANTILE / np.sqrt(np.where(count > 3, count - 3, np.nan))
    return table_of_columns(
        {
            "measure": [x for x, _ in pairs],
            "against": [y for _, y in pairs],
            "devices": count.astype(np.int64),
            "r": r,
            "lower": np.tanh(z - reach),
            "upper": np.tanh(z + reach),
        }
    )
