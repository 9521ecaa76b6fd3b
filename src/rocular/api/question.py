"""What `analyze` was asked, checked once."""

from dataclasses import dataclass
from typing import Any

from rocular.api.metrics import ChosenMetric
from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.names import Fixed, check_choice, check_fraction
from rocular.words import listing


@dataclass(frozen=True, eq=False)
class Question:
    """A study, a metric and the options of the test."""

    study: Study
    chosen: ChosenMetric
    reference: str | None
    fixed: Fixed | None
    confidence_level: float

    def __post_init__(self) -> None:
        check_fraction("--confidence-level", self.confidence_level)
        if self.fixed is not None:
            check_choice("--fixed", self.fixed, Fixed)
        if self.fixed == "cases" and len(self.study.readers) < 2:
            raise RocularError(
                "With one reader and fixed cases nothing is random, so there is nothing to test. "
                "Leave out --fixed cases."
            )
        if self.reference is not None and self.reference not in self.study.modalities:
            raise RocularError(
                f"--reference is {self.reference!r}, which is not a modality of this study. "
                f"Choose {listing(map(repr, self.study.modalities), 'or')}."
            )

    @property
    def bounds(self) -> tuple[float, float]:
        """The possible values of the metric."""
        return self.chosen.metric.bounds

    @property
    def difference_bounds(self) -> tuple[float, float]:
        """The possible values of a difference."""
        lowest, highest = self.bounds
        return lowest - highest, highest - lowest

    def options(self) -> dict[str, Any]:
        """The options in force, for the record."""
        return {
            "metric": self.chosen.name,
            "reference": self.reference,
            "fixed": self.fixed,
            "confidence_level": self.confidence_level,
            "lower_is_positive": self.study.reversed_scale,
        }
