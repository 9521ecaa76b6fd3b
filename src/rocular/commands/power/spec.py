"""The options of `rocular power`."""

from collections.abc import Sequence
from typing import Any

from rocular.errors import RocularError
from rocular.options.endpoint import is_plan
from rocular.options.reading import ReadOptions
from rocular.options.shared import (
    FRACTION,
    MOST_CASES,
    MOST_READERS,
    STUDY,
    Hypothesis,
    MetricOptions,
    Sides,
    TypedComponents,
)
from rocular.options.spec import option, options_of, source


class PowerSpec(Sides, Hypothesis, TypedComponents, ReadOptions):
    """Find a study's power, or the cases or readers that it needs."""

    pilot: Any | Sequence[Any] = source(
        f"{STUDY} Or a .toml plan that names one. Without a pilot, give its components.",
        default=None,
        kw_only=False,
    )
    effect: float | None = option(
        None,
        "The true difference, which is 0 by default with a margin; or the true value minus the "
        "goal.",
    )
    goal: float | None = option(None, "Plan a test of one modality or system against this value.")
    readers: int | None = option(
        None, "Planned readers. Leave out to solve for them.", ge=1, le=MOST_READERS
    )
    cases: int | None = option(None, "Planned cases. Leave out to solve for them.", le=MOST_CASES)
    target: float = option(0.8, "The power to reach.", **FRACTION)
    blocks: int = option(1, "Groups of readers with their own cases.", ge=1, le=MOST_READERS)
    prevalence: float | None = option(
        None, "The share of diseased cases; the pilot's by default.", ge=0.0001, le=0.9999
    )
    modalities: Sequence[str] = option(
        (),
        "The pilot's modalities to use; by default all, with their pairs pooled.",
        flag="modality",
    )
    shared_cases: bool = option(False, "Use only the pilot's cases that every modality has.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if is_plan(self.pilot):
            of_the_study = {"pilot", "readers", "cases", "target", "blocks", "prevalence", "rng"}
            self.refuse(
                options_of(PowerSpec).keys() - of_the_study, "the plan gives each endpoint's own"
            )
            return
        if self.goal is not None:
            self.refuse(["margin"], "the test is against a goal")
        if self.effect is None and self.margin is None:
            raise RocularError(
                "Give `effect=`, the smallest difference worth finding, or `margin=` for "
                "non-inferiority. A pilot's own difference is too uncertain to plan for."
            )
        if self.pilot is not None:
            self.refuse(options_of(TypedComponents), "there is a pilot study")
            return
        of_pilot = [
            name for kind in (Sides, MetricOptions, ReadOptions) for name in options_of(kind)
        ]
        self.refuse(
            [*of_pilot, "prevalence", "modalities", "shared_cases", "goal"],
            "there is no pilot study",
        )
