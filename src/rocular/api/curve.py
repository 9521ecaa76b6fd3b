"""`rocular.curve`: empirical operating curves."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import polars as pl

from rocular.api import citations
from rocular.api.result import Result
from rocular.data.study import Study
from rocular.empirical.curves import KINDS, Curve, average_curve, empirical_curve
from rocular.errors import RocularError, announce
from rocular.formats.load import TableLike
from rocular.formats.options import ReadOptions
from rocular.formats.studies import open_study
from rocular.names import CurveKind, check_choice
from rocular.report.cells import decimals_needed
from rocular.report.curve_plot import CurveFamily, draw_curves
from rocular.report.document import Chart, Methods, Section
from rocular.words import count_of, listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Curves(Result):
    """Operating curves, with one row per curve and lists as values.

    Attributes:
        curves: modality, reader, x, y, and the lowest rating that each point counts.
        average_curves: modality, x and y of each modality's average over readers.
    """

    curves: pl.DataFrame
    average_curves: pl.DataFrame
    _study: Study
    _kind: CurveKind

    def sections(self) -> list[Section]:
        """The operating points of every reading."""
        kind = KINDS[self._kind]
        points = self.curves.explode("x", "y", "thresholds").drop_nulls("thresholds")
        points = points.select("modality", "reader", "thresholds", "x", "y")
        sign = "≤" if self._study.reversed_scale else "≥"
        headings = {"thresholds": f"Rating {sign}", "x": kind.x_label, "y": kind.y_label}
        decimals = {"thresholds": decimals_needed(points["thresholds"])}
        return [Section("Operating points", points, headings=headings, decimals=decimals)]

    def charts(self) -> list[Chart]:
        """The curves."""
        return [curve_chart(self._study, self._kind)]

    def methods(self) -> Methods:
        """How the curves were traced and averaged."""
        return Methods(
            f"Empirical {KINDS[self._kind].name} curves join the operating points of each distinct "
            "rating by straight lines. Readers' curves were averaged vertically.",
            () if self._kind == "roc" else (citations.BUNCH_1978,),
        )


def curve(
    study: Study | TableLike, *, kind: CurveKind | None = None, **reading: Unpack[ReadOptions]
) -> Curves:
    """Trace each reading's operating curve, and each modality's average over readers.

    Each point counts the marks rated at or above a threshold (Chakraborty, Tables 1 to 3):

        roc     share of non-diseased cases   against  share of diseased cases, by highest mark
        froc    false marks per case          against  share of lesions
        afroc   share of non-diseased cases   against  share of lesions
        wafroc  share of non-diseased cases   against  share of lesion weight
        lroc    share of non-diseased cases   against  share of cases correctly localised

    Args:
        study: A study, or a path or table that holds one.
        kind: "roc" for ratings and "wafroc" for marks by default.
        **reading: How to read a path or table, as for `read`.

    Example:
        >>> import rocular
        >>> table = {"case": [1, 2, 3, 4], "truth": [0, 0, 1, 1], "rating": [1, 2, 2, 3]}
        >>> rocular.curve(table).curves.select("x", "y").row(0)
        ([0.0, 0.0, 0.5, 1.0], [0.0, 0.5, 1.0, 1.0])
    """
    study = open_study(study, reading)
    kind = kind or ("roc" if study.paradigm == "roc" else "wafroc")
    check_choice("--kind", kind, CurveKind)
    if kind != "roc" and study.paradigm == "roc":
        raise RocularError(
            f"The {KINDS[kind].name} curve needs marks with locations, and this study has one "
            "rating per case. Use --kind roc, or give a marks folder."
        )
    traced = _trace(study, kind)
    families = _families(traced)
    undefined = [r.name for r in study.readings if (r.modality, r.reader) not in traced]
    left_out = f"No curve, for want of diseased or non-diseased cases: {listing(undefined)}."
    sign = -1 if study.reversed_scale else 1
    result = Curves(
        finding=f"{count_of(len(traced), f'{KINDS[kind].name} curve')}, each of one reader in one "
        "modality.",
        counts=(study.describe(),),
        warnings=study.provenance.warnings + ((left_out,) if undefined else ()),
        options={"kind": kind, "lower_is_positive": study.reversed_scale},
        sources=study.provenance.sources,
        curves=pl.DataFrame(
            {
                "modality": [modality for modality, _ in traced],
                "reader": [reader for _, reader in traced],
                "x": [pl.Series(each.x) for each in traced.values()],
                "y": [pl.Series(each.y) for each in traced.values()],
                "thresholds": [
                    pl.Series(sign * c.thresholds).fill_nan(None) for c in traced.values()
                ],
            }
        ),
        average_curves=pl.DataFrame(
            {
                "modality": [family.name for family in families],
                "x": [pl.Series(family.average[0]) for family in families],
                "y": [pl.Series(family.average[1]) for family in families],
            }
        ),
        _study=study,
        _kind=kind,
    )
    announce(result.warnings)
    return result


def curve_chart(study: Study, kind: CurveKind) -> Chart:
    """The figure of a study's curves."""

    def draw(ax: "Axes") -> None:
        draw_curves(ax, KINDS[kind], _families(_trace(study, kind)))

    caption = f"Empirical {KINDS[kind].name} curves."
    if len(study.readers) > 1:
        caption += " Bold lines are averages over readers, and faint lines single readers."
    return Chart("curves", caption, draw)


def _trace(study: Study, kind: CurveKind) -> dict[tuple[str, str], Curve]:
    traced = {
        (reading.modality, reading.reader): found
        for reading in study.readings
        if (found := empirical_curve(reading, KINDS[kind]))
    }
    if not traced:
        needs = "diseased cases" if kind == "froc" else "both non-diseased and diseased cases"
        raise RocularError(
            f"The {KINDS[kind].name} curve needs {needs}, and no reading has them. The study has "
            f"{study.describe()}"
        )
    return traced


def _families(traced: dict[tuple[str, str], Curve]) -> list[CurveFamily]:
    by_modality: dict[str, list[Curve]] = {}
    for (modality, _), each in traced.items():
        by_modality.setdefault(modality, []).append(each)
    return [
        CurveFamily(name, curves, average_curve(curves)) for name, curves in by_modality.items()
    ]
