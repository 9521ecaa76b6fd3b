"""What a panel reports without a Rasch fit, as rows or columns of named numbers."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from rocular.data.arrays import Floats, Row, ratio
from rocular.rasch_roc import classical
from rocular.rasch_roc.assessment import Assessment
from rocular.rasch_roc.noise import CELL
from rocular.rasch_roc.scorings import CORRECT, FPR, POSITIVE, TPR
from rocular.stats.estimates import difference_columns, t_interval, wilson_interval

# Above this, only the comparisons with one device are listed.
MOST_FOR_ALL_PAIRS = 50


def _share_columns(
    name: str, share: classical.DeviceRate, interval: tuple[Floats, Floats]
) -> dict[str, Floats]:
    estimate, (lower, upper) = share.estimate, interval
    parts = {"": estimate.value, "_se": estimate.se, "_lower": lower, "_upper": upper}
    return {name + suffix: values for suffix, values in parts.items()}


def ranking_columns(assessment: Assessment) -> Row:
    """The error rates on the shared levels. Equal devices share a rank."""
    if not assessment.error_rates:
        return {}
    panel, (below, above) = assessment.panel, assessment.sides
    wrong = panel.positive * below + panel.negative * above
    columns: Row = {
        "device": np.array(panel.devices, object),
        "errors_elsewhere": np.sum(wrong * ~assessment.shared, axis=1).astype(np.int64),
    }
    for name, share in assessment.error_rates.items():
        columns |= _share_columns(name, share, share.wilson_interval())
    columns = {name: values[assessment.rankable] for name, values in columns.items()}
    errors = columns["mean_error"].round(12)
    ranks = np.searchsorted(np.sort(errors), errors) + 1
    return columns | {"device": columns["device"].tolist(), "rank": ranks}


def verdict_rows(assessment: Assessment) -> list[Row]:
    """Each verdict, with the shares of wrong results outside the grey zone, pooled over levels."""
    panel, rows = assessment.panel, dict[int, Row]()
    for at, verdict in assessment.verdicts.items():
        rows[at] = {"device": panel.devices[at], "verdict": verdict.word, "p": verdict.p}
        rows[at]["level"] = verdict.failed[0].level if verdict.failed else np.nan
        rows[at]["claim"] = assessment.claims[at] if panel.quantitative else np.nan
    below, above = panel.sides(
        panel.levels <= (assessment.negative_up_to or 0), panel.levels >= assessment.claims[:, None]
    )
    for name, side in (("false_positive", below), ("false_negative", above)):
        # The weights' scale cancels in the ratio of the two variances.
        error = classical.error_rate(panel, assessment.noise, above, panel.trials * side).estimate
        design_effect, df = 1 + np.nan_to_num(ratio(error.scatter, error.binomial)), error.df
        for at, verdict in assessment.verdicts.items():
            samples = verdict.negative if name == "false_positive" else verdict.positive
            if trials := sum(each.trials for each in samples):
                rate = (trials - sum(each.right for each in samples)) / trials
                ends = wilson_interval(rate, trials / design_effect[at], 0.95, df[at])
                rows[at] |= {name: rate, f"{name}_lower": ends[0], f"{name}_upper": ends[1]}
    return list(rows.values())


def devices_columns(assessment: Assessment) -> Row:
    """How many results and invalid tests each device has, and any hook."""
    panel = assessment.panel
    results, invalid = map(panel.by_device, (panel.results.trials, panel.results.invalid))
    return {
        "device": panel.devices,
        "levels": panel.tested.sum(axis=1),
        "results": results.astype(np.int64),
        "invalid": invalid.astype(np.int64),
        "invalid_rate": invalid / (results + invalid),
        "hook": np.where(np.isfinite(assessment.hooks), assessment.hooks, np.nan),
    }


def scatter_rows(assessment: Assessment) -> list[Row]:
    """The scatter that each device's intervals allow for."""
    return [
        {"device": device, "between": name, "sd": component.variance**0.5, "df": component.df}
        for device, found in zip(assessment.panel.devices, assessment.noise.components, strict=True)
        for name, component in found.items()
    ]


def cell_scatter(assessment: Assessment) -> float:
    """The root mean square of the devices' scatter between cells; NaN if none shows any."""
    found = [each[CELL].variance if CELL in each else 0 for each in assessment.noise.components]
    return float(np.sqrt(np.mean(found))) or np.nan


def roc_columns(assessment: Assessment) -> Row:
    """The ROC areas and Linacre's lines."""
    columns: Row = {"device": assessment.panel.devices}
    for name, share in assessment.areas.items():
        columns |= _share_columns(name, share, share.logit_interval())
    slopes, intercepts = assessment.linacre
    return columns | {"linacre_slope": slopes, "linacre_intercept": intercepts}


def levels_columns(assessment: Assessment) -> Row:
    """Each tested cell's counts, hit rate and ROC point."""
    panel = assessment.panel
    device, level = np.nonzero(panel.tested)
    trials = panel.trials[device, level]
    rate = ratio(panel.positive[device, level], trials)
    lower, upper = wilson_interval(rate, trials, 0.95)
    return {
        "device": pl.Series(panel.devices).gather(device),
        "concentration": panel.levels[level],
        "negative": panel.negative[device, level].astype(np.int64),
        "positive": panel.positive[device, level].astype(np.int64),
        "results": trials.astype(np.int64),
        "hit_rate": rate,
        "lower": lower,
        "upper": upper,
        "tpr": classical.cumulative_rates(panel.positive)[device, level],
        "fpr": classical.cumulative_rates(panel.negative)[device, level],
    }


def differences_blocks(assessment: Assessment, reference: str | None) -> list[Row]:
    """Compare each pair of devices, or each device with the reference, on every measure."""
    devices = assessment.panel.devices
    second, first = np.triu_indices(len(devices) if len(devices) <= MOST_FOR_ALL_PAIRS else 0, 1)
    if reference is not None:
        first = np.delete(np.arange(len(devices)), devices.index(reference))
        second = np.full_like(first, devices.index(reference))
    shares = assessment.error_rates | (assessment.areas if assessment.panel.quantitative else {})
    differences = {
        name.replace("_", "-"): s.estimate.differences(first, second) for name, s in shares.items()
    }
    bounded = list(differences)
    for name in (POSITIVE, TPR, FPR, CORRECT) if assessment.panel.quantitative else ():
        if name in assessment.scales:
            differences[name] = assessment.scales[name].measures.differences(first, second)
    labels, blocks = pl.Series(devices), []
    pairs = {"device": labels.gather(first), "reference": labels.gather(second)}
    for name, difference in differences.items():
        columns = difference_columns(difference.value, difference.se, difference.df)
        if name in bounded:
            columns |= {end: np.clip(columns[end], -1, 1) for end in ("lower", "upper")}
        blocks.append({"measure": name} | pairs | columns)
    return blocks


def correlations_columns(assessment: Assessment) -> Row:
    """Correlate each measure with the ROC area, and the cumulative abilities with each other."""
    measures = assessment.alternatives_to_auc | {"auc": assessment.areas["auc"].estimate.value}
    pairs: Sequence[tuple[str, str]] = [(name, "auc") for name in assessment.alternatives_to_auc]
    if TPR in measures and FPR in measures:
        pairs = [*pairs, (TPR, FPR)]
    r, count = np.array([classical.correlation(measures[x], measures[y]) for x, y in pairs]).T
    # Fisher's interval. An r of exactly 1 comes from devices that repeat each other, and has none.
    z = np.arctanh(np.where(np.abs(r) < 1 - 1e-12, r, np.nan))
    lower, upper = np.tanh(
        t_interval(z, np.where(count > 3, count - 3, np.nan) ** -0.5, np.inf, 0.95)
    )
    return {
        "measure": [x for x, _ in pairs],
        "against": [y for _, y in pairs],
        "devices": count.astype(np.int64),
        "r": r,
        "lower": lower,
        "upper": upper,
    }
