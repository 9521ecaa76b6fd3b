"""`rocular.fit`: smooth curves, and the search model's account of a reader."""

from dataclasses import asdict
from typing import cast

from rocular.commands.fit import result
from rocular.commands.fit.result import Fits
from rocular.commands.fit.spec import FitSpec
from rocular.commands.fit.text import (
    describe_joining,
    describe_methods,
    fit_warnings,
    state_finding,
)
from rocular.commands.public import public
from rocular.data.counts import Counts
from rocular.data.study import Study
from rocular.data.subsets import select_readings
from rocular.errors import RocularError
from rocular.io.plausibility.readers import refuse_false_readers
from rocular.io.registry import open_study_or_counts
from rocular.models.estimators import MODELS, SEARCH_RECIPES, Recipe
from rocular.models.readings import fit_reading
from rocular.models.summaries import fit_rows, modality_rows
from rocular.models.tables import Lesions
from rocular.models.traces import roc_curve
from rocular.options.choices import ModelName


@public(FitSpec)
def fit(spec: FitSpec) -> Fits:
    """Fit a model of the ROC curve to each reading, by maximum likelihood.

    With F_i non-diseased and T_i diseased cases rated between the thresholds z_i and z_i+1, the
    model's parameters and the thresholds maximise

        Σ F_i·log[FPF(z_i) − FPF(z_i+1)] + T_i·log[TPF(z_i) − TPF(z_i+1)]

    as in Chakraborty's article on the search model. A case with marks takes its highest rating. A
    table that is hard to fit is flagged, and never stops the others.

    Example:
        >>> import rocular
        >>> counts = {
        ...     "truth": [0] * 6 + [1] * 6,
        ...     "rating": [0, 1, 2, 3, 4, 5] * 2,
        ...     "count": [32, 46, 10, 3, 3, 2, 10, 14, 14, 17, 17, 17],
        ... }
        >>> row = rocular.fit(counts, model="proproc").fits.row(0, named=True)
        >>> round(row["auc"], 3), round(row["parameters"]["c"], 3), row["flags"]
        (0.801, -0.132, [])
    """
    opened = cast(Study, open_study_or_counts(spec.study, spec))
    data: Study | Counts = select_readings(opened, spec)
    refuse_false_readers(data.readings, spec.readers)
    has_marks, level = isinstance(data, Study) and data.paradigm != "roc", spec.confidence_level
    chosen: list[ModelName] = list(dict.fromkeys(spec.model)) or [
        "search" if has_marks else "proproc"
    ]
    _check_search_options(spec, "search" in chosen, has_marks)
    recipes, estimator = {name: Recipe(MODELS[name]) for name in chosen}, spec.estimator
    if "search" in chosen:
        estimator = estimator or "marked"
        recipes["search"] = SEARCH_RECIPES[estimator]
    given = None if spec.lesions is None else Lesions.of_cases(spec.lesions)
    fitted = [each for one in data.readings for each in fit_reading(one, recipes, given, level)]
    if not any(each.fit for each in fitted):
        raise RocularError(
            "A fit needs both non-diseased and diseased cases, and no reading has them. The input "
            f"has {data.describe()} Check the truth."
        )
    by_modality = result.MODALITIES.frame(modality_rows(fitted))
    counts = [data.describe(), *data.provenance.notes, *describe_joining(fitted)]
    if estimator and not has_marks:
        one_each = "" if given else ", and each diseased case to have one lesion"
        counts.append(f"The search model takes the lowest rating to mean no mark{one_each}.")
    if estimator == "constrained":
        counts.append("The search fit joins categories until each has five cases of both classes.")
    curves = [(each.labels, *roc_curve(each.fit)) for each in fitted if each.fit]
    checks = [
        {"modality": each.reading.modality, "reader": each.reading.reader} | asdict(each.checks)
        for each in fitted
        if each.checks
    ]
    options = spec.record(
        model=chosen[0] if len(chosen) == 1 else chosen,
        estimator=estimator,
        lower_is_positive=data.reversed_scale,
    )
    return Fits(
        finding=state_finding(fitted, by_modality, estimator, has_marks=has_marks),
        counts=tuple(counts),
        warnings=(
            *data.provenance.warnings,
            *fit_warnings(fitted, data if isinstance(data, Study) else None),
        ),
        options=options,
        sources=data.provenance.sources,
        fits=result.FITS.frame(fit_rows(fitted, level, has_marks=has_marks)),
        modalities=by_modality,
        curves=result.CURVES.frame(labels | {"x": x, "y": y} for labels, x, y in curves),
        checks=result.CHECKS.frame(checks) if checks else None,
        _methods=describe_methods(fitted, options, has_marks=has_marks),
        _fitted=fitted,
    )


def _check_search_options(spec: FitSpec, searches: bool, has_marks: bool) -> None:
    for name in ("estimator", "lesions"):
        if getattr(spec, name) is not None and not searches:
            raise RocularError(f"`{name}=` applies to the search model only. Add `model='search'`.")
    if spec.estimator == "froc" and not has_marks:
        raise RocularError(
            "The froc estimator needs marks with locations, and this input has one rating per "
            "case. Choose another `estimator=`, or give a marks folder."
        )
    if has_marks:
        spec.refuse(["lesions"], "the truth lists the lesions")
