"""The methods paragraph of an analysis."""

from rocular.api import citations
from rocular.api.question import Question
from rocular.report.document import Methods
from rocular.words import percent

_RANDOM = {
    None: "readers and cases as random effects",
    "readers": "cases as a random effect and readers as fixed",
    "cases": "readers as a random effect and cases as fixed",
}


def describe_methods(question: Question, design: str) -> Methods:
    """Say what was done, in the words of a paper."""
    study, chosen = question.study, question.chosen
    references = [citations.OBUCHOWSKI_1995, citations.HILLIS_2007]
    fixed = question.fixed if len(study.readers) > 1 else "readers"
    sentences = [
        f"The figure of merit was the {chosen.label}, computed for each reader in each modality "
        f"from the cases that the reader read (design: {design}).",
        "It was analysed by the method of Obuchowski and Rockette (1995) with the degrees of "
        f"freedom of Hillis (2007), taking {_RANDOM[fixed]}.",
        "Covariances were estimated by the jackknife over cases.",
        f"Intervals are two-sided at {percent(question.confidence_level)}.",
    ]
    if len(study.modalities) > 2:
        sentences.append("P-values of differences are also given as adjusted by Holm (1979).")
        references.append(citations.HOLM_1979)
    return Methods(" ".join(sentences), references)
