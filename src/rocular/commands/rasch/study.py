"""A reader study as right and wrong answers, fitted apart on diseased and non-diseased cases."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rocular.commands.rasch.tables import Fitted, why_no_scale
from rocular.data.arrays import Indices
from rocular.data.responses import Responses
from rocular.data.study import Study
from rocular.empirical.metrics import Settings, called_positive
from rocular.errors import RocularError
from rocular.io.plausibility.readers import refuse_threshold_off_scale
from rocular.mrmc.metrics import choose_metric
from rocular.options.choices import RaschEstimator
from rocular.rasch_model.fit import NoScale, fit_rasch
from rocular.words import listing, named

DISEASED, NON_DISEASED = "diseased", "non-diseased"
NOUNS = ("reading", "case")


@dataclass(frozen=True, eq=False)
class StudyFits:
    """The two fits of a study. A person is one reader in one modality.

    Attributes:
        study: The study.
        rule: How a case was called positive, as the end of a sentence.
        responses: The answers on each class of cases.
        fits: The fit of each class that has one.
        problems: Why any other class has none.
    """

    study: Study
    rule: str
    responses: dict[str, Responses]
    fits: dict[str, Fitted]
    problems: list[str]

    def readings(self) -> pl.DataFrame:
        """The modality and reader of each person."""
        pairs = [(reading.modality, reading.reader) for reading in self.study.readings]
        table = pl.DataFrame(pairs, ["modality", "reader"], orient="row")
        return table.with_columns(person=self.responses[DISEASED].persons)

    def readers(self) -> pl.DataFrame:
        """Each reading's two abilities side by side, and what they say together.

        A change of threshold raises one ability and lowers the other. So their sum, a log
        diagnostic odds ratio, tells of skill, and half their difference tells of the threshold.
        """
        columns = {}
        for truth, rate in ((DISEASED, "sensitivity"), (NON_DISEASED, "specificity")):
            totals, name = self.responses[truth].totals[0], truth.replace("-", "_")
            columns[rate] = totals.successes / np.where(totals.trials > 0, totals.trials, np.nan)
            persons = self.fits[truth].fit.persons if truth in self.fits else None
            nothing = np.full(len(totals.trials), np.nan)
            columns[name] = persons.value if persons else nothing
            columns[f"{name}_se"] = persons.se if persons else nothing
        total, gap = (pl.col("diseased") + sign * pl.col("non_diseased") for sign in (1, -1))
        table = self.readings().drop("person").with_columns(**columns).fill_nan(None)
        return table.with_columns(
            skill=total - total.mean(),
            skill_se=(pl.col("diseased_se") ** 2 + pl.col("non_diseased_se") ** 2).sqrt(),
            leaning=(gap - gap.mean()) / 2,
        )

    def same_reader_pairs(self) -> tuple[Indices, Indices]:
        """Each reader's later modality and earlier modality, as positions among the persons."""
        readers = np.array([reading.reader for reading in self.study.readings])
        earlier, later = np.nonzero(np.triu(readers[:, None] == readers, 1))
        return later, earlier


def fit_study(study: Study, threshold: float | None, estimator: RaschEstimator) -> StudyFits:
    """Mark each reading right or wrong on each case, and fit the two classes of cases."""
    if len(study.readings) < 2:
        raise RocularError(
            f"A Rasch fit needs two readers or two modalities. The study has {study.describe()}"
        )
    cut, rule = _calling_rule(study, threshold)
    refuse_threshold_off_scale(study, threshold)
    responses = {
        truth: _responses(study, cut, truth == DISEASED) for truth in (DISEASED, NON_DISEASED)
    }
    fits, problems = {}, []
    for truth, answers in responses.items():
        fit = fit_rasch(answers, estimator) if len(answers.items) else None
        if fit is None:
            problems.append(f"There are no measures on {truth} cases, as the study has none.")
        elif isinstance(fit, NoScale):
            reason = why_no_scale(answers, fit, NOUNS)
            reason += " Check --threshold." * (threshold is not None and not fit.groups)
            problems.append(f"There are no measures on the {truth} cases: {reason}")
        else:
            fits[truth] = Fitted(answers, fit, NOUNS)
    if not fits:
        raise RocularError(" ".join(problems))
    return StudyFits(study, rule, responses, fits, problems)


def _calling_rule(study: Study, threshold: float | None) -> tuple[float | None, str]:
    """The threshold on the study's own scale, and the rule in words."""
    if threshold is not None and np.isnan(threshold):
        raise RocularError("--threshold is not a number.")
    try:
        cut = choose_metric(study, "sensitivity", Settings(threshold=threshold)).settings.threshold
    except RocularError:
        raise RocularError(
            "A Rasch fit of a reader study needs to know which cases were called positive. Give "
            "--threshold, or add a decision column."
        ) from None
    if cut is not None:
        shown = f"≤ {-cut + 0:g}" if study.reversed_scale else f"≥ {cut:g}"
        return cut, f"{'its rating' if study.paradigm == 'roc' else 'any mark'} was {shown}"
    decided = all(reading.decisions is not None for reading in study.readings)
    return None, "the reader so decided" if decided else "it had any mark"


def _responses(study: Study, cut: float | None, diseased: bool) -> Responses:
    in_class = study.truth.diseased == diseased
    position = np.cumsum(in_class, dtype=np.int32) - 1
    person, item, right = [], [], []
    for number, reading in enumerate(study.readings):
        read = reading.diseased == diseased
        person.append(np.full(read.sum(), number, np.int32))
        item.append(position[reading.cases[read]])
        right.append(called_positive(reading, cut)[read] == diseased)
    return Responses.from_list(
        _person_labels(study),
        study.truth.cases["case"].filter(in_class),
        np.concatenate(person),
        np.concatenate(item),
        np.concatenate(right).view(np.int8),
    )


def _person_labels(study: Study) -> pl.Series:
    if len(study.modalities) == 1:
        return pl.Series([reading.reader for reading in study.readings])
    if len(study.readers) == 1:
        return pl.Series([reading.modality for reading in study.readings])
    return pl.Series(
        [f"{named('reader', r.reader)} in {named('modality', r.modality)}" for r in study.readings]
    )


def study_finding(fits: StudyFits, readers: pl.DataFrame, hardest: pl.DataFrame) -> str:
    """Give the range of both abilities, the most skilful reading and the hardest cases."""
    ranges = [
        f"from {fitted.fit.persons.value[known].min():.2f} to "
        f"{fitted.fit.persons.value[known].max():.2f} logits on {truth} cases"
        for truth, fitted in fits.fits.items()
        for known in [np.isfinite(fitted.fit.persons.value)]
    ]
    sentences = [f"Abilities ran {listing(ranges)}."]
    if (best := readers["skill"].arg_max()) is not None:
        row, name = readers.row(best, named=True), fits.responses[DISEASED].persons[best]
        name = named("reader" if len(fits.study.readers) > 1 else "modality", name)
        sentences.append(
            f"Their sum was highest for {name}: {row['skill']:.2f} logits "
            f"(SE {row['skill_se']:.2f}) above the average."
        )
        if not all(fitted.fit.persons.fitted[best] for fitted in fits.fits.values()):
            sentences.append("That is rough, as the reading was extreme on one class of cases.")
    for (truth,), cases in hardest.group_by("truth", maintain_order=True):
        top = cases.row(0, named=True)
        sentences.append(
            f"The hardest {truth} case was {top['item']}, with {top['tried'] - top['correct']} of "
            f"{top['tried']} readings wrong."
        )
    return " ".join(sentences)
