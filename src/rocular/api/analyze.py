"""`rocular.analyze`: from a study to a verdict on its modalities."""

from dataclasses import asdict
from typing import Unpack

from rocular.api import analysis_tables as tables
from rocular.api.analysis import Analysis
from rocular.api.findings import state_finding, state_scope
from rocular.api.metrics import choose_metric
from rocular.api.question import Question
from rocular.api.readings import score_readings, unpaired_warnings, variance_warnings
from rocular.data.design import recognise_design
from rocular.data.study import Study
from rocular.empirical.metrics import Settings
from rocular.errors import RocularError, announce
from rocular.formats.load import TableLike
from rocular.formats.options import ReadOptions
from rocular.formats.studies import open_study
from rocular.inference.components import average_covariances
from rocular.inference.modalities import compare_modalities
from rocular.names import Fixed, MetricName


def analyze(
    study: Study | TableLike,
    *,
    metric: MetricName | None = None,
    reference: str | None = None,
    fixed: Fixed | None = None,
    threshold: float | None = None,
    max_fpf: float | None = None,
    at: float | None = None,
    confidence_level: float = 0.95,
    dbm: bool = False,
    **reading: Unpack[ReadOptions],
) -> Analysis:
    """Test whether modalities differ, with readers and cases as random samples.

    With J readers, MS(T) and MS(TR) the modality and modality × reader mean squares of their
    figures, and Cov2 and Cov3 the jackknife covariances of two readers in the same and in
    different modalities:

        F = MS(T) / D,  D = MS(TR) + J·max(Cov2 − Cov3, 0),  df2 = D²(I−1)(J−1) / MS(TR)²

    This is the test of Obuchowski and Rockette (1995) with the degrees of freedom of Hillis
    (2007). It equals the Dorfman–Berbaum–Metz test, and on marks it is Chakraborty's JAFROC.

    Args:
        study: A study, or a path or table that holds one.
        metric: The figure of merit: "auc" for ratings and "wafroc" for marks by default.
        reference: The modality to subtract from the others; by default, the earlier of each pair.
        fixed: "readers" or "cases", to draw conclusions about these ones only.
        threshold: The lowest rating that counts as positive, for the rates.
        max_fpf: The false-positive fraction at which "partial-auc" ends.
        at: The specificity, sensitivity or false rate at which a metric reads the curve.
        confidence_level: The coverage of the intervals.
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
    study = open_study(study, reading)
    settings = Settings(threshold, max_fpf, at)
    question = Question(
        study,
        choose_metric(study, metric, settings),
        None if reference is None else str(reference),
        fixed,
        confidence_level,
    )
    scored = score_readings(question)
    design = recognise_design(scored.readings)
    if dbm and design.name != "crossed":
        raise RocularError(f"The DBM table needs a crossed design, and this one is: {design.name}.")
    comparison = compare_modalities(scored.usable, question.reference, same_cases=scored.same_cases)
    covariances = average_covariances(scored.usable)
    modalities = tables.modalities(question, comparison)
    differences = tables.differences(question, comparison)
    test = tables.overall_test(question, comparison)
    result = Analysis(
        finding=state_finding(question, modalities, differences, test),
        counts=(study.describe(), design.describe(), state_scope(question, comparison)),
        warnings=(
            *study.provenance.warnings,
            *scored.warnings,
            *unpaired_warnings(scored.usable, comparison),
            *variance_warnings(modalities, differences),
        ),
        options=question.options() | asdict(settings),
        sources=study.provenance.sources,
        design=design.name,
        scores=tables.scores(question, scored.every),
        modalities=modalities,
        differences=differences,
        reader_differences=tables.reader_differences(question, scored.usable, comparison),
        test=test,
        covariances=covariances,
        variance_components=tables.variance_components(scored.usable, covariances),
        dbm=tables.dbm(question, scored.usable, covariances) if dbm else None,
        _question=question,
    )
    announce(result.warnings)
    return result
