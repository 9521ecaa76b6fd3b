"""`rocular.power`: the readers and cases that a study needs."""

import math

from rocular.commands.power.result import COMPONENTS, TRADE_OFF, Power
from rocular.commands.power.spec import PowerSpec
from rocular.commands.power.text import (
    cautions,
    describe_methods,
    rarer_share,
    state_finding,
    state_test,
)
from rocular.commands.public import public
from rocular.data.subsets import select_readings
from rocular.errors import RocularError
from rocular.io.plausibility.readers import refuse_false_readers, refuse_threshold_off_scale
from rocular.io.registry import open_study
from rocular.mrmc.metrics import choose_metric, needs_of
from rocular.mrmc.model import MrmcModel
from rocular.mrmc.power import PlannedTest, variance_and_df
from rocular.mrmc.power_basis import Basis, pilot_basis, typed_basis
from rocular.mrmc.power_plan import Plan
from rocular.mrmc.power_sizes import Planner
from rocular.options.shared import MrmcOptions, Selection, TypedComponents


@public(PowerSpec)
def power(spec: PowerSpec) -> Power:
    """Give the power of a planned study, or solve for its cases or its readers.

    With J readers, K cases, a pilot of K* cases, r = K*/K and c = max(Cov2 − Cov3, 0):

        σ² = max(MS(TR) − Var + Cov1 + c, 0),   N = σ² + r·(Var − Cov1 + (J−1)·c)
        noncentrality = J·effect²/(2N),   df = (J−1)·N² / (σ² + r·(Var − Cov1 − c))²

    The power is that of the noncentral F distribution with 1 and df degrees of freedom (Hillis,
    Obuchowski and Berbaum 2011). σ² does not shrink with K, nor r·c with J, so some targets
    cannot be reached by adding only cases or only readers. The result then says so.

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
    if spec.pilot is None:
        fixed_readers = spec.fixed == "readers" or spec.readers == 1
        basis, in_force = typed_basis(spec.part(TypedComponents), fixed_readers=fixed_readers), {}
    else:
        study = select_readings(
            open_study(spec.pilot, spec, needs_of(spec)),
            Selection(modalities=spec.modalities, shared_cases=spec.shared_cases),
            system=spec.standalone,
        )
        chosen = choose_metric(study, spec)
        refuse_false_readers(study.readings, [spec.standalone], can_choose=False)
        refuse_threshold_off_scale(study, spec.threshold)
        model = MrmcModel(study, chosen, spec.part(MrmcOptions, fixed=None, margin=None))
        basis = pilot_basis(model, spec.prevalence)
        in_force = model.in_force | {"prevalence": basis.prevalence}
    plan = _plan(spec, basis)
    in_force |= {"effect": plan.effect, "readers": plan.given_readers, "rng": spec.seed}
    readers, cases = plan.size or (plan.given_readers, plan.given_cases)
    unused = spec.without_effect(["rng"] if spec.pilot is None else [], "there is no pilot study")
    return Power(
        finding=state_finding(plan),
        counts=(*basis.counts, state_test(plan)),
        warnings=(*basis.warnings, *cautions(plan), *unused),
        options=spec.record(**in_force, fixed=plan.planner.test.fixed),
        sources=basis.sources,
        power=plan.power,
        readers=readers,
        cases=cases,
        power_range=plan.power_range(plan.size),
        reaches_target=(plan.power or 0) >= spec.target,
        highest_power=plan.highest_power,
        least_readers=plan.least_readers,
        least_cases=plan.least_cases,
        trade_off=TRADE_OFF.frame(plan.trade_off()),
        components=COMPONENTS.frame(plan.components()),
        _methods=describe_methods(plan, spec.seed),
        _plan=plan,
    )


def _plan(spec: PowerSpec, basis: Basis) -> Plan:
    fewest_cases = math.ceil(2 * spec.blocks / rarer_share(basis.prevalence) - 1e-9)
    readers, effect = _given_readers(spec, basis), spec.effect or 0.0
    for name, size, least in (
        ("readers", readers, spec.blocks),
        ("cases", spec.cases, fewest_cases),
    ):
        if size is not None and size < least:
            raise RocularError(f"`{name}=` is {size:,}. This design needs at least {least:,}.")
    if readers == 1 and spec.fixed == "cases":
        raise RocularError("With one reader and fixed cases nothing is random. Leave out `fixed=`.")
    test = PlannedTest(
        _distance(basis, effect, spec.margin),
        1 - spec.confidence_level,
        spec.margin is not None,
        "readers" if readers == 1 else spec.fixed,
        spec.blocks,
        spec.classic,
    )
    planner = Planner(basis.parts, test, spec.target, fewest_cases)
    _check_variance(planner)
    return Plan(
        basis, planner, effect, spec.margin, spec.standalone is not None, readers, spec.cases
    )


def _given_readers(spec: PowerSpec, basis: Basis) -> int | None:
    """The planned readers: the pilot's if no size is given, and None to solve for them."""
    if basis.readers == 1 and (spec.readers not in (None, 1) or spec.blocks > 1):
        raise RocularError(
            "The pilot has one reader, so it cannot tell how readers vary. Plan for one reader, "
            "or give the variance components instead of the pilot."
        )
    if spec.readers is not None or (spec.cases is not None and basis.readers != 1):
        return spec.readers
    if basis.readers is None:
        raise RocularError("Give `readers=`, `cases=` or both.")
    return max(basis.readers, spec.blocks)


def _distance(basis: Basis, effect: float, margin: float | None) -> float:
    """How far the truth lies from the null value, on the side where the test looks."""
    lowest, highest = basis.bounds or (0.0, math.inf)
    for option, value in (("`effect=`", effect), ("`margin=`", margin or 0)):
        if abs(value) >= highest - lowest:
            raise RocularError(
                f"{option} is {value:g}, but the {basis.label} runs only from {lowest:g} to "
                f"{highest:g}. For five points of 100, give 0.05."
            )
    if margin is None and effect == 0:
        raise RocularError(
            "`effect=` is 0, so there is nothing to detect. Give more, or `margin=`."
        )
    if margin is not None and effect and basis.lower_is_better is None:
        raise RocularError(
            "`margin=` with `effect=` needs the metric's direction. Give it with "
            "rocular.custom_metric(function, lower_is_better=...)."
        )
    lead = -effect if basis.lower_is_better else effect
    if margin is not None and lead + margin <= 0:
        raise RocularError(
            f"With `effect={effect:g}` the true loss reaches `margin={margin:g}`, so "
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
