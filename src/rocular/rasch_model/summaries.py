"""What one Rasch fit of right and wrong answers reports, as columns of named numbers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rocular.data.arrays import Indices, Row
from rocular.data.responses import Responses
from rocular.rasch_model.fit import RaschFit
from rocular.rasch_model.misfit import difference_errors, misfit, model_separation
from rocular.stats.estimates import difference_columns
from rocular.words import count_of


@dataclass(frozen=True, eq=False)
class Fitted:
    """Responses with their fit, and what the result calls a person and an item."""

    responses: Responses
    fit: RaschFit
    nouns: tuple[str, str] = ("person", "item")

    def measures(self) -> tuple[Row, Row]:
        """The abilities and the difficulties."""
        labels = {"person": self.responses.persons, "item": self.responses.items}
        sides = (self.fit.persons, self.fit.items), misfit(self.fit), self.responses.totals
        abilities, difficulties = (
            {noun: labels[noun], "value": measures.value, "se": measures.se, **vars(fit)}
            | {"correct": totals.successes, "tried": totals.trials, "extreme": measures.extreme}
            for noun, measures, fit, totals in zip(labels, *sides, strict=True)
        )
        return abilities, difficulties

    def hardest(self, most: int) -> Indices:
        """The most difficult items that anyone got wrong."""
        totals, value = self.responses.totals[1], self.fit.items.value
        missed = np.flatnonzero((totals.successes < totals.trials) & np.isfinite(value))
        share_right = totals.successes[missed] / totals.trials[missed]
        return missed[np.lexsort((share_right, -value[missed].round(6)))[:most]]

    def differences(self, first: Indices, second: Indices) -> Row:
        """The differences in ability within these pairs of persons, where both were fitted."""
        persons, labels = self.fit.persons, self.responses.persons
        both = persons.fitted[first] & persons.fitted[second]
        first, second = first[both], second[both]
        se = difference_errors(self.fit)[first, second] if len(first) else np.empty(0)
        differences = difference_columns(persons.value[first] - persons.value[second], se, np.inf)
        return {"person": labels.gather(first), "reference": labels.gather(second)} | differences

    def reliability(self) -> Row:
        """How well the persons are told apart, and how well the items are."""
        separations, reliabilities = zip(
            *map(model_separation, (self.fit.persons, self.fit.items)), strict=True
        )
        of = [f"{noun}s" for noun in self.nouns]
        return {"of": of, "separation": separations, "reliability": reliabilities}

    def extremes(self) -> Iterator[str]:
        """Count the persons and the items that took no part in the fit."""
        for noun, side in zip(self.nouns, (self.fit.persons, self.fit.items), strict=True):
            if extreme := int(side.extreme.sum()):
                yield count_of(extreme, f"extreme {noun}")
            if unmeasured := int(np.isnan(side.value).sum()):
                yield f"{count_of(unmeasured, noun)} without a measure"
