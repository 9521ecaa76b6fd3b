"""`rocular.fit`: smooth curves, and the search model's account of a reader."""

from collections.abc import Sequence
from typing import Unpack, cast

from rocular.commands.fit import tables
from rocular.commands.fit.result import Fits as Fits
from rocular.commands.fit.text import describe_joining, fit_warnings, state_finding
from rocular.data.counts import Counts
from rocular.data.study import Study
from rocular.data.subsets import label_list, select_readings
from rocular.errors import RocularError, announce
from rocular.io.plausibility.readers import refuse_false_readers
from rocular.io.prepare.tables import TableLike
from rocular.io.schemas.counts import open_study_or_counts
from rocular.models.estimators import MODELS, SEARCH_RECIPES, Recipe
from rocular.models.readings import fit_reading
from rocular.models.tables import LesionCounts, Lesions
from rocular.options.checks import check_choice, check_confidence_level
from rocular.options.choices import ModelName, SearchEstimator
from rocular.options.reading import ReadOptions


def fit(
    study: Study | TableLike,
    *,
    model: ModelName | Sequence[ModelName] | None = None,
    estimator: SearchEstimator | None = None,
    lesions: LesionCounts | None = None,
    modalities: Sequence[str] = (),
    readers: Sequence[str] = (),
    confidence_level: float = 0.95,
    **reading: Unpack[ReadOptions],
) -> Fits:
    """Fit a model of the ROC curve to each reading, by maximum likelihood.

    With F_i non-diseased and T_i diseased cases rated between the thresholds z_i and z_i+1, the
    model's parameters and the thresholds maximise

        Σ F_i·log[FPF(z_i) − FPF(z_i+1)] + T_i·log[TPF(z_i) − TPF(z_i+1)]

    as in Chakraborty's article on the search model. A case with marks takes its highest rating. A
    table that is hard to fit is flagged, and never stops the others.

    Args:
        study: A study, or a path or table that holds a study or counts.
        model: "search", "proproc", "binormal" or "cbm", or several to compare. The default is
            "search" for marks and "proproc" for ratings.
        estimator: How the search model is fitted: "marked" (the default) takes every site found
            to be marked; "free" fits the lowest threshold too; "constrained" is the article's
            way; "froc" uses all the marks, not only each case's highest.
        lesions: For the search model of ratings or counts, how many diseased cases have 1, 2, ...
            lesions. By default each has one.
        modalities: The modalities to fit; all, by default.
        readers: The readers to fit; all, by default.
        confidence_level: The coverage of the intervals.
        **reading: How to read a path or table, as for `read`.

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
    check_confidence_level(confidence_level)
    opened = open_study_or_counts(study, reading)
    data: Study | Counts = select_readings(cast(Study, opened), modalities, readers)
    refuse_false_readers(data.readings, label_list(readers))
    has_marks = isinstance(data, Study) and data.paradigm != "roc"
    chosen = _choose_models(model, has_marks)
    _check_search_options(chosen, estimator, lesions, has_marks)
    recipes = {name: Recipe(MODELS[name]) for name in chosen}
    if "search" in chosen:
        estimator = estimator or "marked"
        recipes["search"] = SEARCH_RECIPES[estimator]
    given = None if lesions is None else Lesions.of_cases(lesions)
    fitted = [
        each for one in data.readings for each in fit_reading(one, recipes, given, confidence_level)
    ]
    if not any(each.fit for each in fitted):
        raise RocularError(
            "A fit needs both non-diseased and diseased cases, and no reading has them. The input "
            f"has {data.describe()} Check the truth."
        )
    names = list(dict.fromkeys(each for name in chosen for each in MODELS[name].names))
    by_modality = tables.modalities_table(fitted, names)
    counts = [data.describe(), *describe_joining(fitted)]
    if estimator and not has_marks:
        one_each = "" if given else ", and each diseased case to have one lesion"
        counts.append(f"The search model takes the lowest rating to mean no mark{one_each}.")
    if estimator == "constrained":
        counts.append("The search fit joins categories until each has five cases of both classes.")
    result = Fits(
        finding=state_finding(fitted, by_modality, estimator, has_marks=has_marks),
        counts=tuple(counts),
        warnings=(
            *data.provenance.warnings,
            *fit_warnings(fitted, data if isinstance(data, Study) else None),
        ),
        options={
            "model": chosen[0] if len(chosen) == 1 else chosen,
            "estimator": estimator,
            "lesions": lesions,
            "confidence_level": confidence_level,
            "lower_is_positive": data.reversed_scale,
        },
        sources=data.provenance.sources,
        fits=tables.fits_table(
            fitted,
            names,
            confidence_level,
            free_threshold=estimator not in (None, "marked"),
            has_marks=has_marks,
        ),
        modalities=by_modality,
        curves=tables.curves_table(fitted),
        checks=tables.checks_table(fitted),
        _fitted=fitted,
        _has_marks=has_marks,
    )
    announce(result.warnings)
    return result


def _choose_models(
    model: ModelName | Sequence[ModelName] | None, has_marks: bool
) -> list[ModelName]:
    chosen = cast(list[ModelName], [model] if isinstance(model, str) else list(model or ()))
    for name in chosen:
        check_choice("--model", name, ModelName)
    return list(dict.fromkeys(chosen)) or ["search" if has_marks else "proproc"]


def _check_search_options(
    chosen: Sequence[ModelName],
    estimator: SearchEstimator | None,
    lesions: LesionCounts | None,
    has_marks: bool,
) -> None:
    for option, value in (("--estimator", estimator), ("--lesions", lesions)):
        if value is not None and "search" not in chosen:
            raise RocularError(f"{option} applies to the search model only. Add --model search.")
    if estimator is not None:
        check_choice("--estimator", estimator, SearchEstimator)
    if estimator == "froc" and not has_marks:
        raise RocularError(
            "The froc estimator needs marks with locations, and this input has one rating per "
            "case. Choose another --estimator, or give a marks folder."
        )
    if lesions is not None and has_marks:
        raise RocularError("--lesions does not apply, as the truth lists the lesions. Omit it.")
