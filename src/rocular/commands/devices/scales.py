"""The tables of `rocular.devices` that come from its Rasch fits."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from rocular.commands.result import make_table, table_of_columns
from rocular.data.arrays import ratio
from rocular.rasch_model.fit import Measures, RaschFit, fit_rasch
from rocular.rasch_model.misfit import Misfit, misfit, model_separation, separation
from rocular.rasch_roc.assessment import Assessment
from rocular.rasch_roc.dimensions import residual_components, unexplained_share
from rocular.rasch_roc.scales import Scale, ZRoc
from rocular.rasch_roc.scorings import CORRECT, FPR, POSITIVE, TPR, score_panel
from rocular.rasch_roc.uncertain import COVERAGE_FACTOR, Uncertain
from rocular.stats.resampling import Seed

_MEASURE = ("value", "se", "uncertainty", "model_se", "infit", "outfit", "infit_z", "outfit_z")
_LINE = ("slope", "intercept", "limit", "limit_uncertainty", "width")
_SCALE = (
    "limit",
    "slope",
    "intercept",
    "separation",
    "reliability",
    "propagated_reliability",
    "level_separation",
    "level_reliability",
    "unexplained",
)


def _stacked(tables: Iterable[pl.DataFrame], kinds: Mapping[str, Any]) -> pl.DataFrame:
    """Put the scorings' tables below each other, keeping the columns if there are none."""
    return pl.concat([pl.DataFrame(schema=kinds), *tables], how="diagonal")


def _floats(*names: str) -> dict[str, Any]:
    return dict.fromkeys(names, pl.Float64)


def _measure_columns(estimate: Uncertain, measures: Measures, fit: Misfit) -> dict[str, Any]:
    return {
        "value": estimate.value,
        "se": estimate.se,
        "uncertainty": COVERAGE_FACTOR * estimate.se,
        "model_se": measures.se,
        "extreme": measures.extreme,
    } | vars(fit)


def _line_columns(scale: Scale) -> dict[str, Any]:
    line, limits, fitted = scale.difficulty_line(), scale.limits(), scale.fit.persons.fitted
    return {
        "slope": np.where(fitted, -line.slope, np.nan),
        "intercept": scale.fitted_abilities - line.intercept,
        "limit": limits.value,
        "limit_uncertainty": COVERAGE_FACTOR * limits.se,
        "width": np.where(fitted, scale.width(), np.nan),
    }


def measure_tables(assessment: Assessment) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The abilities and the difficulties under every scoring."""
    panel, abilities, difficulties = assessment.panel, [], []
    for name, scale in assessment.scales.items():
        of_devices, of_levels = misfit(scale.fit)
        device = _measure_columns(scale.abilities, scale.fit.persons, of_devices)
        # Agreement with the limit is lowest at the limit, so it follows no line.
        line = {} if name == CORRECT else _line_columns(scale)
        abilities.append(
            table_of_columns({"scoring": name, "device": panel.devices} | device | line)
        )
        level = _measure_columns(scale.difficulties, scale.fit.items, of_levels)
        difficulties.append(
            table_of_columns({"scoring": name, "concentration": panel.levels} | level)
        )
    measure = _floats(*_MEASURE) | {"extreme": pl.Boolean}
    return (
        _stacked(
            abilities, {"scoring": pl.String, "device": pl.String} | measure | _floats(*_LINE)
        ),
        _stacked(difficulties, {"scoring": pl.String} | _floats("concentration") | measure),
    )


def scales_table(assessment: Assessment) -> pl.DataFrame:
    """The panel's limit under each scoring, and how well each tells devices and levels apart."""
    rows = []
    for name, scale in assessment.scales.items():
        slope, intercept = np.nan, np.nan
        if assessment.limit is not None and name != CORRECT:
            slope, intercept = scale.difficulty_line(assessment.limit)
        span = assessment.panel.levels[-1]
        fitted, abilities = scale.fit.persons.fitted, scale.abilities
        figures = (
            -span * float(ratio(intercept, slope * span)),
            slope,
            intercept,
            *model_separation(scale.fit.persons),
            separation(abilities.value[fitted], abilities.se[fitted])[1],
            *model_separation(scale.fit.items),
            unexplained_share(scale.scored, scale.fit),
        )
        rows.append({"scoring": name} | dict(zip(_SCALE, figures, strict=True)))
    return make_table(rows, labels=["scoring"], numbers=_SCALE)


def zroc_table(assessment: Assessment) -> pl.DataFrame:
    """The z-ROC lines, fitted and predicted."""
    lines = assessment.z_roc
    found = (
        [table_of_columns({"device": assessment.panel.devices} | lines._asdict())] if lines else []
    )
    return _stacked(found, {"device": pl.String} | _floats(*ZRoc._fields))


def bands_table(assessment: Assessment) -> pl.DataFrame:
    """Each point of the fitted cumulative curves, as z = θ − δ with its expanded uncertainty."""
    panel, tables = assessment.panel, []
    for name in (TPR, FPR):
        if name in assessment.scales:
            z = assessment.scales[name].log_odds()
            device, level = np.nonzero(np.isfinite(z.value))
            columns = {
                "scoring": name,
                "device": pl.Series(panel.devices).gather(device),
                "concentration": panel.levels[level],
                "z": z.value[device, level],
                "uncertainty": COVERAGE_FACTOR * z.se[device, level],
            }
            tables.append(table_of_columns(columns))
    labels = {"scoring": pl.String, "device": pl.String}
    return _stacked(tables, labels | _floats("concentration", "z", "uncertainty"))


def components_table(assessment: Assessment, rng: Seed) -> pl.DataFrame:
    """The principal components of the per-level residuals, beside those of simulated panels."""
    kinds = {"component": pl.Int64} | _floats("eigenvalue", "share", "median", "highest", "p")
    if POSITIVE not in assessment.scales:
        return _stacked([], kinds)
    # Rescaled cells cannot be drawn again, so this always uses the counts.
    scored = score_panel(assessment.panel, True, cumulative=False, weighting="counts")
    fit = fit_rasch(scored.responses(), "jmle")
    generator = np.random.default_rng(rng)
    found = residual_components(scored, fit, generator) if isinstance(fit, RaschFit) else None
    if found is None:
        return _stacked([], kinds)
    as_large = np.sum(found.simulated >= found.eigenvalues - 1e-9, axis=0)
    return table_of_columns(
        {
            "component": np.arange(len(found.eigenvalues)) + 1,
            "eigenvalue": found.eigenvalues,
            "share": found.eigenvalues / found.levels,
            "median": np.median(found.simulated, axis=0),
            "highest": np.quantile(found.simulated, 0.95, axis=0),
            "p": (1 + as_large) / (1 + len(found.simulated)),
        }
    )
