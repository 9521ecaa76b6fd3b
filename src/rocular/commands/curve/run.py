"""`rocular.curve`: empirical operating curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import polars as pl

from rocular.commands import citations
from rocular.commands.result import Result
from rocular.commands.tracing import Banding, Tracing, open_for_curves
from rocular.data.study import Study
from rocular.empirical.curves import KINDS
from rocular.errors import RocularError, announce
from rocular.io.prepare.tables import TableLike
from rocular.mrmc.bands import DRAWS
from rocular.mrmc.readings import below_chance, has_few_readers
from rocular.options.checks import check_choice, check_confidence_level
from rocular.options.choices import CurveKind
from rocular.options.reading import ReadOptions
from rocular.report.cells import decimals_needed
from rocular.report.curve_plot import CurveFamily
from rocular.report.document import Chart, Methods, Section
from rocular.stats.resampling import DEFAULT_SEED, Seed, seed_of
from rocular.words import count_of, listing


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Curves(Result):
    """Operating curves, with one row per curve and lists as values.

    Attributes:
        curves: modality, reader, x, y, and the lowest rating that each point counts.
        average_curves: modality, x and y of each modality's average over readers.
        bands: modality, x, and the lower and upper limits of that average, if asked for.
    """

    title = "Operating curves"

    curves: pl.DataFrame
    average_curves: pl.DataFrame
    bands: pl.DataFrame | None
    _tracing: Tracing

    def sections(self) -> list[Section]:
        """The operating points of every reading."""
        kind = KINDS[self._tracing.kind]
        points = self.curves.explode("x", "y", "thresholds").drop_nulls("thresholds")
        points = points.select("modality", "reader", "thresholds", "x", "y")
        sign = "≤" if self._tracing.study.reversed_scale else "≥"
        headings = {"thresholds": f"Rating {sign}", "x": kind.x_label, "y": kind.y_label}
        decimals = {"thresholds": decimals_needed(points["thresholds"])}
        return [Section("Operating points", points, headings=headings, decimals=decimals)]

    def charts(self) -> list[Chart]:
        """The curves."""
        return [self._tracing.chart()]

    def methods(self) -> Methods:
        """How the curves were traced and averaged."""
        kind = self._tracing.kind
        text = (
            f"Empirical {KINDS[kind].name} curves join the operating points of each distinct "
            "rating by straight lines. Readers' curves were averaged vertically."
        )
        references = [] if kind == "roc" else [citations.BUNCH_1978]
        if self.bands is not None:
            text += (
                f" Bands are pointwise. They use covariances from {DRAWS} bootstrap samples of the "
                "cases, the variance of Obuchowski and Rockette (1995) where there are several "
                "readers, and the interval of Wilson (1927)."
            )
            if not self.options["classic"] and has_few_readers(self._tracing.study.readings):
                text += f" {citations.FEW_READERS}"
            references += [citations.OBUCHOWSKI_1995, citations.WILSON_1927]
        return Methods(text, references)


def curve(
    study: Study | TableLike,
    *,
    kind: CurveKind | None = None,
    bands: bool = False,
    modalities: Sequence[str] = (),
    readers: Sequence[str] = (),
    confidence_level: float = 0.95,
    classic: bool = False,
    rng: Seed = DEFAULT_SEED,
    **reading: Unpack[ReadOptions],
) -> Curves:
    """Trace each reading's operating curve, and each modality's average over readers.

    Each point counts the marks rated at or above a threshold (Chakraborty, Tables 1 to 3):

        roc     share of non-diseased cases   against  share of diseased cases, by highest mark
        froc    false marks per case          against  share of lesions
        afroc   share of non-diseased cases   against  share of lesions
        wafroc  share of non-diseased cases   against  share of lesion weight
        lroc    share of non-diseased cases   against  share of cases correctly localised

    Args:
        study: A study, or a path or table that holds a study or counts.
        kind: "roc" for ratings and "wafroc" for marks by default.
        bands: Whether to add pointwise confidence bands to the averages.
        modalities: The modalities to trace; all, by default.
        readers: The readers to trace; all, by default.
        confidence_level: The coverage of the bands at each point.
        classic: Whether the bands of fewer than five readers keep Hillis's degrees of freedom.
        rng: The seed or generator of the bands' bootstrap.
        **reading: How to read a path or table, as for `read`.

    Example:
        >>> import rocular
        >>> table = {"case": [1, 2, 3, 4], "truth": [0, 0, 1, 1], "rating": [1, 2, 2, 3]}
        >>> rocular.curve(table).curves.select("x", "y").row(0)
        ([0.0, 0.0, 0.5, 1.0], [0.0, 0.5, 1.0, 1.0])
    """
    check_confidence_level(confidence_level)
    study = open_for_curves(study, reading, modalities, readers, intervals=bands)
    kind = kind or ("roc" if study.paradigm == "roc" else "wafroc")
    check_choice("--kind", kind, CurveKind)
    if kind != "roc" and study.paradigm == "roc":
        raise RocularError(
            f"The {KINDS[kind].name} curve needs marks with locations, and this study has one "
            "rating per case. Use --kind roc, or give a marks folder."
        )
    tracing = Tracing(study, kind, Banding(confidence_level, None, rng, classic) if bands else None)
    traced, families = tracing.curves, tracing.families
    undefined = [r.name for r in study.readings if (r.modality, r.reader) not in traced]
    left_out = f"No curve, for want of diseased or non-diseased cases: {listing(undefined)}."
    sign = -1 if study.reversed_scale else 1
    result = Curves(
        finding=f"{count_of(len(traced), f'{KINDS[kind].name} curve')}, each of one reader in one "
        "modality.",
        counts=(study.describe(),),
        warnings=(
            *study.provenance.warnings,
            *(below_chance(study.readings) if kind == "roc" else ()),
            *((left_out,) if undefined else ()),
        ),
        options={"kind": kind, "lower_is_positive": study.reversed_scale}
        | (
            {"confidence_level": confidence_level, "classic": classic, "seed": seed_of(rng)}
            if bands
            else {}
        ),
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
        bands=_bands_table(families) if bands else None,
        _tracing=tracing,
    )
    announce(result.warnings)
    return result


def _bands_table(families: Sequence[CurveFamily]) -> pl.DataFrame:
    bands = {family.name: family.band for family in families if family.band}
    return pl.DataFrame(
        {"modality": list(bands)}
        | {
            name: [pl.Series(band[at]).fill_nan(None) for band in bands.values()]
            for at, name in enumerate(("x", "lower", "upper"))
        }
    )
