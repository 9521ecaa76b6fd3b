"""The figures of `rocular.devices`: one for each kind in Pendrill et al., and those that we add."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from rocular.commands.devices.curve_charts import Marks, band_charts, hit_rate_charts, roc_charts
from rocular.data.arrays import Floats
from rocular.rasch_roc.assessment import Assessment
from rocular.rasch_roc.classical import fit_line
from rocular.rasch_roc.scales import Scale
from rocular.rasch_roc.scorings import FPR, NEGATIVE, POSITIVE, TPR
from rocular.rasch_roc.uncertain import COVERAGE_FACTOR, Uncertain
from rocular.report.document import Chart
from rocular.report.panes import Pair, Pane, Points, Trace, pane_chart
from rocular.report.rasch_plots import MapPane, alley_pane, map_chart

Tables = Mapping[str, pl.DataFrame]

_BARS = "Bars are expanded uncertainties (k = 2)."


def device_charts(assessment: Assessment, tables: Tables) -> list[Chart]:
    """List the figures that this panel allows."""
    titles = {
        POSITIVE: "Per level, positive",
        NEGATIVE: "Per level, negative",
        TPR: "Cumulative 1 − TPR" if assessment.published_orientation else "Cumulative TPR",
        FPR: "Cumulative FPR",
    }
    scales = {t: assessment.scales[name] for name, t in titles.items() if name in assessment.scales}
    return [
        *_errors(assessment, tables["ranking"]),
        *roc_charts(assessment),
        *hit_rate_charts(assessment, tables["levels"]),
        *(_scale_charts(assessment, scales) if scales else ()),
        *_z_roc(assessment),
        *_against_auc(assessment, tables["correlations"]),
        *band_charts(assessment),
        *_scorings(assessment, titles),
        *_diagnostics(tables),
    ]


def _expanded(estimate: Uncertain) -> Pair:
    reach = COVERAGE_FACTOR * estimate.se
    return estimate.value - reach, estimate.value + reach


def _a_point_each(
    x: Floats, y: Floats, x_interval: Pair | None = None, y_interval: Pair | None = None
) -> Marks:
    """One point for each device, in its own style."""

    def ends(interval: Pair | None, at: list[int]) -> Pair | None:
        return interval and (interval[0][at], interval[1][at])

    return [
        Points(at, x[[at]], y[[at]], ends(x_interval, [at]), ends(y_interval, [at]))
        for at in range(len(x))
    ]


def _errors(assessment: Assessment, ranking: pl.DataFrame) -> Iterator[Chart]:
    if ranking.is_empty():
        return
    devices = assessment.panel.devices
    rows = ranking.sort(pl.col("device").cast(pl.Enum(devices)))
    x, y = (
        [100 * rows[rate + end].to_numpy() for end in ("", "_lower", "_upper")]
        for rate in ("false_positive", "false_negative")
    )
    total = float(np.min(x[0] + y[0]))
    marks = _a_point_each(x[0], y[0], (x[1], x[2]), (y[1], y[2]))
    marks.append(Trace(None, np.array([0, total]), np.array([total, 0]), dashed=True))
    top = 1.05 * max(x[2].max(), y[2].max(), total)
    pane = Pane(
        f"False positives below {assessment.limit:g} (%)",
        f"False negatives from {assessment.limit:g} up (%)",
        marks,
        settings=dict.fromkeys(("xlim", "ylim"), (-0.015 * top, top)),
    )
    caption = (
        "Error rates on the levels that all devices share, with 95% intervals. Devices on the "
        "dashed line have the lowest mean error, and those further from the origin a higher one."
    )
    yield pane_chart("errors", caption, [pane], devices)


def _scale_charts(assessment: Assessment, scales: Mapping[str, Scale]) -> Iterator[Chart]:
    devices, guides = assessment.panel.devices, [assessment.limit] if assessment.limit else []
    maps = [
        MapPane(
            title,
            s.abilities.value,
            COVERAGE_FACTOR * s.abilities.se,
            s.difficulties.value[s.in_lines],
        )
        for title, s in scales.items()
    ]
    caption = f"The devices' abilities above a histogram of the levels' difficulties. {_BARS}"
    yield map_chart(caption, maps, devices, ("Devices", "Levels"))
    yield pane_chart(
        "difficulty",
        "Difficulty against concentration. The line is fitted up to the limit, which is dotted, "
        f"and crosses 0 at the panel's limit. {_BARS}",
        [
            Pane(
                "Concentration",
                "Difficulty (logits)",
                _difficulty_marks(s, assessment.limit),
                title,
                guides,
                [0],
            )
            for title, s in scales.items()
        ],
    )
    yield pane_chart(
        "z",
        "z = θ − δ against concentration. Each device's line crosses 0 at its own limit, and the "
        "common slope is the inverse of the classification width.",
        [
            Pane("Concentration", "z (logits)", _z_marks(scale), title, guides, [0])
            for title, scale in scales.items()
        ],
        devices,
    )


def _difficulty_marks(scale: Scale, limit: float | None) -> Marks:
    shown = np.where(scale.in_lines, scale.difficulties.value, np.nan)
    marks: Marks = [Points(0, scale.levels, shown, y_interval=_expanded(scale.difficulties))]
    line = scale.difficulty_line(limit or -np.inf)
    if limit and abs(line.slope) > 0:
        levels = scale.levels[scale.in_lines]
        end = np.clip(-line.intercept / line.slope, min(limit, levels[-1]), levels[-1])
        x = np.array([levels[0], end])
        marks.append(Trace(1, x, line.intercept + line.slope * x))
    return marks


def _z_marks(scale: Scale) -> Marks:
    marks: Marks = []
    x = scale.levels[scale.in_lines]
    for device, z in enumerate(scale.log_odds().value[:, scale.in_lines]):
        line = fit_line(x, z)
        marks += [Points(device, x, z), Trace(device, x, line.intercept + line.slope * x)]
    return marks


def _z_roc(assessment: Assessment) -> Iterator[Chart]:
    lines = assessment.z_roc
    if lines is None or np.isnan(lines.slope).all():
        return
    x, y = (assessment.scales[name].log_odds().value for name in (FPR, TPR))
    x = np.where(np.isfinite(y), x, np.nan)
    y_label = "z(1 − TPR)" if assessment.published_orientation else "z(TPR)"
    panes = []
    for title, slope, intercept in (("Fitted", *lines[:2]), ("Predicted", *lines[2:])):
        marks: Marks = []
        for at in np.flatnonzero(np.isfinite(lines.slope)).tolist():
            marks += [Points(at, x[at], y[at]), Trace(at, x[at], intercept[at] + slope[at] * x[at])]
        panes.append(Pane("z(FPR)", y_label, marks, title, [0], [0]))
    caption = (
        "z-ROC plots of the cumulative scorings, in logits. On the left each line is fitted to its "
        "points; on the right it is predicted from the device's limits and widths."
    )
    yield pane_chart("zroc", caption, panes, assessment.panel.devices)


def _against_auc(assessment: Assessment, correlations: pl.DataFrame) -> Iterator[Chart]:
    labels = {
        "linacre-intercept": "Linacre's intercept C",
        TPR: "Ability, cumulative TPR",
        FPR: "Ability, cumulative FPR",
        "zroc-intercept": "z-ROC intercept C",
    }
    found = correlations.filter(pl.col("against") == "auc").drop_nulls("r")
    r, auc = dict(found["measure", "r"].rows()), assessment.areas["auc"].estimate.value
    panes = []
    for name in filter(r.__contains__, labels):
        measure = assessment.alternatives_to_auc[name]
        line = fit_line(auc, measure)
        marks = [*_a_point_each(auc, measure), Trace(None, auc, line.intercept + line.slope * auc)]
        panes.append(Pane("AUC", labels[name], marks, f"r = {r[name]:.2f}".replace("-", "−")))
    if panes:
        caption = "Each measure against the ROC area, with its least-squares line and correlation."
        yield pane_chart("auc", caption, panes, assessment.panel.devices)


def _scorings(assessment: Assessment, titles: Mapping[str, str]) -> Iterator[Chart]:
    panes = []
    for cumulative, per_level in ((TPR, POSITIVE), (FPR, NEGATIVE)):
        if {cumulative, per_level} <= assessment.scales.keys():
            x, y = (assessment.scales[name].abilities for name in (cumulative, per_level))
            marks = _a_point_each(x.value, y.value, _expanded(x), _expanded(y))
            panes.append(
                Pane(f"{titles[cumulative]} (logits)", f"{titles[per_level]} (logits)", marks)
            )
    if panes:
        caption = f"Each device's per-level ability against its cumulative ability. {_BARS}"
        yield pane_chart("scorings", caption, panes, assessment.panel.devices)


def _diagnostics(tables: Tables) -> Iterator[Chart]:
    levels = tables["difficulties"].filter(pl.col("scoring") == POSITIVE).drop_nulls("infit_z")
    if levels.height:
        labels = [f"{level:g}" for level in levels["concentration"]]
        pane = alley_pane("", levels["infit_z"].to_numpy(), levels["value"].to_numpy(), labels)
        caption = (
            "The construct alley of the per-level scoring, with each level's concentration. A "
            "level to the right of +2 scatters more than the model expects."
        )
        yield pane_chart("alley", caption, [pane])
    components = tables["components"].cast(pl.Float64)
    if components.height:
        x = components["component"].to_numpy()
        marks: Marks = []
        for series, name in enumerate(("eigenvalue", "median", "highest")):
            y = components[name].to_numpy()
            marks += [Points(series, x, y), Trace(series, x, y, dashed=series > 0)]
        settings = {"xticks": x, "xlim": (0.7, x[-1] + 0.3), "ylim": (0, None)}
        yield pane_chart(
            "components",
            "Eigenvalues of the per-level residuals, beside those of panels that fit the model.",
            [Pane("Principal component", "Eigenvalue", marks, settings=settings)],
            ["This panel", "Simulated median", "Simulated 95th percentile"],
        )
