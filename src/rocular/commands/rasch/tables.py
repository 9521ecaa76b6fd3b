"""The tables of one Rasch fit of right and wrong answers, and what those of devices share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from rocular.commands.result import table_of_columns
from rocular.data.arrays import Floats, Indices
from rocular.data.responses import Responses, Totals
from rocular.rasch_model.fit import Measures, NoScale, RaschFit
from rocular.rasch_model.misfit import Misfit, difference_errors, misfit, model_separation
from rocular.stats.estimates import holm
from rocular.words import count_of, listing

_MOST_PAIRS_SHOWN = 15


def pairs_to_show(pairs: pl.DataFrame, label: str, best: str) -> tuple[pl.DataFrame, str]:
    """Of many pairs, keep those with the best, who is made the reference. Say so for the title."""
    if pairs.height <= _MOST_PAIRS_SHOWN or pairs["reference"].n_unique() == 1:
        return pairs, ""
    turned = pairs.filter(pl.col(label) == best).with_columns(
        pl.col("reference").alias(label),
        reference=pl.col(label),
        value=-pl.col("value"),
        lower=-pl.col("upper"),
        upper=-pl.col("lower"),
    )
    with_best = pl.concat([turned, pairs.filter(pl.col("reference") == best)])
    return with_best.sort(pl.col("value").abs().round(9), maintain_order=True), " from the best"


def difference_columns(value: Floats, se: Floats, df: Floats | float) -> dict[str, Floats]:
    """Differences with their intervals and p-values, and those adjusted for their number."""
    df, se = np.minimum(df, 1e9), np.where(se > 0, se, np.nan)
    p = 2 * special.stdtr(df, -np.abs(value / se))
    adjusted = np.full_like(p, np.nan)
    adjusted[np.isfinite(p)] = holm(p[np.isfinite(p)])
    reach = special.stdtrit(df, 0.975) * se
    ends = {"lower": value - reach, "upper": value + reach}
    return {"value": value, "se": se} | ends | {"p": p, "p_holm": adjusted}


@dataclass(frozen=True, eq=False)
class Fitted:
    """Responses with their fit, and what the result calls a person and an item."""

    responses: Responses
    fit: RaschFit
    nouns: tuple[str, str] = ("person", "item")

    def measures(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The abilities and the difficulties."""
        labels = self.responses.persons.rename("person"), self.responses.items.rename("item")
        sides = labels, (self.fit.persons, self.fit.items), misfit(self.fit), self.responses.totals
        abilities, difficulties = map(_measures_table, *sides)
        return abilities, difficulties

    def differences(self, first: Indices, second: Indices) -> pl.DataFrame:
        """The gaps in ability within these pairs of persons, where both were fitted."""
        persons, labels = self.fit.persons, self.responses.persons
        both = persons.fitted[first] & persons.fitted[second]
        first, second = first[both], second[both]
        se = difference_errors(self.fit)[first, second] if len(first) else np.empty(0)
        differences = difference_columns(persons.value[first] - persons.value[second], se, np.inf)
        return table_of_columns(
            {"person": labels.gather(first), "reference": labels.gather(second)} | differences
        )

    def reliability(self) -> pl.DataFrame:
        """How well the persons are told apart, and how well the items are."""
        separations, reliabilities = zip(
            *map(model_separation, (self.fit.persons, self.fit.items)), strict=True
        )
        of = [f"{noun}s" for noun in self.nouns]
        return pl.DataFrame({"of": of, "separation": separations, "reliability": reliabilities})

    def extremes(self) -> Iterator[str]:
        """Count the persons and the items that took no part in the fit."""
        for noun, side in zip(self.nouns, (self.fit.persons, self.fit.items), strict=True):
            if extreme := int(side.extreme.sum()):
                yield count_of(extreme, f"extreme {noun}")
            if unmeasured := int(np.isnan(side.value).sum()):
                yield f"{count_of(unmeasured, noun)} without a measure"


def _measures_table(
    labels: pl.Series, measures: Measures, fit: Misfit, totals: Totals
) -> pl.DataFrame:
    return table_of_columns(
        {labels.name: labels, "value": measures.value, "se": measures.se}
        | vars(fit)
        | {
            "correct": totals.successes.astype(np.int64),
            "tried": totals.trials.astype(np.int64),
            "extreme": measures.extreme,
        }
    )


def why_no_scale(responses: Responses, problem: NoScale, nouns: tuple[str, str]) -> str:
    """Explain, in the rest of a sentence, why these responses have no finite measures."""
    person, item = nouns
    if not problem.groups:
        return (
            f"fewer than two {person}s or {item}s are left once those with only right or only "
            f"wrong answers are set aside. The {person}s must each get right some {item} that "
            "another gets wrong."
        )
    groups = (
        "; ".join(
            f"{noun}{'s' * (len(at) > 1)} {listing(labels.gather(at), most=4)}"
            for noun, labels, at in zip(
                nouns, (responses.persons, responses.items), group, strict=True
            )
            if len(at)
        )
        for group in problem.groups
    )
    return (
        f"the answers fall into {len(problem.groups):,} groups that are not connected by both "
        f"right and wrong answers, so they share no scale: "
        f"{listing((f'({group})' for group in groups), most=5)}. Analyse each group by itself, or "
        f"add {item}s that link them."
    )
