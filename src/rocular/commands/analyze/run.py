"""`rocular.analyze`: from a study to a verdict on its modalities."""

from dataclasses import replace
from typing import Any

from rocular.commands.analyze import result, text
from rocular.commands.analyze.methods import describe_methods
from rocular.commands.analyze.result import Analysis, Standalone, Wording
from rocular.commands.analyze.spec import AnalysisSpec
from rocular.commands.public import public
from rocular.commands.tracing import Banding, Tracing
from rocular.data.subsets import select_readings
from rocular.io.plausibility.readers import refuse_false_readers, refuse_threshold_off_scale
from rocular.io.registry import open_study
from rocular.mrmc import summaries
from rocular.mrmc.components import average_covariances
from rocular.mrmc.fit import MrmcFit, fit_mrmc
from rocular.mrmc.metrics import choose_metric, needs_of
from rocular.mrmc.model import MrmcModel
from rocular.mrmc.one_sided import goal_scale, goals, noninferiority
from rocular.mrmc.subgroups import Subgroups, fit_subgroups
from rocular.mrmc.summaries import difference_rows, mean_rows


@public(AnalysisSpec)
def analyze(spec: AnalysisSpec) -> Analysis:
    """Test whether modalities differ, with readers and cases as random samples.

    With J readers, MS(T) and MS(TR) the modality and modality × reader mean squares of their
    estimates, and Cov2 and Cov3 the covariances of two readers in the same and in different
    modalities:

        F = MS(T) / D,  D = MS(TR) + J·max(Cov2 − Cov3, 0),  df2 = D²(I−1)(J−1) / MS(TR)²

    This is the test of Obuchowski and Rockette (1995) with the degrees of freedom of Hillis
    (2007). It equals the Dorfman–Berbaum–Metz test, and on marks it is Chakraborty's JAFROC.
    In any other design, the mean of the readers' differences d has the variance
    s²(d)/J + max(mean covariance of two readers' d, 0).

    Unless `classic` is set, each pair of modalities has its own error term, fewer than five
    readers have fewer degrees of freedom, and one area or rate has a logit or Wilson interval.

    Example:
        >>> import rocular
        >>> result = rocular.analyze(rocular.demo_path(), reference="unaided")
        >>> result.differences.select("modality", "reference").row(0)
        ('aided', 'unaided')
        >>> result.test.p < 0.05
        True
    """
    study = open_study(spec.study, spec, needs_of(spec))
    study = select_readings(study, spec, spec.reference, spec.standalone)
    chosen = choose_metric(study, spec)
    refuse_false_readers(study.readings, [*spec.readers, spec.standalone])
    refuse_threshold_off_scale(study, spec.threshold)
    model = MrmcModel(study, chosen, spec)
    fit = fit_mrmc(model, model.readings)
    subgroups = None if spec.by is None else fit_subgroups(fit, spec.by)
    tables = _tests(fit, subgroups) | _estimates(fit, subgroups)
    covariances, resampled = average_covariances(fit.panel), model.estimator.name == "bootstrap"
    return Analysis(
        finding=text.state_finding(fit, tables, _tests(fit.as_classic(), subgroups), subgroups),
        counts=(
            study.describe(),
            *study.provenance.notes,
            fit.design.describe(assumed=study.readings_assumed),
            *text.further_counts(model, fit),
            *([text.describe_subgroups(subgroups.split)] if subgroups else []),
            text.state_scope(model, fit),
        ),
        warnings=(
            *study.provenance.warnings,
            *fit.estimates.warnings,
            *text.unpaired_warnings(fit.panel, fit.comparison),
            *text.system_warnings(fit.estimates, fit.standalone),
            *text.variance_warnings(tables["modalities"], tables["main"]),
            *(subgroups.warnings if subgroups else []),
            *([] if resampled else spec.without_effect(["draws"], "there is no bootstrap")),
        ),
        options=spec.record(
            **model.in_force,
            covariance=model.estimator.name,
            draws=spec.draws if resampled else None,
            # The seed also draws the bands of the curves.
            rng=spec.seed if resampled or spec.seed else None,
        ),
        sources=study.provenance.sources,
        design=fit.design.name,
        test=summaries.overall_test(fit),
        covariances=covariances,
        variance_components=result.COMPONENTS.frame(summaries.component_rows(fit, covariances)),
        dbm=result.DBM.frame(summaries.dbm_rows(fit, covariances)) if spec.dbm else None,
        **{name: table for name, table in tables.items() if name != "main"},
        _methods=describe_methods(model, fit, subgroups),
        _wording=Wording(
            chosen.label,
            model.better,
            subgroups.split.column if subgroups else "",
            goal_scale(model),
        ),
        _curves=_curves(model),
    )


def _tests(fit: MrmcFit, subgroups: Subgroups | None) -> dict[str, Any]:
    """The tables that hold a verdict. `main` has the differences that the finding is about."""
    spec = fit.model.spec
    tests = {"main": result.DIFFERENCES.frame(difference_rows(fit.model, fit.main_differences))}
    if spec.margin is not None:
        tests["noninferiority"] = result.NONINFERIORITY.frame(noninferiority(fit))
    if spec.goal is not None:
        tests["goals"] = result.GOALS.frame(goals(fit, spec.goal))
    if subgroups:
        rows = subgroups.interaction_rows(spec.fixed, classic=spec.classic)
        tests["interactions"] = result.INTERACTIONS.frame(rows)
    return tests


def _estimates(fit: MrmcFit, subgroups: Subgroups | None) -> dict[str, Any]:
    model = fit.model
    tables: dict[str, Any] = {
        "scores": result.SCORES.frame(summaries.reading_rows(fit)),
        "modalities": result.MODALITIES.frame(mean_rows(fit, fit.comparison.rows)),
        "differences": result.DIFFERENCES.frame(difference_rows(model, fit.comparison.differences)),
        "reader_differences": result.READER_DIFFERENCES.frame(
            summaries.reader_difference_rows(fit)
        ),
    }
    if pair := fit.standalone:
        usable, (row,) = fit.estimates.usable, difference_rows(model, [pair])
        tables["standalone"] = Standalone(
            system=row.pop("modality"),
            readers=tuple(usable.readers[at] for at in pair.minus.tolist()),
            system_value=float(usable.values[pair.plus[0]]),
            readers_value=float(usable.values[pair.minus].mean()),
            **row,
        )
    if subgroups:
        means = subgroups.rows(
            lambda each: mean_rows(each, each.comparison.rows), without="readers"
        )
        tables["subgroup_modalities"] = result.SUBGROUP_MODALITIES.frame(means)
        differences = subgroups.rows(
            lambda each: difference_rows(model, each.main_differences), without="p_holm"
        )
        tables["subgroups"] = result.SUBGROUPS.frame(differences)
    if subgroups and pair:
        own = subgroups.rows(lambda each: mean_rows(each, each.system), without="readers")
        table = result.SUBGROUP_MODALITIES.frame(own)
        tables["subgroup_system"] = table.rename({"modality": "system"}).drop("df")
    return tables


def _curves(model: MrmcModel) -> Tracing | None:
    """The curves behind the metric, if it has any. They are traced only when drawn."""
    if (kind := model.chosen.metric.curve) is None or "ratings" in model.study.unreadable:
        return None
    spec, analysed = model.spec, replace(model.study, readings=tuple(model.readings))
    banding = Banding(spec.confidence_level, spec.fixed, spec.seed or 0, spec.classic)
    return Tracing(analysed, kind, banding, spec.standalone)
