"""The options that describe a simulated study. No NumPy here, so that `--help` stays instant."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

SimulatedModel = Literal["search", "roe-metz"]
SimulatedDesign = Literal[
    "crossed",
    "split-plot",
    "cases-in-readers",
    "cases-in-modalities",
    "readers-in-modalities",
    "standalone",
]


class ScenarioOptions(TypedDict, total=False):
    """The model and the design. Each of `mu`, `lam`, `nu` and `auc` is one value or one a modality.

    Attributes:
        model: "search" for marks, or "roe-metz" for one rating per case.
        modalities: Their labels, or their number. The first is the reference.
        readers: The number of readers in each modality.
        cases: The number of cases in the whole study.
        prevalence: The share of them that is diseased.
        design: How readers and cases meet. In "standalone", a system alone has the last modality.
        blocks: The number of groups of readers who each read their own block of cases.
        missing: The chance that a reader skips a case.
        cluster_size: The number of cases in a cluster, such as the two breasts of a patient.
        sites: The number of sites that the cases are dealt to. Sites have no effect.
        mu: The search model's μ: how far a found lesion scores above noise.
        lam: Its λ: the mean number of noise sites found in a case.
        nu: Its ν: the chance of finding a lesion.
        lesions: The shares of diseased cases that have 1, 2, ... lesions.
        auc: The Roe–Metz model's mean ROC area, before any binning.
        effect: The true area of the last modality minus that of the first. It moves the last μ.
        cutoffs: The ascending scores that divide the ratings. Sites below the first go unmarked.
        reader_sd: The standard deviation of μ between readers.
        reader_modality_sd: The standard deviation of μ between one reader's modalities.
        case_share: The share of a score's variance that all readings have in common.
        modality_case_share: The further share that readings in one modality have in common.
        reader_case_share: The further share that one reader's readings have in common.
        cluster_share: The correlation of a cluster's cases.
        site_overlap: The share of a case's noise sites that a reader with the highest λ finds.
    """

    model: SimulatedModel | None
    modalities: int | Sequence[str] | None
    readers: int | None
    cases: int | None
    prevalence: float | None
    design: SimulatedDesign | None
    blocks: int | None
    missing: float | None
    cluster_size: int | None
    sites: int | None
    mu: float | Sequence[float] | None
    lam: float | Sequence[float] | None
    nu: float | Sequence[float] | None
    lesions: Sequence[float] | None
    auc: float | Sequence[float] | None
    effect: float | None
    cutoffs: Sequence[float] | None
    reader_sd: float | None
    reader_modality_sd: float | None
    case_share: float | None
    modality_case_share: float | None
    reader_case_share: float | None
    cluster_share: float | None
    site_overlap: float | None


DEFAULTS: Mapping[str, Any] = {
    "model": "search",
    "modalities": ("A", "B"),
    "readers": 5,
    "cases": 200,
    "prevalence": 0.5,
    "design": "crossed",
    "blocks": None,
    "missing": 0.0,
    "cluster_size": 1,
    "sites": 1,
    "mu": 1.5,
    "lam": 1.0,
    "nu": 0.8,
    "lesions": (0.6, 0.3, 0.1),
    "auc": 0.8,
    "effect": None,
    "cutoffs": (),
    "reader_sd": 0.25,
    "reader_modality_sd": 0.1,
    "case_share": 0.4,
    "modality_case_share": 0.1,
    "reader_case_share": 0.1,
    "cluster_share": 0.3,
    "site_overlap": 0.5,
}
