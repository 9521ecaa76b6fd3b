"""Read variance components from a pilot study, with the figures and covariances of `analyze`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from rocular.api.metrics import choose_metric
from rocular.api.power_evidence import Evidence
from rocular.api.question import Question
from rocular.api.readings import ScoredReadings, score_readings, unpaired_warnings
from rocular.data.design import recognise_design
from rocular.data.study import Reading, Study
from rocular.empirical.figure import Figure
from rocular.empirical.metrics import Settings
from rocular.errors import RocularError
from rocular.inference.bootstrap import Seed, seed_of
from rocular.inference.covariance import Estimator
from rocular.inference.modalities import compare_modalities
from rocular.inference.power_pilot import (
    CaseParts,
    DiseasedOnly,
    Pair,
    Pilot,
    at_prevalence,
    case_parts,
    summarise_pilot,
)
from rocular.names import MetricName
from rocular.words import count_of

PLAUSIBLE_DRAWS = 1_000
_TYPE_THEM = "Use another pilot, or give the variance components instead."


def pilot_evidence(
    study: Study,
    metric: MetricName | None,
    settings: Settings,
    standalone: str | None,
    reference: str | None,
    prevalence: float | None,
    rng: Seed,
) -> Evidence:
    """Estimate the components of a difference, and draw others that are as plausible."""
    raise NotImplementedError
