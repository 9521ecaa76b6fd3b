"""`rocular.rasch`: abilities and difficulties from right and wrong answers."""

import numpy as np
import polars as pl

from rocular.commands.public import public
from rocular.commands.rasch import result, text
from rocular.commands.rasch.result import Rasch
from rocular.commands.rasch.spec import RaschSpec
from rocular.data.arrays import Indices, Row
from rocular.data.responses import Responses
from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.io.plausibility.readers import refuse_threshold_off_scale
from rocular.io.registry import open_responses_or_study
from rocular.mrmc.metrics import choose_metric
from rocular.options.shared import MetricOptions
from rocular.rasch_model.fit import NoScale, fit_rasch
from rocular.rasch_model.study import fit_study
from rocular.rasch_model.summaries import Fitted
from rocular.words import count_of

MOST_FOR_ALL_PAIRS = 200
HARDEST_LISTED = 10


@public(RaschSpec)
def rasch(spec: RaschSpec) -> Rasch:
    """Measure abilities apart from the difficulty of the items that were tried.

    The Rasch model is logit P(right) = ability − difficulty, with difficulties that average 0.

    Example:
        >>> import rocular
        >>> table = {"item": [*"abcde"], "new": [1, 1, 1, 0, 1], "old": [0, 0, 0, 1, 1]}
        >>> rocular.rasch(table).abilities["person", "value"].rows()
        [('new', 0.549...), ('old', -0.549...)]
    """
    opened = open_responses_or_study(spec.responses, spec, rated=spec.threshold is not None)
    return _of_study(opened, spec) if isinstance(opened, Study) else _of_responses(opened, spec)


def _of_responses(responses: Responses, spec: RaschSpec) -> Rasch:
    fit = fit_rasch(responses, spec.estimator)
    if isinstance(fit, NoScale):
        reason = text.why_no_scale(responses, fit, ("person", "item"))
        raise RocularError(f"There are no finite Rasch measures: {reason}")
    fitted, persons = Fitted(responses, fit), len(responses.persons)
    second, first = np.triu_indices(persons if persons <= MOST_FOR_ALL_PAIRS else 0, 1)
    tables = _tables(fitted, (first, second), {}, {})
    size = (
        f"{count_of(persons, 'person')} and {count_of(len(responses.items), 'item')}; "
        f"{count_of(int(responses.totals[1].trials.sum()), 'response')}."
    )
    return Rasch(
        finding=text.state_finding(fitted, tables["differences"]),
        counts=(size, *text.set_aside(fitted)),
        warnings=(*responses.provenance.warnings, *text.bias_warning([fitted], spec.estimator)),
        options=spec.record(),
        sources=responses.provenance.sources,
        _methods=text.describe_methods(spec.estimator, ""),
        **tables,
    )


def _of_study(study: Study, spec: RaschSpec) -> Rasch:
    if len(study.readings) < 2:
        raise RocularError(
            f"A Rasch fit needs two readers or two modalities. The study has {study.describe()}"
        )
    threshold, rule = _calling_rule(study, spec)
    refuse_threshold_off_scale(study, spec.threshold)
    fits = fit_study(study, threshold, spec.estimator)
    warnings = list(text.explain_failures(fits, spec.threshold))
    if not fits.fits:
        raise RocularError(" ".join(warnings))
    if study.truth.clusters is not None:
        warnings.append(
            "Cases of one cluster were taken as independent, so standard errors may be too small."
        )
    warnings += text.bias_warning(list(fits.fits.values()), spec.estimator)
    parts = [
        _tables(fitted, fits.same_reader_pairs(), {"truth": truth}, fits.labels())
        for truth, fitted in fits.fits.items()
    ]
    tables = {name: pl.concat(part[name] for part in parts) for name in parts[0]}
    readers = result.READERS.stack([fits.readers()])
    aside = [s for truth, f in fits.fits.items() for s in text.set_aside(f, f" of {truth} cases")]
    return Rasch(
        finding=text.study_finding(fits, readers, tables["hardest"]),
        counts=(study.describe(), f"A case was called positive if {rule}.", *aside),
        warnings=(*study.provenance.warnings, *warnings),
        options=spec.record(lower_is_positive=study.reversed_scale),
        sources=study.provenance.sources,
        readers=readers,
        _methods=text.describe_methods(spec.estimator, rule),
        **tables,
    )


def _tables(fitted: Fitted, pairs: tuple[Indices, Indices], truth: Row, persons: Row) -> Row:
    """The tables of one fit. `truth` labels every row, and `persons` those of the abilities."""
    abilities, of_items = fitted.measures()
    difficulties = result.DIFFICULTIES.stack([truth | of_items])
    hardest = fitted.hardest(HARDEST_LISTED)
    return {
        "abilities": result.ABILITIES.stack([truth | persons | abilities]),
        "difficulties": difficulties,
        "differences": result.DIFFERENCES.stack([truth | fitted.differences(*pairs)]),
        "hardest": pl.DataFrame([column.gather(hardest) for column in difficulties]),
        "reliability": result.RELIABILITY.stack([truth | fitted.reliability()]),
    }


def _calling_rule(study: Study, spec: RaschSpec) -> tuple[float | None, str]:
    """The threshold on the study's own scale, and the rule in words."""
    try:
        threshold = choose_metric(
            study, spec.part(MetricOptions, metric="sensitivity")
        ).settings.threshold
    except RocularError:
        raise RocularError(
            "A Rasch fit of a reader study needs to know which cases were called positive. Give "
            "`threshold=`, or add a decision column."
        ) from None
    if threshold is not None:
        shown = f"≤ {-threshold + 0:g}" if study.reversed_scale else f"≥ {threshold:g}"
        return threshold, f"{'its rating' if study.paradigm == 'roc' else 'any mark'} was {shown}"
    decided = all(reading.decisions is not None for reading in study.readings)
    return None, "the reader so decided" if decided else "it had any mark"
