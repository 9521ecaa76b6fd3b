"""`rocular.power`: the readers and cases that a study needs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Unpack

from rocular.commands.power.result import Power
from rocular.commands.power.text import cautions, rarer_share, state_finding, state_test
from rocular.data.study import Study
from rocular.data.subsets import select_readings
from rocular.empirical.metrics import Settings
from rocular.errors import RocularError, announce
from rocular.io.plausibility.readers import refuse_false_readers, refuse_threshold_off_scale
from rocular.io.prepare.tables import TableLike
from rocular.io.registry import open_study
from rocular.mrmc.covariance import Estimator
from rocular.mrmc.metrics import MetricLike, choose_metric
from rocular.mrmc.model import MrmcModel
from rocular.mrmc.power import PlannedTest, variance_and_df
from rocular.mrmc.power_basis import Basis, pilot_basis, typed_basis
from rocular.mrmc.power_plan import Plan
from rocular.mrmc.power_sizes import MOST_CASES, MOST_READERS, Planner
from rocular.options.checks import (
    check_choice,
    check_confidence_level,
    check_fraction,
    flag,
    number_in,
    whole_number,
)
from rocular.options.choices import Fixed
from rocular.options.reading import ReadOptions
from rocular.stats.resampling import DEFAULT_SEED, Seed, check_seed
from rocular.words import listing


def power(
    pilot: Study | TableLike | None = None,
    *,
    effect: float | None = None,
    readers: int | None = None,
    cases: int | None = None,
    target: float = 0.8,
    margin: float | None = None,
    fixed: Fixed | None = None,
    blocks: int = 1,
    prevalence: float | None = None,
    standalone: str | None = None,
    reference: str | None = None,
    modalities: Sequence[str] = (),
    metric: MetricLike | None = None,
    threshold: float | None = None,
    max_fpf: float | None = None,
    at: float | None = None,
    confidence_level: float = 0.95,
    classic: bool = False,
    var_tr: float | None = None,
    var: float | None = None,
    cov1: float | None = None,
    cov2: float | None = None,
    cov3: float | None = None,
    pilot_cases: int | None = None,
    rng: Seed = DEFAULT_SEED,
    **reading: Unpack[ReadOptions],
) -> Power:
    """Give the power of a planned study, or solve for its cases or its readers.

    With J readers, K cases, a pilot of K* cases, r = K*/K and c = max(Cov2 − Cov3, 0):

        σ² = max(MS(TR) − Var + Cov1 + c, 0),   N = σ² + r·(Var − Cov1 + (J−1)·c)
        noncentrality = J·effect²/(2N),   df = (J−1)·N² / (σ² + r·(Var − Cov1 − c))²

    The power is that of the noncentral F distribution with 1 and df degrees of freedom (Hillis,
    Obuchowski and Berbaum 2011). σ² does not shrink with K, nor r·c with J, so some targets
    cannot be reached by adding only cases or only readers. The result then says so.

    Args:
        pilot: A study, or a path or table that holds one. Without it, give the components.
        effect: The true difference, modality minus reference; 0 by default with a margin.
        readers: The planned readers. Leave out to solve for them; the pilot's, if `cases` is too.
        cases: The planned cases in the whole study. Leave out to solve for them.
        target: The power to reach.
        margin: Plan a one-sided test of non-inferiority with this margin.
        fixed: "readers" or "cases", to draw conclusions about these ones only.
        blocks: The groups of readers in a split plot, each with their own block of cases.
        prevalence: The planned share of diseased cases; the pilot's by default.
        standalone: The pilot's reader who is a system, to be compared with the other readers.
        reference: The pilot's modality to subtract, or whose readers face the system.
        modalities: The pilot's modalities to use; all, by default, with their pairs pooled.
        metric: The figure of merit: "auc" for ratings and "wafroc" for marks by default.
        threshold: As for `analyze`.
        max_fpf: As for `analyze`.
        at: As for `analyze`.
        confidence_level: One minus the size of the two-sided test.
        classic: Whether fewer than five readers keep Hillis's degrees of freedom.
        var_tr: Without a pilot: σ², the modality × reader variance.
        var: Without a pilot: one estimate's variance over cases.
        cov1: Without a pilot: the covariance of one reader's estimates in two modalities.
        cov2: Without a pilot: that of two readers in one modality.
        cov3: Without a pilot: that of two readers in two modalities.
        pilot_cases: Without a pilot: the number of cases that those components are for.
        rng: The seed for the range of the power, and for a metric that is bootstrapped.
        **reading: How to read a path or table, as for `read`.

    Example:
        >>> import rocular
        >>> rocular.power(rocular.demo_path(), effect=0.05, readers=8).reaches_target
        True
        >>> rocular.power(
        ...     var_tr=0.0002004, var=0.0008023, cov1=0.0003466, cov2=0.0003441, cov3=0.0002390,
        ...     pilot_cases=114, effect=0.0438, readers=10,
        ... ).cases
        163
    """
    typed = {"var_tr": var_tr, "var": var, "cov1": cov1, "cov2": cov2, "cov3": cov3}
    typed["pilot_cases"] = pilot_cases
    settings = Settings(threshold, max_fpf, at)
    _check_options(target, confidence_level, fixed, prevalence, rng)
    effect, margin = _check_aim(effect, margin)
    if pilot is None:
        of_pilot: dict[str, object] = {
            "prevalence": prevalence,
            "standalone": standalone,
            "reference": reference,
        }
        of_pilot |= {"modality": modalities or None, "metric": metric, **asdict(settings)}
        _refuse(of_pilot | {name: each or None for name, each in reading.items()}, "with")
        basis = typed_basis(typed, fixed_readers=fixed == "readers" or readers == 1)
    else:
        _refuse(typed, "without")
        study = select_readings(open_study(pilot, reading), modalities, ())
        chosen = choose_metric(study, metric, settings)
        labels = (None if label is None else str(label) for label in (reference, standalone))
        reference, standalone = labels
        refuse_false_readers(study.readings, [standalone])
        refuse_threshold_off_scale(study, threshold)
        estimator = Estimator(chosen.metric.covariance, rng=rng)
        model = MrmcModel(study, chosen, reference, None, confidence_level, estimator, standalone)
        basis = pilot_basis(model, prevalence)

    blocks = whole_number("--blocks", blocks, 1, MOST_READERS)
    fewest_cases = math.ceil(2 * blocks / rarer_share(basis.prevalence) - 1e-9)
    readers, cases = _check_sizes(basis, readers, cases, blocks, fewest_cases)
    test = PlannedTest(
        _distance(basis, effect, margin),
        1 - confidence_level,
        margin is not None,
        _fixed_with(readers, fixed),
        blocks,
        classic,
    )
    planner = Planner(basis.parts, test, target, fewest_cases)
    _check_variance(planner)
    plan = Plan(basis, planner, effect, margin, standalone is not None, readers, cases)
    options: dict[str, Any] = {
        "effect": effect,
        "readers": readers,
        "cases": cases,
        "target": target,
    }
    options |= {"margin": margin, "blocks": blocks, "confidence_level": confidence_level}
    options |= {
        "fixed": test.fixed,
        "classic": classic,
        "modalities": modalities or None,
        **asdict(settings),
    }
    result = _result(plan, {**basis.options, **options})
    announce(result.warnings)
    return result


def _result(plan: Plan, options: Mapping[str, Any]) -> Power:
    basis = plan.basis
    readers, cases = plan.size or (plan.given_readers, plan.given_cases)
    return Power(
        finding=state_finding(plan),
        counts=(*basis.counts, state_test(plan)),
        warnings=(*basis.warnings, *cautions(plan)),
        options=options,
        sources=basis.sources,
        power=plan.power,
        readers=readers,
        cases=cases,
        power_range=plan.power_range(plan.size),
        reaches_target=(plan.power or 0) >= plan.planner.target,
        highest_power=plan.highest_power,
        least_readers=plan.least_readers,
        least_cases=plan.least_cases,
        trade_off=plan.trade_off(),
        components=plan.components(),
        _plan=plan,
    )


def _check_options(
    target: float, level: float, fixed: Fixed | None, prevalence: float | None, rng: Seed
) -> None:
    check_fraction("--target", target)
    check_confidence_level(level)
    if fixed is not None:
        check_choice("--fixed", fixed, Fixed)
    if prevalence is not None:
        number_in("--prevalence", prevalence, 0.0001, 0.9999)
    check_seed(rng)


def _check_aim(effect: float | None, margin: float | None) -> tuple[float, float | None]:
    if effect is None and margin is None:
        raise RocularError(
            "Give --effect, the smallest difference worth finding, or --margin for "
            "non-inferiority. A pilot's own difference is too uncertain to plan for."
        )
    if margin is not None and number_in("--margin", margin) <= 0:
        raise RocularError(f"--margin is {margin:g}. Give the loss that is acceptable, above 0.")
    return number_in("--effect", effect or 0.0), margin


def _refuse(options: Mapping[str, object], wanted: str) -> None:
    if given := [flag(name) for name, value in options.items() if value is not None]:
        raise RocularError(f"{listing(given)} can only be used {wanted} a pilot study.")


def _check_sizes(
    basis: Basis, readers: int | None, cases: int | None, blocks: int, fewest_cases: int
) -> tuple[int | None, int | None]:
    if basis.readers == 1 and (readers not in (None, 1) or blocks > 1):
        raise RocularError(
            "The pilot has one reader, so it cannot tell how readers vary. Plan for one reader, "
            "or give the variance components instead of the pilot."
        )
    if readers is None and (cases is None or basis.readers == 1):
        if basis.readers is None:
            raise RocularError("Give --readers, --cases or both.")
        readers = max(basis.readers, blocks)
    return (
        None if readers is None else whole_number("--readers", readers, blocks, MOST_READERS),
        None if cases is None else whole_number("--cases", cases, fewest_cases, MOST_CASES),
    )


def _fixed_with(readers: int | None, fixed: Fixed | None) -> Fixed | None:
    if readers == 1 and fixed == "cases":
        raise RocularError("With one reader and fixed cases nothing is random. Leave out --fixed.")
    return "readers" if readers == 1 else fixed


def _distance(basis: Basis, effect: float, margin: float | None) -> float:
    """How far the truth lies from the null value, on the side where the test looks."""
    lowest, highest = basis.bounds or (0.0, math.inf)
    for option, value in (("--effect", effect), ("--margin", margin or 0)):
        if abs(value) >= highest - lowest:
            raise RocularError(
                f"{option} is {value:g}, but the {basis.label} runs only from {lowest:g} to "
                f"{highest:g}. For five points of 100, give 0.05."
            )
    if margin is None and effect == 0:
        raise RocularError("--effect is 0, so there is nothing to detect. Give more, or --margin.")
    if margin is not None and effect and basis.lower_is_better is None:
        raise RocularError(
            "--margin with --effect needs the metric's direction. Give it with "
            "rocular.custom_metric(function, lower_is_better=...)."
        )
    lead = -effect if basis.lower_is_better else effect
    if margin is not None and lead + margin <= 0:
        raise RocularError(
            f"With --effect {effect:g} the true loss reaches --margin {margin:g}, so "
            "non-inferiority is false and no study should show it."
        )
    return abs(effect) if margin is None else lead + margin


def _check_variance(planner: Planner) -> None:
    variance, _ = variance_and_df(planner.parts, planner.test, planner.fewest_readers, 1)
    if not variance > 0:
        raise RocularError(
            "The variance of the difference is zero, as happens with perfect or identical "
            "readings. That is no basis for a plan: use a larger or harder pilot."
        )
