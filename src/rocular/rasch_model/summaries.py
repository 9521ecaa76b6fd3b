"""What one Rasch fit reports, as columns of named numbers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from rocular.data.arrays import Flags, Floats, Indices, Row
from rocular.data.responses import Responses
from rocular.rasch_model.components import answer_components
from rocular.rasch_model.dif import Dif
from rocular.rasch_model.fit import RaschFit
from rocular.rasch_model.graded import OrdinalFit
from rocular.rasch_model.misfit import difference_errors, misfit, model_separation
from rocular.rasch_model.ordinal import calibrate, mean_thresholds
from rocular.stats.estimates import difference_columns
from rocular.words import count_of


@dataclass(frozen=True, eq=False)
class Fitted:
    """Responses with their fit, and what the result calls a person and an item."""

    responses: Responses
    fit: RaschFit | OrdinalFit
    nouns: tuple[str, str] = ("person", "item")

    @property
    def graded(self) -> bool:
        """Whether the answers have more than two categories."""
        return len(self.responses.categories) > 2

    def measures(self) -> tuple[Row, Row]:
        """The abilities and the difficulties."""
        labels = {"person": self.responses.persons, "item": self.responses.items}
        misfits = self.fit.misfit() if isinstance(self.fit, OrdinalFit) else misfit(self.fit)
        sides = (self.fit.persons, self.fit.items), misfits, self.responses.totals
        abilities, difficulties = (
            {noun: labels[noun], "value": measures.value, "se": measures.se, **vars(fit)}
            | {"correct": totals.successes, "tried": totals.trials, "extreme": measures.extreme}
            for noun, measures, fit, totals in zip(labels, *sides, strict=True)
        )
        return abilities, difficulties

    def hardest(self, most: int | None) -> Indices:
        """The most difficult items that anyone got wrong."""
        totals, value = self.responses.totals[1], self.fit.items.value
        highest = len(self.responses.categories) - 1
        missed = np.flatnonzero((totals.successes < highest * totals.trials) & np.isfinite(value))
        share_right = totals.successes[missed] / totals.trials[missed]
        return missed[np.lexsort((share_right, -value[missed].round(6)))[:most]]

    def tied_for_hardest(self) -> Indices:
        """The hardest item, and any that are as hard."""
        order = self.hardest(None)
        value = self.fit.items.value[order]
        return np.asarray(order[value > value[0] - 1e-6])

    def difference_errors(self) -> Floats:
        """The standard error of the gap between each two persons."""
        if isinstance(self.fit, OrdinalFit):
            return self.fit.difference_errors()
        return difference_errors(self.fit)

    def differences(self, first: Indices, second: Indices) -> Row:
        """The differences in ability within these pairs of persons, where both were fitted."""
        persons, labels = self.fit.persons, self.responses.persons
        both = persons.fitted[first] & persons.fitted[second]
        first, second = first[both], second[both]
        se = self.difference_errors()[first, second] if len(first) else np.empty(0)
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

    def thresholds(self) -> Row:
        """An ordinal fit's thresholds: each item's, or those that a rating scale's items share."""
        assert isinstance(self.fit, OrdinalFit)
        calibration, columns = self.fit.calibration, Row()
        value, se = calibration.thresholds(relative=self.fit.shared)
        answers, steps = calibration.core.counts[:, 1:], value.shape[1]
        if self.fit.shared:
            value, se, answers = value[:1], se[:1], answers.sum(axis=0, keepdims=True)
        else:
            items = np.flatnonzero(calibration.core.columns)
            columns["item"] = self.responses.items.gather(items.repeat(steps))
        disordered = np.diff(value, axis=1, prepend=-np.inf) < 0
        flags = np.select([np.isnan(value), disordered], ["empty", "disordered"], "")
        return columns | {
            "category": list(self.responses.categories[1:]) * len(value),
            "value": value.ravel(),
            "se": se.ravel(),
            "answers": answers.ravel(),
            "flag": [flag or None for flag in flags.ravel().tolist()],
        }

    def anchors(self) -> Row:
        """Each item's thresholds on the scale of the abilities, at which a later fit can fix it."""
        assert isinstance(self.fit, OrdinalFit)
        value = self.fit.calibration.thresholds(relative=self.fit.shared)[0]
        items = np.flatnonzero(self.fit.items.fitted)
        if self.fit.shared:
            value = self.fit.items.value[items, None] + value[0]
        item, step = np.nonzero(np.isfinite(value))
        return {
            "item": self.responses.items.gather(items[item]),
            "category": pl.Series(self.responses.categories).gather(step + 1),
            "threshold": value[item, step],
        }

    def anchored(self) -> Flags:
        """Whether each item of an anchored fit was fixed."""
        assert isinstance(self.fit, OrdinalFit)
        fixed = self.fit.items.fitted.copy()
        fixed[self.fit.items.fitted] = ~self.fit.calibration.free[: fixed.sum()]
        return fixed

    def steps(self) -> Indices:
        """The number of thresholds whose mean is each difficulty of an anchored fit."""
        assert isinstance(self.fit, OrdinalFit)
        steps, (lowest, highest) = (
            np.zeros(len(self.responses.items), int),
            self.fit.calibration.ends,
        )
        steps[self.fit.items.fitted] = highest - lowest
        return steps

    def displacements(self) -> tuple[Floats, Floats]:
        """How far each anchor would move if freed, with the anchors' mean kept; and that in SEs."""
        assert isinstance(self.fit, OrdinalFit)
        items, categories = self.fit.items, len(self.responses.categories)
        moved, se = np.full((2, len(items.value)), np.nan)
        if free := calibrate(self.responses.matrix(), categories, shared=self.fit.shared):
            beta = np.full((len(moved), categories), np.nan)
            beta[free.core.columns] = np.where(free.core.allowed, free.beta, np.nan)
            se[free.core.columns] = np.sqrt(free.measure_covariance.diagonal())
            moved[items.fitted] = mean_thresholds(beta[items.fitted], self.fit.calibration.ends)
            moved = np.where(self.anchored(), moved - items.value, np.nan)
        if np.isfinite(moved).any():
            moved -= np.nanmean(moved)
        return moved, moved / se

    def components(self, rng: np.random.Generator, *, shared: bool) -> Row:
        """The residuals' components, correlated within the side whose totals were not held."""
        scores = self.responses.matrix()
        scores = scores if self.fit.persons_are_rows else scores.T
        found = answer_components(scores, len(self.responses.categories), shared, rng)
        between = self.nouns[1] if self.fit.persons_are_rows else self.nouns[0]
        return {"between": f"{between}s"} | found.columns() if found else {}


def dif_columns(dif: Dif, items: pl.Series, groups: pl.Series) -> Row:
    """Each item's difficulty in each group less that in the first, with Wald's test."""
    value = dif.difficulties[1:] - dif.difficulties[0]
    se = np.sqrt(dif.variances[1:] + dif.variances[0])
    group, item = np.indices(value.shape).reshape(2, -1)
    labels = {"item": items.filter(dif.items).gather(item), "group": groups.gather(group + 1)}
    return labels | {"reference": groups[0]} | difference_columns(value.ravel(), se.ravel(), np.inf)
