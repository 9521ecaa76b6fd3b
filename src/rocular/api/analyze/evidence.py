"""The contrasts that answer a question, for a whole study or for one subgroup of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocular.api.analyze.question import Question
from rocular.api.readings import ScoredReadings, score_readings
from rocular.data.arrays import Indices
from rocular.data.study import Reading
from rocular.errors import RocularError
from rocular.inference.contrasts import mean_of
from rocular.inference.covariance import sample_size
from rocular.inference.estimate import ScaledEstimate, on_scale
from rocular.inference.modalities import Comparison, Difference, compare_modalities
from rocular.inference.scores import Scores
from rocular.inference.standalone import standalone_difference
from rocular.names import Fixed, IntervalKind


@dataclass(frozen=True, eq=False)
class Evidence:
    """The readings' scores, and the contrasts of them.

    Attributes:
        question: What was asked.
        readings: The readings that it was asked of.
        scored: The scores, with those of a standalone system last.
        panel: The usable scores of everyone but that system, at the same rows.
        comparison: The panel's modalities.
        standalone: The system minus the readers of one modality.
    """

    question: Question
    readings: Sequence[Reading]
    scored: ScoredReadings
    panel: Scores
    comparison: Comparison
    standalone: Difference | None

    @property
    def main_differences(self) -> list[Difference]:
        """The differences that a margin, a subgroup and the finding are about."""
        return [self.standalone] if self.standalone else self.comparison.differences

    @property
    def system(self) -> dict[str, Indices]:
        """A standalone system's own row by its name, as `comparison.rows` has a modality's."""
        pair = self.standalone
        return {pair.modality: pair.plus[:1]} if pair else {}

    @property
    def scatter_dfs(self) -> list[float]:
        """For each main result, its readers less one. With 0, the one reader is fixed."""
        of_differences = [pair.contrast.scatter_df for pair in self.main_differences]
        return of_differences or [len(rows) - 1 for rows in self.comparison.rows.values()]

    def mean(self, rows: Indices, kind: IntervalKind | None = None) -> ScaledEstimate:
        """The mean of some usable figures, on the scale of its interval."""
        return self._scaled(self.scored.kept[rows], self.question.fixed, kind)

    def single(self, row: int) -> ScaledEstimate:
        """One reading's figure with its error over cases, on the scale of its interval."""
        return self._scaled(np.array([row]), "readers", None)

    def as_classic(self) -> "Evidence":
        """The classic analysis of the same scores."""
        return _form_contrasts(replace(self.question, classic=True), self.readings, self.scored)

    def _scaled(
        self, rows: Indices, fixed: Fixed | None, kind: IntervalKind | None
    ) -> ScaledEstimate:
        question, scores = self.question, self.scored.every
        kind = kind or ("symmetric" if question.classic else question.chosen.metric.interval)
        if kind == "wilson" and self.scored.binomial and not question.classic:
            # A plain rate's interval is that of `thresholds`, whatever the covariance estimator.
            scores = self.scored.binomial

        def count_cases() -> int:
            return min(
                sample_size(question.study.truth, reading, question.chosen.figure(reading))
                for reading in (self.readings[row] for row in rows.tolist())
            )

        estimate = mean_of(scores, rows).estimate(fixed, classic=question.classic)
        return on_scale(estimate, kind, count_cases, question.bounds)


def weigh(question: Question, readings: Sequence[Reading]) -> Evidence:
    """Score these readings and form the contrasts."""
    return _form_contrasts(question, readings, score_readings(question, readings))


def _form_contrasts(
    question: Question, readings: Sequence[Reading], scored: ScoredReadings
) -> Evidence:
    usable, system = scored.usable, question.standalone
    panel = usable.only(np.array([reader != system for reader in usable.readers]))
    reference = question.reference if system is None else question.panel_modality
    label = question.chosen.label
    if reference is not None and reference not in panel.panels:
        raise RocularError(f"The readers of the reference modality {reference!r} have no {label}.")
    if system is not None and system not in usable.readers:
        raise RocularError(f"The system {system!r} has no {label} with a standard error.")
    return Evidence(
        question,
        readings,
        scored,
        panel,
        compare_modalities(panel, reference, pool_error=question.classic and scored.same_cases),
        None if system is None else standalone_difference(usable, system, question.panel_modality),
    )
