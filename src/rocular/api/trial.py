"""One trial of a Monte Carlo run: draw a study, and test it with the code that `analyze` runs."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocular import __version__
from rocular.api.metrics import choose_metric
from rocular.api.question import Question
from rocular.api.readings import score_readings
from rocular.data.study import Study
from rocular.empirical.metrics import Settings
from rocular.errors import RocularError
from rocular.inference.contrasts import f_test
from rocular.inference.modalities import compare_modalities
from rocular.names import Fixed, MetricName
from rocular.simulation.population import Scenario


class Outcome(NamedTuple):
    """The last modality minus the first, the test of all modalities, and the first one's mean."""

    value: float = math.nan
    se: float = math.nan
    df: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    p: float = math.nan
    p_overall: float = math.nan
    mean: float = math.nan
    mean_se: float = math.nan
    mean_lower: float = math.nan
    mean_upper: float = math.nan


@dataclass(frozen=True)
class Trial:
    """A scenario and the options of `analyze`. It is small, as it travels to every worker."""

    scenario: Scenario
    metric: MetricName | None
    settings: Settings
    fixed: Fixed | None
    margin: float | None
    confidence_level: float
    version: str = __version__

    @property
    def alpha(self) -> float:
        """The level of the test: one-sided, and so halved, for non-inferiority."""
        return (1 - self.confidence_level) / (1 if self.margin is None else 2)

    def question(self, study: Study) -> Question:
        """What `analyze` would be asked about this study."""
        return Question(
            study,
            choose_metric(study, self.metric, self.settings),
            self.scenario.population.modalities[0],
            self.fixed,
            self.confidence_level,
        )

    def __call__(self, rng: np.random.Generator) -> Outcome:
        """Draw and test one study."""
        if self.version != __version__:
            raise RocularError(
                f"A worker runs Rocular {__version__}, and this is {self.version}. Install the "
                "same version everywhere, so that one seed gives one answer."
            )
        first, *_, last = self.scenario.population.modalities
        question = self.question(self.scenario.draw(rng))
        scored = score_readings(question)
        if last not in scored.usable.panels:
            return Outcome()
        comparison = compare_modalities(scored.usable, first, same_cases=scored.same_cases)
        (pair,) = (pair for pair in comparison.differences if pair.modality == last)
        difference = pair.contrast.estimate(self.fixed)
        mean = comparison.means[first].estimate(self.fixed)
        pooled, df1 = comparison.pooled, len(comparison.means) - 1
        return Outcome(
            difference.value,
            difference.se,
            difference.df,
            *difference.interval(self.confidence_level, question.difference_bounds),
            difference.p_two_sided(),
            f_test(pooled, df1, self.fixed).p if pooled else math.nan,
            mean.value,
            mean.se,
            *mean.interval(self.confidence_level, question.bounds),
        )
