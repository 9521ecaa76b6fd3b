"""`rocular.rasch`: abilities and difficulties from right and wrong answers."""

from dataclasses import dataclass, field
from typing import Unpack

import numpy as np
import polars as pl

from rocular.commands.rasch import views
from rocular.commands.rasch.study import fit_study, study_finding
from rocular.commands.rasch.tables import Fitted, why_no_scale
from rocular.commands.result import Result
from rocular.data.responses import Responses
from rocular.data.study import Study
from rocular.errors import RocularError, announce
from rocular.io.prepare.tables import TableLike
from rocular.io.schemas.responses import open_responses_or_study
from rocular.options.checks import check_choice
from rocular.options.choices import RaschEstimator
from rocular.options.reading import ReadOptions
from rocular.rasch_model.fit import NoScale, fit_rasch, notable_stretch
from rocular.report.document import Chart, Methods, Section
from rocular.words import count_of, listing, named, p_value

MOST_FOR_ALL_PAIRS = 200
HARDEST_LISTED = 10


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Rasch(Result):
    """Rasch measures, in logits. For a reader study every table also has a column `truth`.

    Attributes:
        abilities: Each person's ability, standard error and misfit.
        difficulties: Each item's difficulty, standard error and misfit.
        differences: The gap between each two persons, if there are at most 200; in a study,
            between each reader's modalities.
        hardest: The most difficult items that anyone got wrong.
        reliability: How well the persons are told apart, and how well the items are.
        readers: For a study, each reading's two abilities side by side; otherwise empty.
    """

    title = "Rasch measures"

    abilities: pl.DataFrame
    difficulties: pl.DataFrame
    differences: pl.DataFrame
    hardest: pl.DataFrame
    reliability: pl.DataFrame
    readers: pl.DataFrame = field(default_factory=pl.DataFrame)
    _rule: str = ""

    def sections(self) -> list[Section]:
        """The abilities, their differences and the hardest items."""
        show = views.study_sections if self._rule else views.response_sections
        return [section for section in show(self.tables) if section.rows.height]

    def charts(self) -> list[Chart]:
        """The map and the construct alley; for a study, the two abilities together first."""
        draw = views.study_charts if self._rule else views.response_charts
        return list(draw(self.tables))

    def methods(self) -> Methods:
        """How the model was fitted."""
        return views.methods(self.options["estimator"], self._rule)


def rasch(
    responses: Study | TableLike,
    *,
    estimator: RaschEstimator = "cmle",
    threshold: float | None = None,
    **reading: Unpack[ReadOptions],
) -> Rasch:
    """Measure abilities apart from the difficulty of the items that were tried.

    The Rasch model is logit P(right) = ability − difficulty, with difficulties that average 0.

    Args:
        responses: A path or table of person, item and score; a wide table or a NumPy matrix of
            persons by items; or a reader study, whose diseased and non-diseased cases are fitted
            apart.
        estimator: "cmle" is conditional maximum likelihood, with Warm's (1989) estimates for the
            more numerous of persons and items. "jmle" is joint maximum likelihood as in Winsteps,
            which doubles the gap between two persons.
        threshold: In a reader study, the lowest rating that counts as positive. Without it, the
            study's decisions count, or else any mark.
        **reading: How to read a path or table, as for `read`.

    Example:
        >>> import rocular
        >>> table = {"item": [*"abcde"], "new": [1, 1, 1, 0, 1], "old": [0, 0, 0, 1, 1]}
        >>> rocular.rasch(table).abilities["person", "value"].rows()
        [('new', 0.549...), ('old', -0.549...)]
    """
    check_choice("--estimator", estimator, RaschEstimator)
    opened = open_responses_or_study(responses, reading, rated=threshold is not None)
    if isinstance(opened, Study):
        result = _of_study(opened, estimator, threshold)
    else:
        result = _of_responses(opened, estimator)
    announce(result.warnings)
    return result


def _of_responses(responses: Responses, estimator: RaschEstimator) -> Rasch:
    fit = fit_rasch(responses, estimator)
    if isinstance(fit, NoScale):
        reason = why_no_scale(responses, fit, ("person", "item"))
        raise RocularError(f"There are no finite Rasch measures: {reason}")
    fitted, persons = Fitted(responses, fit), len(responses.persons)
    abilities, difficulties = fitted.measures()
    second, first = np.triu_indices(persons if persons <= MOST_FOR_ALL_PAIRS else 0, 1)
    differences = fitted.differences(first, second)
    size = (
        f"{count_of(persons, 'person')} and {count_of(len(responses.items), 'item')}; "
        f"{count_of(int(responses.totals[1].trials.sum()), 'response')}."
    )
    return Rasch(
        finding=_finding(fitted, differences),
        counts=(size, *_set_aside(fitted)),
        warnings=(*responses.provenance.warnings, *_bias_warning([fitted], estimator)),
        options={"estimator": estimator},
        sources=responses.provenance.sources,
        abilities=abilities,
        difficulties=difficulties,
        differences=differences,
        hardest=_hardest(fitted, difficulties),
        reliability=fitted.reliability(),
    )


def _of_study(study: Study, estimator: RaschEstimator, threshold: float | None) -> Rasch:
    fits = fit_study(study, threshold, estimator)
    parts: dict[str, list[pl.DataFrame]] = {}
    for truth, fitted in fits.fits.items():
        abilities, difficulties = fitted.measures()
        for name, table in {
            "abilities": fits.readings().drop("person").hstack(abilities),
            "difficulties": difficulties,
            "differences": fitted.differences(*fits.same_reader_pairs()),
            "hardest": _hardest(fitted, difficulties),
            "reliability": fitted.reliability(),
        }.items():
            parts.setdefault(name, []).append(table.select(pl.lit(truth).alias("truth"), pl.all()))
    tables = {name: pl.concat(each) for name, each in parts.items()}
    tables["readers"] = fits.readers()
    clustered = (
        "Cases of one cluster were taken as independent, so standard errors may be too small."
    )
    return Rasch(
        finding=study_finding(fits, tables["readers"], tables["hardest"]),
        counts=(
            study.describe(),
            f"A case was called positive if {fits.rule}.",
            *(s for truth, f in fits.fits.items() for s in _set_aside(f, f" of {truth} cases")),
        ),
        warnings=(
            *study.provenance.warnings,
            *fits.problems,
            *[clustered] * (study.truth.clusters is not None),
            *_bias_warning(list(fits.fits.values()), estimator),
        ),
        options={
            "estimator": estimator,
            "threshold": threshold,
            "lower_is_positive": study.reversed_scale,
        },
        sources=study.provenance.sources,
        _rule=fits.rule,
        **tables,
    )


def _hardest(fitted: Fitted, difficulties: pl.DataFrame) -> pl.DataFrame:
    totals, value = fitted.responses.totals[1], fitted.fit.items.value
    missed = np.flatnonzero((totals.successes < totals.trials) & np.isfinite(value))
    share_right = totals.successes[missed] / totals.trials[missed]
    order = np.lexsort((share_right, -value[missed].round(6)))
    return pl.DataFrame([column.gather(missed[order[:HARDEST_LISTED]]) for column in difficulties])


def _set_aside(fitted: Fitted, which: str = "") -> list[str]:
    found = list(fitted.extremes())
    sentence = f"Left out of the fit{which} for being all right or all wrong: {listing(found)}."
    return [sentence] if found else []


def _finding(fitted: Fitted, differences: pl.DataFrame) -> str:
    value, labels = fitted.fit.persons.value, fitted.responses.persons
    lowest, highest = np.nanmin(value), np.nanmax(value)
    span = f"Abilities ran from {lowest:.2f} to {highest:.2f} logits."
    at_top = np.flatnonzero(value > highest - 1e-6)
    names = listing((named("person", label) for label in labels.gather(at_top)), most=3)
    if len(at_top) > 1:
        return f"{span} The highest was shared by {names}."
    best = labels[int(at_top[0])]
    runner_up = labels[int(np.nanargmax(np.where(value < highest, value, -np.inf)))]
    pairs = differences.iter_rows(named=True)
    gap = next((g for g in pairs if {g["person"], g["reference"]} == {best, runner_up}), None)
    if gap is None:
        return f"{span} The highest was that of {names}."
    lower, upper = sorted(np.sign(gap["value"]) * gap[end] for end in ("lower", "upper"))
    return (
        f"{span} The highest was that of {names}, {abs(gap['value']):.2f} above "
        f"{named('person', runner_up)} (95% confidence interval {lower:.2f} to {upper:.2f}; "
        f"{'Holm-adjusted ' * (differences.height > 1)}{p_value(gap['p_holm'])})."
    )


def _bias_warning(fits: list[Fitted], estimator: RaschEstimator) -> list[str]:
    if estimator != "jmle":
        return []
    fewest = min(
        totals.trials[side.fitted].mean()
        for each in fits
        for totals, side in zip(
            each.responses.totals, (each.fit.persons, each.fit.items), strict=True
        )
    )
    if not (stretch := notable_stretch(fewest)):
        return []
    return [
        "With so few answers to each item or by each person, jmle stretches the measures by about "
        f"{stretch:.2f} times. The default estimator does not."
    ]
