"""The options that describe a simulated study."""

from collections.abc import Sequence
from typing import Any

from rocular.options.choices import SimulatedDesign, SimulatedModel
from rocular.options.shared import FRACTION
from rocular.options.spec import Spec, option

_SHARE: dict[str, Any] = {"ge": 0, "le": 1, "metavar": "SHARE"}
_BY_MODALITY = "One value for all modalities, or one for each."


class ScenarioOptions(Spec):
    """The model and the design."""

    model: SimulatedModel = option("search", "Marks, or by Roe-Metz one rating per case.")
    modalities: str | Sequence[str] = option(
        ("A", "B"), "Their labels, the reference first, or their number.", commas=True
    )
    readers: int = option(5, "The readers in each modality.", ge=1)
    cases: int = option(200, "The cases in the whole study.", ge=2)
    prevalence: float = option(0.5, "The share of cases that is diseased.", **FRACTION)
    design: SimulatedDesign = option(
        "crossed", "How readers and cases meet. In standalone, a system has the last modality."
    )
    blocks: int | None = option(
        None, "Groups of readers with their own cases; 2 in a split plot by default.", ge=1
    )
    missing: float = option(0.0, "The chance that a reader skips a case.", ge=0, le=0.9)
    cluster_size: int = option(1, "The cases in a cluster, such as two breasts.", ge=1)
    sites: int = option(1, "Deal the cases to sites, which have no effect.", ge=1)
    mu: float | Sequence[float] = option(
        1.5, f"Search model: a lesion's score above noise. {_BY_MODALITY}", ge=0, le=20, commas=True
    )
    lam: float | Sequence[float] = option(
        1.0, "Search model: noise sites found per case.", ge=0, le=1000, commas=True, flag="lambda"
    )
    nu: float | Sequence[float] = option(
        0.8, "Search model: the chance of finding a lesion.", ge=0, le=1, commas=True
    )
    lesions: Sequence[float] = option(
        (0.6, 0.3, 0.1), "Search model: shares of cases with 1, 2, ... lesions.", ge=0, commas=True
    )
    site_overlap: float = option(
        0.5, "Search model: the share of noise sites that a reader finds.", ge=0.01, le=1
    )
    auc: float | Sequence[float] = option(
        0.8, f"Roe-Metz model: the mean ROC area. {_BY_MODALITY}", ge=0.5, le=0.9999, commas=True
    )
    effect: float | None = option(None, "The last modality's true area minus the first's.")
    cutoffs: Sequence[float] = option(
        (), "Bin scores here. Sites below the first go unmarked.", commas=True
    )
    reader_sd: float = option(0.25, "The standard deviation of mu between readers.", ge=0, le=3)
    reader_modality_sd: float = option(0.1, "That between one reader's modalities.", ge=0, le=3)
    case_share: float = option(0.4, "The score variance common to all readings.", **_SHARE)
    modality_case_share: float = option(0.1, "The further share common to a modality.", **_SHARE)
    reader_case_share: float = option(0.1, "The further share common to a reader.", **_SHARE)
    cluster_share: float = option(0.3, "The correlation of a cluster's cases.", **_SHARE)
