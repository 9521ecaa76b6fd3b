"""What `rocular.rasch` says: its finding, its warnings and its methods."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from rocular import citations
from rocular.data.responses import Responses
from rocular.options.choices import RaschEstimator
from rocular.rasch_model.fit import NoScale, notable_stretch
from rocular.rasch_model.study import DISEASED, NOUNS, StudyFits
from rocular.rasch_model.summaries import Fitted
from rocular.report.document import Methods
from rocular.words import listing, named, p_value


def set_aside(fitted: Fitted, which: str = "") -> list[str]:
    """Count the persons and items that took no part in a fit."""
    found = list(fitted.extremes())
    sentence = f"Left out of the fit{which} for being all right or all wrong: {listing(found)}."
    return [sentence] if found else []


def state_finding(fitted: Fitted, differences: pl.DataFrame) -> str:
    """Give the range of the abilities, and the lead of the highest."""
    value, labels = fitted.fit.persons.value, fitted.responses.persons
    lowest, highest = np.nanmin(value), np.nanmax(value)
    span = f"Abilities ran from {lowest:.2f} to {highest:.2f} logits."
    at_top = np.flatnonzero(value > highest - 1e-6)
    names = listing((named("person", label) for label in labels.gather(at_top)), most=3)
    if len(at_top) > 1:
        return f"{span} The highest was shared by {names}."
    best = labels[int(at_top[0])]
    runner_up = labels[int(np.nanargmax(np.where(value < highest, value, -np.inf)))]
    pairs = differences.iter_rows(named=True)
    gap = next((g for g in pairs if {g["person"], g["reference"]} == {best, runner_up}), None)
    if gap is None:
        return f"{span} The highest was that of {names}."
    lower, upper = sorted(np.sign(gap["value"]) * gap[end] for end in ("lower", "upper"))
    return (
        f"{span} The highest was that of {names}, {abs(gap['value']):.2f} above "
        f"{named('person', runner_up)} (95% confidence interval {lower:.2f} to {upper:.2f}; "
        f"{'Holm-adjusted ' if differences.height > 1 else ''}{p_value(gap['p_holm'])})."
    )


def bias_warning(fits: list[Fitted], estimator: RaschEstimator) -> list[str]:
    """Say by how much joint maximum likelihood stretches the measures."""
    if estimator != "jmle":
        return []
    fewest = min(
        totals.trials[side.fitted].mean()
        for each in fits
        for totals, side in zip(
            each.responses.totals, (each.fit.persons, each.fit.items), strict=True
        )
    )
    if not (stretch := notable_stretch(fewest)):
        return []
    return [
        "With so few answers to each item or by each person, jmle stretches the measures by about "
        f"{stretch:.2f} times. The default estimator does not."
    ]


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


def why_no_scale(responses: Responses, problem: NoScale, nouns: tuple[str, str]) -> str:
    """Explain, in the rest of a sentence, why these responses have no finite measures."""
    person, item = nouns
    if not problem.groups:
        return (
            f"fewer than two {person}s or {item}s are left once those with only right or only "
            f"wrong answers are set aside. The {person}s must each get right some {item} that "
            "another gets wrong."
        )
    groups = (
        "; ".join(
            f"{noun}{'s' if len(at) > 1 else ''} {listing(labels.gather(at), most=4)}"
            for noun, labels, at in zip(
                nouns, (responses.persons, responses.items), group, strict=True
            )
            if len(at)
        )
        for group in problem.groups
    )
    return (
        f"the answers fall into {len(problem.groups):,} groups that are not connected by both "
        f"right and wrong answers, so they share no scale: "
        f"{listing((f'({group})' for group in groups), most=5)}. Analyse each group by itself, or "
        f"add {item}s that link them."
    )


def describe_methods(estimator: RaschEstimator, rule: str) -> Methods:
    """Describe the fit for a paper. `rule` says how a study's cases were called positive."""
    study = (
        f"A case was called positive if {rule}, and each reading of it was marked right or wrong. "
        "Diseased and non-diseased cases were analysed apart, with each reader in each modality as "
        "a person and each case as an item. "
    )
    fit = {
        "cmle": "conditional maximum likelihood, given the totals of the more numerous of persons "
        "and items, which were then measured by weighted likelihood (Warm). Infit and outfit used "
        "the expected scores given those totals",
        "jmle": "joint maximum likelihood, without a correction for bias. Extreme totals were "
        "moved 0.3 inwards to give them a measure",
    }
    text = (
        f"{study if rule else ''}The dichotomous Rasch model was fitted by {fit[estimator]}. "
        "Persons and items with only right or only wrong answers were left out of the fit, and "
        "the difficulties of the other items were centred on 0."
    )
    references = [citations.PENDRILL_2023] if rule else []
    return Methods(text, references + ([citations.WARM_1989] if estimator == "cmle" else []))


def explain_failures(fits: StudyFits, threshold: float | None) -> Iterator[str]:
    """Say why a class of cases has no measures."""
    for truth, failure in fits.failures.items():
        if failure is None:
            yield f"There are no measures on {truth} cases, as the study has none."
            continue
        reason = why_no_scale(fits.responses[truth], failure, NOUNS)
        advice = " Check `threshold=`." if threshold is not None and not failure.groups else ""
        yield f"There are no measures on the {truth} cases: {reason}{advice}"
