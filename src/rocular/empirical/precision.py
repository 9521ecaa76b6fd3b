"""Average precision, and its leave-one-out values from one sort."""

from dataclasses import dataclass

import numpy as np

from rocular.data.arrays import Floats, ratio
from rocular.empirical.curve_counts import CurveCounts
from rocular.empirical.figure_of_merit import CaseGroups, FigureOfMerit


@dataclass(frozen=True, eq=False)
class AveragePrecision(FigureOfMerit):
    """Σ (Rₙ − Rₙ₋₁)·Pₙ over the distinct ratings, with recall R and precision P; no smoothing."""

    counts: CurveCounts

    def value(self, case_weights: Floats | None = None) -> float:
        """The mean over the lesions of the precision at each one's rating."""
        x, y = self.counts.x, self.counts.y
        if case_weights is None:
            # Among millions of marks, sorting the ratings is far quicker than ranking them.
            hit, false = np.sort(y.rating), np.sort(x.rating)
            true, others = (len(each) - np.searchsorted(each, hit) for each in (hit, false))
            return float(ratio(np.sum(true / (true + others)), y.total(None)))
        return float(ratio(_terms(*self._at_levels(case_weights)).sum(), y.total(case_weights)))

    def left_out(self, groups: CaseGroups) -> Floats:
        """Without one mark, the precision changes only at its rating and below."""
        x, y, levels = self.counts.x, self.counts.y, self.counts.levels
        x_group, y_group = groups.of(x.case), groups.of(y.case)
        if np.bincount(np.append(x_group, y_group), minlength=1).max() > 1:
            return super().left_out(groups)
        hits, true, marks = self._at_levels(None)
        terms = _terms(hits, true, marks)
        sums = np.full(groups.count, terms.sum())
        sums[x_group] += np.cumsum(_terms(hits, true, marks - 1) - terms)[levels.x]
        without_hit = np.cumsum(_terms(hits, true - 1, marks - 1) - terms)
        sums[y_group] += (without_hit - _terms(1, true - 1, marks - 1))[levels.y]
        return ratio(sums, groups.rest(y.denominator))

    def _at_levels(self, case_weights: Floats | None) -> tuple[Floats, Floats, Floats]:
        """The hits at each level; and the hits and all marks at that level or above."""
        false, hits = self.counts.at_levels(case_weights)
        return hits, np.cumsum(hits[::-1])[::-1], np.cumsum((hits + false)[::-1])[::-1]


def _terms(hits: Floats | int, true: Floats, marks: Floats) -> Floats:
    return np.nan_to_num(ratio(hits * true, marks))
