"""What a plan rests on: variance components, whether typed in or taken from a pilot."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rocular.checks import flag, number_in, whole_number
from rocular.data.provenance import Source
from rocular.errors import RocularError
from rocular.inference.power import Components
from rocular.words import listing


@dataclass(frozen=True, eq=False, kw_only=True)
class Basis:
    """Variance components, and what is known of their origin.

    Attributes:
        parts: The components of one reader's difference.
        plausible: Draws of components that could have given the pilot; None without one.
        cases: The number of cases that they were estimated from.
        readers: The number of the pilot's readers; None without a pilot.
        prevalence: The planned share of diseased cases, if known.
        label: The metric's name in a sentence.
        lower_is_better: Whether a better reader has a lower figure; None if that is not known.
        baseline: The pilot's mean figure on the reference side, if known.
        bounds: The lowest and highest possible figures, if known.
        origin: A phrase that says where the components come from.
    """

    parts: Components
    plausible: Components | None = None
    cases: int
    readers: int | None = None
    prevalence: float | None = None
    label: str = "the figure of merit"
    lower_is_better: bool | None = False
    baseline: float | None = None
    bounds: tuple[float, float] | None = None
    origin: str
    counts: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    sources: tuple[Source, ...] = ()


def typed_basis(typed: Mapping[str, float | None], *, fixed_readers: bool) -> Basis:
    """Take the Obuchowski–Rockette components of one figure, as `analyze` prints them."""
    absent = [flag(name) for name, value in typed.items() if value is None]
    if len(absent) == len(typed):
        raise RocularError(f"Give a pilot study, or its variance components: {listing(absent)}.")
    if fixed_readers and typed["var_tr"] is None:
        absent.remove("--var-tr")
    if absent:
        raise RocularError(f"Without a pilot, every component is needed. Add {listing(absent)}.")
    cases = whole_number("--pilot-cases", typed["pilot_cases"], 2)
    var = number_in("--var", typed["var"], 0)
    cov1, cov2, cov3 = (_covariance(name, typed[name], var) for name in ("cov1", "cov2", "cov3"))
    var_tr = number_in("--var-tr", typed["var_tr"] or 0.0)
    shared = max(cov2 - cov3, 0)
    if var - cov1 < shared:
        raise RocularError(
            f"Var − Cov1 is {var - cov1:g}, which is less than Cov2 − Cov3, {shared:g}. No study "
            "has such components. Check their order."
        )
    negative = {"--var-tr": var_tr < 0, "Cov2 − Cov3": cov2 < cov3}
    return Basis(
        parts=Components(2 * max(var_tr, 0), 2 * cases * (var - cov1 - shared), 2 * cases * shared),
        cases=cases,
        origin=f"assumed for {cases:,} cases (Var = {var:g}, Cov1 = {cov1:g}, Cov2 = {cov2:g}, "
        f"Cov3 = {cov3:g}, modality × reader variance = {var_tr:g})",
        counts=("The components are taken as exact, and the mix of cases as unchanged.",),
        warnings=tuple(
            f"{name} is negative, and taken as zero." for name in negative if negative[name]
        ),
        options=typed,
    )


def _covariance(name: str, value: float | None, var: float) -> float:
    covariance = number_in(flag(name), value)
    if abs(covariance) > var:
        raise RocularError(
            f"{flag(name)} is {covariance:g}, which exceeds --var, {var:g}. Give a covariance: the "
            "correlation times --var."
        )
    return covariance
