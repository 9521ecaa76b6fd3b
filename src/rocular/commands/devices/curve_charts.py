"""The figures of `rocular.devices` that show each device's curve."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy import special

from rocular.data.arrays import Floats
from rocular.rasch_roc.assessment import Assessment
from rocular.rasch_roc.classical import cumulative_rates
from rocular.rasch_roc.hit_rates import HitCurve
from rocular.rasch_roc.regression import LINKS
from rocular.rasch_roc.scorings import FPR, TPR
from rocular.rasch_roc.uncertain import COVERAGE_FACTOR
from rocular.report.document import Chart
from rocular.report.panes import Band, Pair, Pane, Points, Trace, pane_chart

Marks = list[Points | Trace | Band]

MOST_PANES = 32

_FPR, _TPR = "FPR (cumulative)", "TPR (cumulative)"
_UNIT_SQUARE = {"xlim": (-0.02, 1.02), "ylim": (-0.02, 1.02)}
_DIAGONAL = Trace(None, np.array([0.0, 1.0]), np.array([0.0, 1.0]), dashed=True)


def _roc_points(assessment: Assessment) -> dict[int, Pair]:
    """The FPR and TPR at each level of each device that has a curve."""
    panel, areas = assessment.panel, assessment.areas["auc"].estimate.value
    fpr, tpr = cumulative_rates(panel.negative), cumulative_rates(panel.positive)
    return {
        at: (fpr[at, panel.tested[at]], tpr[at, panel.tested[at]])
        for at in np.flatnonzero(np.isfinite(areas)).tolist()
    }


def _logits(points: Pair) -> Pair:
    x, y = special.logit(points)
    finite = np.isfinite(x) & np.isfinite(y)
    return x[finite], y[finite]


def roc_charts(assessment: Assessment) -> Iterator[Chart]:
    """The classical ROC curves, and Linacre's straightening of them."""
    devices, (slopes, intercepts) = assessment.panel.devices, assessment.linacre
    curves: Marks = []
    lines: Marks = []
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
        pane = Pane(_FPR, _TPR, [_DIAGONAL, *curves], settings=_UNIT_SQUARE)
        yield pane_chart("roc", caption, [pane], devices)
    if lines:
        caption = (
            "The ROC curves in logits, with Linacre's lines. The intercept C is at logit FPR = 0."
        )
        pane = Pane("logit FPR", "logit TPR", lines, x_guides=[0], y_guides=[0])
        yield pane_chart("linacre", caption, [pane], devices)


def _first_few(panes: list[Pane]) -> tuple[list[Pane], str]:
    note = f" Only the first {MOST_PANES} of {len(panes)} devices are shown."
    return panes[:MOST_PANES], note * (len(panes) > MOST_PANES)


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
        marks = [_DIAGONAL, *_banded(at, special.expit(curves)), Points(at, *observed)]
        rates.append(Pane(_FPR, _TPR, marks, name, settings=_UNIT_SQUARE))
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


def _banded(series: int, curves: Floats) -> Marks:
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
            f"{', and the limit' * bool(assessment.limit)}.{note}"
        )
        yield pane_chart("hit-rates" if link == "logit" else "probit", caption, panes, alike=True)


def _hit_rate_pane(assessment: Assessment, device: int, link: str, cells: pl.DataFrame) -> Pane:
    x, rate, lower, upper = cells["concentration", "hit_rate", "lower", "upper"].to_numpy().T
    marks: Marks = [Points(device, x, 100 * rate, y_interval=(100 * lower, 100 * upper))]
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
