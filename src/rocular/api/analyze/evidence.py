"""The contrasts that answer a question, for a whole study or for one subgroup of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocular.api.analyze.question import Question
from rocular.api.readings import ScoredReadings, score_readings
from rocular.data.study import Reading
from rocular.errors import RocularError
from rocular.inference.contrasts import Contrast, mean_of
from rocular.inference.modalities import Comparison, Difference, compare_modalities
from rocular.inference.scores import Scores
from rocular.inference.standalone import standalone_difference


@dataclass(frozen=True, eq=False)
class Evidence:
    """The readings' scores, and the contrasts of them.

    Attributes:
        scored: The scores, with those of a standalone system last.
        panel: The usable scores of everyone but that system, at the same rows.
        comparison: The panel's modalities.
        standalone: The system minus the readers of one modality.
    """

    scored: ScoredReadings
    panel: Scores
    comparison: Comparison
    standalone: Difference | None

    @property
    def main_differences(self) -> list[Difference]:
        """The differences that a margin, a subgroup and the finding are about."""
        return [self.standalone] if self.standalone else self.comparison.differences

    @property
    def system(self) -> dict[str, Contrast]:
        """A standalone system's own figure by its name, as `comparison.means` has a modality's."""
        pair = self.standalone
        return {pair.modality: mean_of(self.scored.usable, pair.plus[:1])} if pair else {}

    @property
    def of_one_reader(self) -> list[bool]:
        """Whether each main result rests on one reader, who is then fixed."""
        contrasts = [pair.contrast for pair in self.main_differences]
        return [each.scatter_df == 0 for each in contrasts or self.comparison.means.values()]


def weigh(question: Question, readings: Sequence[Reading]) -> Evidence:
    """Score these readings and form the contrasts."""
    scored = score_readings(question, readings)
    usable, system = scored.usable, question.standalone
    panel = usable.only(np.array([reader != system for reader in usable.readers]))
    reference = question.reference if system is None else question.panel_modality
    label = question.chosen.label
    if reference is not None and reference not in panel.panels:
        raise RocularError(f"The readers of the reference modality {reference!r} have no {label}.")
    if system is not None and system not in usable.readers:
        raise RocularError(f"The system {system!r} has no {label} with a standard error.")
    return Evidence(
        scored,
        panel,
        compare_modalities(panel, reference, same_cases=scored.same_cases),
        None if system is None else standalone_difference(usable, system, question.panel_modality),
    )
