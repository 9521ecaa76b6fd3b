"""`rocular.analyze`: from a study to a verdict on its modalities."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Unpack

import numpy as np

from rocular.commands.analyze import cautions, tables, text
from rocular.commands.analyze.result import Analysis
from rocular.data.design import Design, cases_read, recognise_design
from rocular.data.study import Study
from rocular.data.subsets import label_list, select_compared
from rocular.empirical.metrics import Settings
from rocular.errors import RocularError, announce
from rocular.io.plausibility.readers import refuse_false_readers, refuse_threshold_off_scale
from rocular.io.prepare.tables import TableLike
from rocular.io.registry import open_study
from rocular.mrmc import one_sided
from rocular.mrmc.components import average_covariances
from rocular.mrmc.covariance import DEFAULT_DRAWS, Estimator
from rocular.mrmc.fit import MrmcFit, fit_mrmc
from rocular.mrmc.metrics import MetricLike, choose_metric
from rocular.mrmc.model import MrmcModel
from rocular.mrmc.subgroups import analyze_subgroups
from rocular.options.choices import CovarianceName, Fixed
from rocular.options.reading import ReadOptions
from rocular.stats.resampling import DEFAULT_SEED, Seed
from rocular.words import count_of, listing, named


def analyze(
    study: Study | TableLike,
    *,
    metric: MetricLike | None = None,
    threshold: float | None = None,
    max_fpf: float | None = None,
    at: float | None = None,
    reference: str | None = None,
    standalone: str | None = None,
    margin: float | None = None,
    goal: float | None = None,
    by: str | None = None,
    modalities: Sequence[str] = (),
    readers: Sequence[str] = (),
    fixed: Fixed | None = None,
    covariance: CovarianceName | None = None,
    draws: int = DEFAULT_DRAWS,
    rng: Seed = DEFAULT_SEED,
    confidence_level: float = 0.95,
    classic: bool = False,
    dbm: bool = False,
    **reading: Unpack[ReadOptions],
) -> Analysis:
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

    Args:
        study: A study, or a path or table that holds one.
        metric: The figure of merit: "auc" for ratings and "wafroc" for marks by default. It may
            also be a function of `(y_true, y_score)`, or come from `custom_metric`.
        threshold: The lowest rating that counts as positive, for the rates.
        max_fpf: The false-positive fraction at which a partial area ends.
        at: The specificity, sensitivity or false rate at which a metric reads the curve.
        reference: The modality to subtract from the others; by default, the earlier of each pair.
        standalone: A reader that is a fixed system, to compare with the other readers.
        margin: The largest acceptable loss against the reference, for a non-inferiority test.
        goal: A fixed value that each modality, or the standalone system, should beat.
        by: A column of the cases or lesions that splits them into subgroups.
        modalities: The modalities to analyse; all, by default.
        readers: The readers to analyse; all, by default.
        fixed: "readers" or "cases", to draw conclusions about these ones only.
        covariance: "jackknife", "delong", "unbiased" or "bootstrap". The default is the
            jackknife, or the bootstrap where the data set the metric's threshold.
        draws: The number of bootstrap samples.
        rng: The bootstrap's seed or generator.
        confidence_level: The coverage of the intervals. One-sided tests use half of what is left.
        classic: Whether to give the textbook analysis, as RJafroc and MRMCaov do.
        dbm: Whether to add the analysis of variance of the jackknife pseudovalues.
        **reading: How to read a path or table, as for `read`.

    Example:
        >>> import rocular
        >>> result = rocular.analyze(rocular.demo_path(), reference="unaided")
        >>> result.differences.select("modality", "reference").row(0)
        ('aided', 'unaided')
        >>> result.test.p < 0.05
        True
    """
    modalities, readers = label_list(modalities), label_list(readers)
    reference, standalone = (
        None if each is None else str(each) for each in (reference, standalone)
    )
    study = select_compared(open_study(study, reading), modalities, readers, reference, standalone)
    settings = Settings(threshold, max_fpf, at)
    chosen = choose_metric(study, metric, settings)
    refuse_false_readers(study.readings, [*readers, standalone])
    refuse_threshold_off_scale(study, threshold)
    model = MrmcModel(
        study,
        chosen,
        reference,
        fixed,
        confidence_level,
        Estimator(covariance or chosen.metric.covariance, draws, rng),
        standalone,
        margin,
        goal,
        classic,
    )
    selection = {"by": by, "modalities": modalities or None, "readers": readers or None}
    result = _answer(model, by, dbm, model.options() | asdict(settings) | selection)
    announce(result.warnings)
    return result


def _answer(model: MrmcModel, by: str | None, dbm: bool, options: dict[str, Any]) -> Analysis:
    study, fit = model.study, fit_mrmc(model, model.readings)
    panel, comparison = fit.panel, fit.comparison
    design = recognise_design(fit.estimates.readings[: len(panel.values)])
    covariances = average_covariances(panel)
    modalities = tables.modalities(fit, comparison.rows)
    differences = tables.differences(model, comparison.differences)
    main = tables.differences(model, [fit.standalone]) if fit.standalone else differences
    test = tables.overall_test(model, comparison)
    standalone = tables.standalone(model, fit)
    subgroups = None if by is None else analyze_subgroups(model, fit, by)

    noninferiority = goals = None
    classic, alpha, sentences = fit.as_classic(), 1 - model.confidence_level, []
    if model.margin is not None:
        noninferiority, by_classic = (
            one_sided.noninferiority(each.model, each, model.margin) for each in (fit, classic)
        )
        sentences.append(text.on_margin(model, noninferiority, standalone))
        sentences += text.on_classic(noninferiority, by_classic, alpha / 2)
    if model.goal is not None:
        goals, by_classic = (
            one_sided.goals(each.model, each, model.goal) for each in (fit, classic)
        )
        sentences.append(text.on_goal(model, goals))
        sentences += text.on_classic(goals, by_classic, alpha / 2)
    if not sentences:
        sentences.append(
            text.on_standalone(model, standalone)
            if standalone
            else text.on_modalities(model, modalities, differences)
        )
        by_classic = tables.differences(classic.model, classic.main_differences)
        sentences += text.on_classic(main, by_classic, alpha)
    if subgroups:
        sentences.append(text.on_subgroups(model, subgroups))
        sentences += text.on_classic(subgroups.interactions, subgroups.classic_interactions, alpha)
    sentences += text.on_two_readers(model, fit)
    if dbm:
        _check_dbm(model, design)

    return Analysis(
        finding=" ".join(sentences),
        counts=(
            study.describe(),
            design.describe(assumed=study.readings_assumed),
            *_further_counts(model, fit),
            *([subgroups.description] if subgroups else []),
            text.state_scope(model, fit),
        ),
        warnings=(
            *study.provenance.warnings,
            *fit.estimates.warnings,
            *cautions.unpaired_warnings(panel, comparison),
            *cautions.system_warnings(fit.estimates, fit.standalone),
            *cautions.variance_warnings(modalities, main),
            *(subgroups.warnings if subgroups else []),
        ),
        options=options,
        sources=study.provenance.sources,
        design=design.name,
        scores=tables.scores(fit),
        modalities=modalities,
        differences=differences,
        reader_differences=tables.reader_differences(model, fit),
        test=test,
        standalone=standalone,
        noninferiority=noninferiority,
        goals=goals,
        subgroup_modalities=subgroups.means if subgroups else None,
        subgroup_system=subgroups.system if subgroups else None,
        subgroups=subgroups.differences if subgroups else None,
        interactions=subgroups.interactions if subgroups else None,
        covariances=covariances,
        variance_components=tables.variance_components(panel, covariances),
        dbm=tables.dbm(model, fit, covariances) if dbm else None,
        _model=model,
        _fit=fit,
        _subgroups=subgroups,
    )


def _check_dbm(model: MrmcModel, design: Design) -> None:
    if design.name != "crossed":
        raise RocularError(f"The DBM table needs a crossed design, and this one is: {design.name}.")
    if model.estimator.name != "jackknife":
        raise RocularError("The DBM table is a view of the jackknife. Give --covariance jackknife.")


def _further_counts(model: MrmcModel, fit: MrmcFit) -> list[str]:
    truth, counts = model.study.truth, []
    read = cases_read(model.readings)
    if model.chosen.calls:
        counts.append(model.chosen.calls)
    if unread := truth.cases.height - len(read):
        counts.append(f"No reader read {unread:,} of the cases, which therefore take no part.")
    if truth.clusters is not None:
        clusters = count_of(len(np.unique(truth.clusters[read])), "cluster")
        counts.append(f"The cases form {clusters}, each sampled as one.")
    if pair := fit.standalone:
        system = model.readings[-1]
        readers = listing((fit.panel.readers[at] for at in pair.minus), most=12)
        where = f" ({named('modality', pair.reference)})" * (len(model.study.modalities) > 1)
        counts.append(
            f"The standalone system {system.reader} read {count_of(len(system.cases), 'case')}. "
            f"It is compared with these readers{where}: {readers}."
        )
    return counts
