"""What a panel's Rasch fits report, as rows or columns of named numbers."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from rocular.data.arrays import Row, ratio
from rocular.options.shared import Seed
from rocular.rasch_model.fit import Measures, RaschFit, fit_rasch
from rocular.rasch_model.misfit import Misfit, misfit, model_separation, separation
from rocular.rasch_roc.assessment import Assessment
from rocular.rasch_roc.dimensions import residual_components, unexplained_share
from rocular.rasch_roc.scales import Scale
from rocular.rasch_roc.scorings import CORRECT, FPR, POSITIVE, TPR, score_panel
from rocular.rasch_roc.uncertain import COVERAGE_FACTOR, Uncertain


def _measure_columns(estimate: Uncertain, measures: Measures, fit: Misfit) -> Row:
    return {
        "value": estimate.value,
        "se": estimate.se,
        "uncertainty": COVERAGE_FACTOR * estimate.se,
        "model_se": measures.se,
        "extreme": measures.extreme,
    } | vars(fit)


def _line_columns(scale: Scale) -> Row:
    line, limits, fitted = scale.difficulty_line(), scale.limits(), scale.fit.persons.fitted
    return {
        "slope": np.where(fitted, -line.slope, np.nan),
        "intercept": scale.fitted_abilities - line.intercept,
        "limit": limits.value,
        "limit_uncertainty": COVERAGE_FACTOR * limits.se,
        "width": np.where(fitted, scale.width(), np.nan),
    }


def measure_blocks(assessment: Assessment) -> tuple[list[Row], list[Row]]:
    """The abilities and the difficulties under every scoring."""
    panel, abilities, difficulties = assessment.panel, [], []
    for name, scale in assessment.scales.items():
        of_devices, of_levels = misfit(scale.fit)
        device = _measure_columns(scale.abilities, scale.fit.persons, of_devices)
        # Agreement with the limit is lowest at the limit, so it follows no line.
        line = {} if name == CORRECT else _line_columns(scale)
        abilities.append({"scoring": name, "device": panel.devices} | device | line)
        level = _measure_columns(scale.difficulties, scale.fit.items, of_levels)
        difficulties.append({"scoring": name, "concentration": panel.levels} | level)
    return abilities, difficulties


def scale_rows(assessment: Assessment) -> Iterator[Row]:
    """The panel's limit under each scoring, and how well each tells devices and levels apart."""
    for name, scale in assessment.scales.items():
        row: Row = {"scoring": name, "unexplained": unexplained_share(scale.scored, scale.fit)}
        if assessment.limit is not None and name != CORRECT:
            line, span = scale.difficulty_line(assessment.limit), assessment.panel.levels[-1]
            row |= line._asdict() | {
                "limit": -span * float(ratio(line.intercept, line.slope * span))
            }
        row["separation"], row["reliability"] = model_separation(scale.fit.persons)
        row["level_separation"], row["level_reliability"] = model_separation(scale.fit.items)
        fitted, abilities = scale.fit.persons.fitted, scale.abilities
        _, row["propagated_reliability"] = separation(abilities.value[fitted], abilities.se[fitted])
        yield row


def bands_blocks(assessment: Assessment) -> list[Row]:
    """Each point of the fitted cumulative curves, as z = θ − δ with its expanded uncertainty."""
    panel, blocks = assessment.panel, []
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
            blocks.append(columns)
    return blocks


def components_columns(assessment: Assessment, rng: Seed) -> Row:
    """The principal components of the per-level residuals, beside those of simulated panels."""
    if POSITIVE not in assessment.scales:
        return {}
    # Rescaled cells cannot be drawn again, so this always uses the counts.
    scored = score_panel(assessment.panel, True, cumulative=False, weighting="counts")
    fit = fit_rasch(scored.responses(), "jmle")
    generator = np.random.default_rng(rng)
    found = residual_components(scored, fit, generator) if isinstance(fit, RaschFit) else None
    if found is None:
        return {}
    as_large = np.sum(found.simulated >= found.eigenvalues - 1e-9, axis=0)
    return {
        "component": np.arange(len(found.eigenvalues)) + 1,
        "eigenvalue": found.eigenvalues,
        "share": found.eigenvalues / found.levels,
        "median": np.median(found.simulated, axis=0),
        "highest": np.quantile(found.simulated, 0.95, axis=0),
        "p": (1 + as_large) / (1 + len(found.simulated)),
    }
