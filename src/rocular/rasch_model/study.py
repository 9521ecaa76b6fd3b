"""A reader study as right and wrong answers, fitted apart on diseased and non-diseased cases."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rocular.data.arrays import Floats, Indices, Row, ratio
from rocular.data.responses import Responses
from rocular.data.study import Study
from rocular.empirical.metrics import called_positive
from rocular.options.choices import RaschEstimator
from rocular.rasch_model.fit import NoScale, RaschFit, fit_rasch
from rocular.rasch_model.summaries import Fitted
from rocular.words import named

DISEASED, NON_DISEASED = "diseased", "non-diseased"
NOUNS = ("reading", "case")


@dataclass(frozen=True, eq=False)
class StudyFits:
    """The two fits of a study. A person is one reader in one modality.

    Attributes:
        study: The study.
        responses: The answers on each class of cases.
        fits: The fit of each class that has one.
        failures: Why any other class has none; None if the study has no such cases.
    """

    study: Study
    responses: dict[str, Responses]
    fits: dict[str, Fitted]
    failures: dict[str, NoScale | None]

    def labels(self) -> Row:
        """The modality and reader of each person."""
        readings = self.study.readings
        return {key: [getattr(each, key) for each in readings] for key in ("modality", "reader")}

    def readers(self) -> Row:
        """Each reading's two abilities side by side, and what they say together.

        A change of threshold raises one ability and lowers the other. So their sum, a log
        diagnostic odds ratio, tells of skill, and half their difference tells of the threshold.
        """
        columns = self.labels()
        for truth, rate in ((DISEASED, "sensitivity"), (NON_DISEASED, "specificity")):
            totals, name = self.responses[truth].totals[0], truth.replace("-", "_")
            columns[rate] = ratio(totals.successes, totals.trials)
            persons = self.fits[truth].fit.persons if truth in self.fits else None
            nothing = np.full(len(totals.trials), np.nan)
            columns[name] = persons.value if persons else nothing
            columns[f"{name}_se"] = persons.se if persons else nothing
        diseased, non_diseased = columns["diseased"], columns["non_diseased"]
        return columns | {
            "skill": _centred(diseased + non_diseased),
            "skill_se": np.hypot(columns["diseased_se"], columns["non_diseased_se"]),
            "leaning": _centred(diseased - non_diseased) / 2,
        }

    def same_reader_pairs(self) -> tuple[Indices, Indices]:
        """Each reader's later modality and earlier modality, as positions among the persons."""
        readers = np.array([reading.reader for reading in self.study.readings])
        earlier, later = np.nonzero(np.triu(readers[:, None] == readers, 1))
        return later, earlier


def fit_study(study: Study, threshold: float | None, estimator: RaschEstimator) -> StudyFits:
    """Mark each reading right or wrong on each case, and fit the two classes of cases."""
    fits = StudyFits(study, {}, {}, {})
    for truth in (DISEASED, NON_DISEASED):
        answers = fits.responses[truth] = _responses(study, threshold, truth == DISEASED)
        fit = fit_rasch(answers, estimator) if len(answers.items) else None
        if isinstance(fit, RaschFit):
            fits.fits[truth] = Fitted(answers, fit, NOUNS)
        else:
            fits.failures[truth] = fit
    return fits


def _centred(values: Floats) -> Floats:
    known = ~np.isnan(values)
    return values - ratio(values[known].sum(), float(known.sum()))


def _responses(study: Study, threshold: float | None, diseased: bool) -> Responses:
    in_class = study.truth.diseased == diseased
    position = np.cumsum(in_class, dtype=np.int32) - 1
    person, item, right = [], [], []
    for number, reading in enumerate(study.readings):
        read = reading.diseased == diseased
        person.append(np.full(read.sum(), number, np.int32))
        item.append(position[reading.cases[read]])
        right.append(called_positive(reading, threshold)[read] == diseased)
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
