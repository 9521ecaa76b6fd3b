"""The figures of `rocular.devices`: one for each kind in Pendrill et al., and those that we add."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl
from scipy import special

from rocular.data.arrays import Floats
from rocular.rasch_roc.assessment import Assessment
from rocular.rasch_roc.classical import cumulative_rates, fit_line
from rocular.rasch_roc.hit_rates import HitCurve
from rocular.rasch_roc.regression import LINKS
from rocular.rasch_roc.scales import Scale
from rocular.rasch_roc.scorings import FPR, NEGATIVE, POSITIVE, TPR
from rocular.rasch_roc.uncertain import COVERAGE_FACTOR, Uncertain
from rocular.report.document import Chart
from rocular.report.panes import (
    DIAGONAL,
    UNIT_SQUARE,
    Band,
    Ends,
    Layers,
    Pane,
    Points,
    Trace,
    pane_chart,
)
from rocular.report.rasch_plots import MapPane, alley_pane, map_chart

Tables = Mapping[str, pl.DataFrame]

MOST_PANES = 32
_FPR, _TPR = "FPR (cumulative)", "TPR (cumulative)"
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


def _expanded(estimate: Uncertain) -> Ends:
    reach = COVERAGE_FACTOR * estimate.se
    return estimate.value - reach, estimate.value + reach


def _a_point_each(
    x: Floats, y: Floats, x_interval: Ends | None = None, y_interval: Ends | None = None
) -> Layers:
    """One point for each device, in its own style."""

    def ends(interval: Ends | None, at: list[int]) -> Ends | None:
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
    marks.append(Trace(None, np.array([0, total]), np.array([total, 0]), dashes="--"))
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


def _difficulty_marks(scale: Scale, limit: float | None) -> Layers:
    shown = np.where(scale.in_lines, scale.difficulties.value, np.nan)
    marks: Layers = [Points(0, scale.levels, shown, y_interval=_expanded(scale.difficulties))]
    line = scale.difficulty_line(limit or -np.inf)
    if limit and abs(line.slope) > 0:
        levels = scale.levels[scale.in_lines]
        end = np.clip(-line.intercept / line.slope, min(limit, levels[-1]), levels[-1])
        x = np.array([levels[0], end])
        marks.append(Trace(1, x, line.intercept + line.slope * x))
    return marks


def _z_marks(scale: Scale) -> Layers:
    marks: Layers = []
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
        marks: Layers = []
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
        marks: Layers = []
        for series, name in enumerate(("eigenvalue", "median", "highest")):
            y = components[name].to_numpy()
            marks += [Points(series, x, y), Trace(series, x, y, dashes="--" if series else "-")]
        settings = {"xticks": x, "xlim": (0.7, x[-1] + 0.3), "ylim": (0, None)}
        yield pane_chart(
            "components",
            "Eigenvalues of the per-level residuals, beside those of panels that fit the model.",
            [Pane("Principal component", "Eigenvalue", marks, settings=settings)],
            ["This panel", "Simulated median", "Simulated 95th percentile"],
        )


def _roc_points(assessment: Assessment) -> dict[int, Ends]:
    """The FPR and TPR at each level of each device that has a curve."""
    panel, areas = assessment.panel, assessment.areas["auc"].estimate.value
    fpr, tpr = cumulative_rates(panel.negative), cumulative_rates(panel.positive)
    return {
        at: (fpr[at, panel.tested[at]], tpr[at, panel.tested[at]])
        for at in np.flatnonzero(np.isfinite(areas)).tolist()
    }


def _logits(points: Ends) -> Ends:
    x, y = special.logit(points)
    finite = np.isfinite(x) & np.isfinite(y)
    return x[finite], y[finite]


def roc_charts(assessment: Assessment) -> Iterator[Chart]:
    """The classical ROC curves, and Linacre's straightening of them."""
    devices, (slopes, intercepts) = assessment.panel.devices, assessment.linacre
    curves: Layers = []
    lines: Layers = []
    for at, (fpr, tpr) in _roc_points(assessment).items():
        curves += [Points(at, fpr, tpr), Trace(at, np.append(fpr, 0), np.append(tpr, 0))]
        if np.isfinite(slopes[at]):
            x, y = _logits((fpr, tpr))
            lines += [Points(at, x, y), Trace(at, x, intercepts[at] + slopes[at] * x)]
    if curves:
        caption = (
            "ROC curves. Each point is a level: the share of the device's positive results (TPR) "
            "and of its negative results (FPR) that came from that level or above."
        )
        pane = Pane(_FPR, _TPR, [DIAGONAL, *curves], settings=UNIT_SQUARE)
        yield pane_chart("roc", caption, [pane], devices)
    if lines:
        caption = (
            "The ROC curves in logits, with Linacre's lines. The intercept C is at logit FPR = 0."
        )
        pane = Pane("logit FPR", "logit TPR", lines, x_guides=[0], y_guides=[0])
        yield pane_chart("linacre", caption, [pane], devices)


def _first_few(panes: list[Pane]) -> tuple[list[Pane], str]:
    note = f" Only the first {MOST_PANES} of {len(panes)} devices are shown."
    return panes[:MOST_PANES], note if len(panes) > MOST_PANES else ""


def band_charts(assessment: Assessment) -> Iterator[Chart]:
    """The curves that the Rasch fits imply, with bands: as rates, and in logits."""
    if assessment.z_roc is None:
        return
    x, y = (assessment.scales[name].log_odds() for name in (FPR, TPR))
    flip = -1 if assessment.published_orientation else 1
    rates, logits = [], []
    for at, observed in _roc_points(assessment).items():
        known = np.isfinite(x.value[at] + y.value[at] + x.se[at] + y.se[at])
        if known.sum() < 2:
            continue
        fitted = np.array([x.value[at, known], flip * y.value[at, known]])
        reach = COVERAGE_FACTOR * np.array([-x.se[at, known], y.se[at, known]])
        curves, name = (
            np.array([fitted, fitted + reach, fitted - reach]),
            assessment.panel.devices[at],
        )
        marks = [DIAGONAL, *_banded(at, special.expit(curves)), Points(at, *observed)]
        rates.append(Pane(_FPR, _TPR, marks, name, settings=UNIT_SQUARE))
        seen_x, seen_y = _logits(observed)
        marks = [*_banded(at, curves * [[1], [flip]]), Points(at, seen_x, flip * seen_y)]
        logits.append(Pane("z(FPR)", "z(TPR)" if flip > 0 else "z(1 − TPR)", marks, name, [0], [0]))
    for name, kind, every in (("roc-band", "ROC", rates), ("zroc-band", "z-ROC", logits)):
        panes, note = _first_few(every)
        caption = (
            f"Each device's {kind} curve under the Rasch fits, and its observed points. The band's "
            f"edges move both coordinates by their expanded uncertainty (k = 2).{note}"
        )
        if panes:
            yield pane_chart(name, caption, panes, alike=True)


def _banded(series: int, curves: Floats) -> Layers:
    middle, one, other = ((x, y) for x, y in curves)
    return [Band(series, one, other), Trace(series, *middle)]


def hit_rate_charts(assessment: Assessment, levels: pl.DataFrame) -> Iterator[Chart]:
    """Each device's hit rates with its fitted curve, under each link."""
    cells = levels.filter(pl.col("concentration") > 0).partition_by("device", as_dict=True)
    for link in LINKS if cells else ():
        panes, note = _first_few(
            [
                _hit_rate_pane(assessment, at, link, cells[device,])
                for at, device in enumerate(assessment.panel.devices)
                if (device,) in cells
            ]
        )
        caption = (
            f"The share of positive results at each level, and the {link} curve on log "
            "concentration, both with 95% intervals. Dotted lines mark 5%, 50% and 95%"
            f"{', and the limit' if assessment.limit else ''}.{note}"
        )
        yield pane_chart("hit-rates" if link == "logit" else "probit", caption, panes, alike=True)


def _hit_rate_pane(assessment: Assessment, device: int, link: str, cells: pl.DataFrame) -> Pane:
    x, rate, lower, upper = cells["concentration", "hit_rate", "lower", "upper"].to_numpy().T
    marks: Layers = [Points(device, x, 100 * rate, y_interval=(100 * lower, 100 * upper))]
    if isinstance(curve := assessment.hit_curves[device, link], HitCurve):
        grid = np.geomspace(x[0], x[-1], 200)
        z = curve.predictor(grid)
        probabilities = 100 * curve.link.probability(np.array([z.value, *z.interval]))
        marks += _banded(device, np.array([[grid, probability] for probability in probabilities]))
    return Pane(
        "Concentration",
        "Positive results (%)",
        marks,
        assessment.panel.devices[device],
        [assessment.limit] if assessment.limit else [],
        [5, 50, 95],
        {"xscale": "log", "ylim": (-3, 103)},
    )
