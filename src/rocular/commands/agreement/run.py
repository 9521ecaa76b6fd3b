"""`rocular.agreement`: how well readers agree, whatever the truth."""

from collections.abc import Callable, Iterator

import polars as pl

from rocular import citations
from rocular.commands.agreement.result import AGREEMENT, NAMES, PAIRS, Agreement
from rocular.commands.agreement.spec import AgreementSpec
from rocular.commands.opening import pooling_findings
from rocular.commands.public import public
from rocular.data.arrays import Row
from rocular.data.study import Needs, Reading, Study
from rocular.data.subsets import select_readings
from rocular.data.thresholds import usable_at
from rocular.errors import RocularError
from rocular.io.plausibility.readers import refuse_false_readers, refuse_threshold_off_scale
from rocular.io.registry import open_study
from rocular.mrmc.metrics import choose_metric
from rocular.mrmc.raters import MOST_FOR_ALL_PAIRS, Raters, agreement_rows, group_raters
from rocular.options.shared import MetricOptions
from rocular.report.cells import number
from rocular.report.document import Methods
from rocular.words import as_condition, capitalised, listing, named, percent


@public(AgreementSpec)
def agreement(spec: AgreementSpec) -> Agreement:
    """Measure the agreement of each modality's readers, of each pair, and with a comparator.

        ICC(2,1) = σ²(case) / (σ²(case) + σ²(reader) + σ²(error))
        kappa, AC1 = (observed − chance) / (1 − chance)

    The ICC of ratings is that of Shrout and Fleiss (1979). For calls with a share π of positives,
    chance is π² + (1 − π)² in the kappa of Fleiss (1971), and 2π(1 − π) in the AC1 of Gwet (2008).

    Example:
        >>> import rocular
        >>> table = {"case": range(6), "R1": [1, 1, 1, 0, 0, 0], "R2": [1, 1, 0, 0, 0, 0]}
        >>> pair = rocular.agreement(table, reference="R1").pairs
        >>> pair.select("kappa", "positive_agreement", "negative_agreement").row(0)
        (0.666..., 0.666..., 1.0)
    """
    needs: Needs = "ratings" if isinstance(spec.threshold, float | int | str) else "neither"
    study = usable_at(open_study(spec.study, spec, needs, truth=False), spec.threshold)
    if (
        spec.threshold is None
        and study.of_calls
        and len(study.of_calls.readings) > len(study.readings)
    ):
        # Some readers have decisions alone, or the ratings cannot be used.
        study = study.of_calls
    study = pooling_findings(select_readings(study, spec, system=spec.reference))
    refuse_false_readers(study.readings, [*spec.readers, spec.reference])
    refuse_threshold_off_scale(study, spec.threshold)
    thresholds, rule = _calls(study, spec)
    groups = group_raters(study, spec.reference, thresholds)
    rows, pairs = agreement_rows(
        study.truth, groups, spec.reference, spec.draws, spec.rng, spec.confidence_level
    )
    overall, paired = AGREEMENT.frame(rows), PAIRS.frame(pairs)
    return Agreement(
        finding=_finding(overall, paired, spec),
        counts=(
            f"{study.describe_size()}.",
            *study.provenance.notes,
            rule,
            "The intervals apply to new cases, with these readers.",
        ),
        warnings=(*study.provenance.warnings, *_warnings(study, groups, overall, spec)),
        options=spec.record(lower_is_positive=study.reversed_scale, rng=spec.seed),
        sources=study.provenance.sources,
        agreement=overall,
        pairs=paired,
        _methods=_describe_methods(study, overall, spec),
    )


def _calls(study: Study, spec: AgreementSpec) -> tuple[dict[Reading, float | None] | None, str]:
    """Each reading's threshold, where its calls are known, and the rule in words."""
    try:
        chosen = choose_metric(study, spec.part(MetricOptions, metric="recall-rate"))
    except RocularError:
        if spec.threshold is not None or any(r.decisions is not None for r in study.readings):
            raise
        return (
            None,
            "There are no calls, and so no kappa of them. To make calls, give `threshold=`.",
        )
    rule = chosen.calls or f"A case counts as positive{chosen.label.removeprefix('recall rate')}."
    return {each: chosen.threshold_of(each) for each in study.readings}, rule


def _finding(overall: pl.DataFrame, pairs: pl.DataFrame, spec: AgreementSpec) -> str:
    def with_interval(row: Row, name: str, write: Callable[[float], str]) -> str:
        stem = "" if name == "value" else f"{name}_"
        lower, upper = row[f"{stem}lower"], row[f"{stem}upper"]
        interval = "" if lower is None else f" ({write(lower)} to {write(upper)})"
        return "undefined" if row[name] is None else write(row[name]) + interval

    level = f"In brackets are {percent(spec.confidence_level)} confidence intervals."
    if spec.reference is not None and pairs.height == 1 and pairs["kappa"][0] is not None:
        row = pairs.row(0, named=True)
        positive, negative = (
            with_interval(row, f"{n}_agreement", "{:.1%}".format) for n in ("positive", "negative")
        )
        return (
            f"Against {named('reader', row['reference'])}, {named('reader', row['reader'])} has a "
            f"positive agreement of {positive} and a negative agreement of {negative}. {level}"
        )
    groups = overall.partition_by("modality", maintain_order=True)
    sentences = [
        f"{capitalised(as_condition(own['modality'][0])) + ', the' if len(groups) > 1 else 'The'} "
        f"{own['readers'][0]} readers have "
        + listing(
            f"{NAMES[row['statistic']]} {with_interval(row, 'value', number)}"
            for row in own.to_dicts()
        )
        + "."
        for own in groups[:3]
    ]
    return " ".join([*sentences, level])


def _warnings(
    study: Study, groups: list[Raters], overall: pl.DataFrame, spec: AgreementSpec
) -> Iterator[str]:
    yield from (str(error) for error in study.unreadable.values() if error.place)
    if study.of_calls:
        yield (
            "Decisions on cases without a rating were left out. To count them, give "
            "`columns=dict(rating='')`."
        )
    if any(g.ratings is not None and g.ratings_of(range(len(g.labels))) is None for g in groups):
        yield "Ratings on different scales have no ICC or weighted kappa with each other."
    if overall["lower"].has_nulls():
        yield "Where the readers always agree, or never vary, there is no interval."
    if spec.reference is None and any(len(each.labels) > MOST_FOR_ALL_PAIRS for each in groups):
        yield f"Pairs are listed for up to {MOST_FOR_ALL_PAIRS} readers. Name a `reference=`."
    used = {each for group in groups for each in group.readings}
    if alone := listing(each.name for each in study.readings if each not in used):
        yield f"Left out, for want of a second reader of the same cases: {alone}."


def _describe_methods(study: Study, overall: pl.DataFrame, spec: AgreementSpec) -> Methods:
    sentences, references = [], []
    if "icc" in overall["statistic"]:
        sentences.append(
            "The agreement of ratings was measured by the intraclass correlation ICC(2,1) of "
            "Shrout and Fleiss (1979), and for pairs by kappa with quadratic weights."
        )
        references.append(citations.SHROUT_1979)
    if "fleiss-kappa" in overall["statistic"]:
        sentences.append(
            "The agreement of calls was measured by the kappa of Fleiss (1971) and the AC1 of Gwet "
            "(2008), and for pairs by Cohen's kappa."
        )
        references += [citations.FLEISS_1971, citations.GWET_2008]
        if spec.reference is not None:
            sentences.append("Positive and negative agreement have the intervals of Wilson (1927).")
            references.append(citations.WILSON_1927)
    units = "cases" if study.truth.clusters is None else "clusters of cases"
    sentences.append(
        f"Other intervals are bias-corrected percentiles (Efron 1987) of {spec.draws:,} bootstrap "
        f"samples of the {units}, expanded for their number (Hesterberg 2015)."
    )
    references += [citations.EFRON_1987, citations.HESTERBERG_2015]
    return Methods(" ".join(sentences), references)
