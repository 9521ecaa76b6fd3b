"""Who is compared with whom for agreement, and the rows that come of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from rocular.data.arrays import Flags, Floats, Row
from rocular.data.build import make_truth
from rocular.data.study import Reading, Study, Truth
from rocular.data.subsets import check_label
from rocular.data.thresholds import FEWEST_RATINGS, OTHER_SCALE
from rocular.empirical.metrics import called_positive
from rocular.errors import RocularError
from rocular.mrmc import agreement
from rocular.mrmc.agreement import Statistic
from rocular.options.shared import Seed
from rocular.stats.resampling import Resampler

MOST_FOR_ALL_PAIRS = 30
# The one group of raters, in a study whose raters are its modalities.
ALL_MODALITIES = "all"


@dataclass(frozen=True, eq=False)
class Raters:
    """Some readings of the same cases, as matrices of raters × cases.

    Attributes:
        name: Their modality.
        labels: Each rater's label.
        readings: Each rater's reading.
        ratings: Their ratings, if those are more than calls.
        calls: Their calls as 0 and 1, if those are known.
    """

    name: str
    labels: list[str]
    readings: list[Reading]
    ratings: Floats | None
    calls: Floats | None

    @property
    def read(self) -> Flags:
        """Whether each rater read each case."""
        known = self.calls if self.ratings is None else self.ratings
        assert known is not None
        return ~np.isnan(known)

    def ratings_of(self, raters: Sequence[int]) -> Floats | None:
        """Some raters' ratings, unless they are on different scales and so cannot agree."""
        if self.ratings is None:
            return None
        own = self.ratings[list(raters)]
        lowest, highest = np.nanmin(own, axis=1), np.nanmax(own, axis=1)
        shows_range = (highest > lowest) & (np.isfinite(own).sum(axis=1) >= FEWEST_RATINGS)
        widths = (highest - lowest)[shows_range]
        return None if widths.max(initial=0) > OTHER_SCALE * widths.min(initial=np.inf) else own

    def panel(self, reference: str | None) -> list[int]:
        """The raters without the comparator, unless that would leave no two who share a case."""
        others = [at for at, label in enumerate(self.labels) if label != reference]
        return others if (self.read[others].sum(axis=0) > 1).any() else [*range(len(self.labels))]

    def pairs(self, reference: str | None) -> list[tuple[int, int]]:
        """Each rater with the comparator; or every two who share cases, if they are few."""
        if reference is not None:
            at = self.labels.index(reference)
            pairs = [(other, at) for other in range(len(self.labels)) if other != at]
        elif len(self.labels) <= MOST_FOR_ALL_PAIRS:
            pairs = [(b, a) for a, b in combinations(range(len(self.labels)), 2)]
        else:
            pairs = []
        read = self.read
        return [(a, b) for a, b in pairs if np.any(read[a] & read[b])]


def group_raters(
    study: Study, reference: str | None, thresholds: Mapping[Reading, float | None] | None
) -> list[Raters]:
    """Group the readings by modality. With one reader in each, the modalities are the raters.

    Without `thresholds` there are no calls. A comparator who read one modality joins every group.
    """
    groups: dict[str, dict[str, Reading]] = {}
    for each in study.readings:
        groups.setdefault(each.modality, {})[each.reader] = each
    if all(len(group) == 1 for group in groups.values()):
        groups = {ALL_MODALITIES: {each.modality: each for each in study.readings}}
    if reference is not None:
        check_label(
            "`reference=`", reference, "reader", list({n: 0 for g in groups.values() for n in g})
        )
        own = [group[reference] for group in groups.values() if reference in group]
        if 1 < len(own) < len(groups):
            raise RocularError(
                f"{reference!r} did not read every modality. Keep those that they read with "
                "`modalities=`."
            )
        groups = {name: {reference: own[0]} | group for name, group in groups.items()}
    found = [
        _as_matrices(study, name, group, thresholds)
        for name, group in groups.items()
        if len(group) > 1
    ]
    found = [each for each in found if (each.read.sum(axis=0) > 1).any()]
    if not found:
        raise RocularError(
            f"Agreement needs two readers of the same cases. The study has {study.describe()}"
        )
    return found


def _as_matrices(
    study: Study,
    name: str,
    group: dict[str, Reading],
    thresholds: Mapping[Reading, float | None] | None,
) -> Raters:
    readings, ratings, calls = list(group.values()), None, None
    if thresholds is not None:
        called = [called_positive(each, thresholds[each]).astype(np.float64) for each in readings]
        calls = agreement.as_matrix(study.truth, readings, called)
    # On marks, a case without one has no rating.
    if study.paradigm == "roc" and "ratings" not in study.unreadable:
        ratings = agreement.as_matrix(
            study.truth, readings, [each.case_ratings() for each in readings]
        )
        if calls is not None and len(np.unique(ratings[~np.isnan(ratings)])) <= 2:
            ratings = None
    return Raters(name, list(group), readings, ratings, calls)


def agreement_rows(
    truth: Truth,
    groups: Sequence[Raters],
    reference: str | None,
    draws: int,
    rng: Seed,
    level: float,
) -> tuple[list[Row], list[Row]]:
    """Give the rows of all raters, and of pairs. Cases are resampled whatever their truth."""
    overall: list[Row] = []
    pairs: list[Row] = []
    wanted: list[tuple[Row, str, Statistic]] = []
    for group in groups:
        read, panel = group.read, group.panel(reference)
        calls = None if group.calls is None else group.calls[panel]
        sizes = {
            "modality": group.name,
            "readers": len(panel),
            "cases": np.sum(read[panel].sum(axis=0) > 1),
        }
        for name, statistic, matrix in (
            ("icc", agreement.icc, group.ratings_of(panel)),
            ("fleiss-kappa", agreement.fleiss_kappa, calls),
            ("gwet-ac1", agreement.gwet_ac1, calls),
        ):
            if matrix is not None:
                overall.append(sizes | {"statistic": name})
                wanted.append((overall[-1], "", partial(statistic, matrix)))
        for a, b in group.pairs(reference):
            row = {
                "modality": group.name,
                "reader": group.labels[a],
                "reference": group.labels[b],
                "cases": np.sum(read[a] & read[b]),
            }
            if reference is not None and group.calls is not None:
                row |= agreement.agreement_with(
                    truth, group.readings[a], group.calls[[a, b]], level
                )
            pairs.append(row)
            calls = None if group.calls is None else group.calls[[a, b]]
            for name, matrix in (("kappa", calls), ("weighted_kappa", group.ratings_of([a, b]))):
                if matrix is not None:
                    wanted.append((row, name, partial(agreement.weighted_kappa, matrix)))
    if not overall:
        raise RocularError(
            "The readers rate on different scales, so only their calls can agree. Give each scale "
            "its own `threshold=`, or keep one scale with `readers=`."
        )
    unclassified = make_truth(np.zeros(truth.cases.height, bool), truth.cases)
    resampler = Resampler(unclassified, [each for group in groups for each in group.readings])
    found = agreement.with_intervals([each for *_, each in wanted], resampler, draws, rng, level)
    for (row, name, _), numbers in zip(wanted, found, strict=True):
        names = (name, f"{name}_lower", f"{name}_upper") if name else ("value", "lower", "upper")
        row.update(zip(names, numbers, strict=True))
    return overall, pairs
