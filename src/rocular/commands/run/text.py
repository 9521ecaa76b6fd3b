"""A plan's outcome in words, made of what its analyses say."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from rocular.commands.analyze.result import Analysis
from rocular.mrmc.hierarchy import EXPLORATORY, MET, NOT_MET, NOT_TESTED
from rocular.report.document import Methods
from rocular.words import listing

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_MOST_SAID = 3


def state_finding(endpoints: pl.DataFrame, analyses: Mapping[str, Analysis]) -> str:
    """Say which endpoints were met, and give the findings of the first step."""
    planned = endpoints.drop_nulls("step")
    if planned.is_empty():
        first = list(analyses)[:_MOST_SAID]
        return " ".join(
            ["Every endpoint is exploratory.", *(analyses[name].headline for name in first)]
        )
    met, missed, untested = (
        planned.filter(verdict=each)["name"].to_list() for each in (MET, NOT_MET, NOT_TESTED)
    )
    if not missed:
        opening = (
            f"{'Both' if len(met) == 2 else f'All {len(met)}'} endpoints were met: {listing(met)}."
            if len(met) > 1
            else "The endpoint was met."
        )
    else:
        step = planned.filter(verdict=NOT_MET)["step"][0]
        earlier = planned.filter(pl.col("step") < step)["name"].to_list()
        opening = f"Met: {listing(earlier)}. " if earlier else ""
        opening += (
            f"Step {step} failed, as {listing(missed)} {'were' if len(missed) > 1 else 'was'} not "
            "met."
        )
        if alone := [name for name in met if name not in earlier]:
            opening += f" No claim rests on {listing(alone, 'or')} alone."
        if untested:
            opening += f" Not tested: {listing(untested)}."
    primary = planned.filter(pl.col("step") == pl.min("step"))["name"].head(_MOST_SAID)
    return " ".join([opening, *(analyses[name].headline for name in primary)])


def merged(sentences: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Say each thing once, with the endpoints that it concerns unless that is all of them."""
    owners: dict[str, list[str]] = {}
    for name, own in sentences.items():
        for sentence in dict.fromkeys(own):
            owners.setdefault(sentence, []).append(name)
    return tuple(
        sentence if len(names) == len(sentences) else f"{listing(names)}: {sentence}"
        for sentence, names in owners.items()
    )


def describe_methods(endpoints: pl.DataFrame, analyses: Mapping[str, Analysis]) -> Methods:
    """State the order of testing, what all endpoints have in common, and then each one's own."""
    parts = []
    steps = endpoints.drop_nulls("step").group_by("step", maintain_order=True).agg("name")
    if steps.height:
        order = "; then ".join(listing(names, most=99) for names in steps["name"])
        parts.append(
            f"The endpoints were tested in a fixed order: {order}. Those of one step were "
            "co-primary, and a step was tested only if every earlier one was met, so no "
            "adjustment was needed."
        )
    if (
        exploratory := endpoints.filter(verdict=EXPLORATORY)["name"]
        .unique(maintain_order=True)
        .to_list()
    ):
        parts.append(f"Exploratory endpoints were {listing(exploratory, most=99)}.")
    if any(each.subgroups is not None for each in analyses.values()):
        parts.append("All subgroups were exploratory.")
    own = {name: _SENTENCE_END.split(each.methods().text) for name, each in analyses.items()}
    common = [
        each for each in next(iter(own.values())) if all(each in rest for rest in own.values())
    ]
    parts += common
    for name, sentences in own.items():
        if rest := [each for each in sentences if each not in common]:
            parts.append(f"{name}: {' '.join(rest)}")
    references = sorted({work for each in analyses.values() for work in each.methods().references})
    return Methods(" ".join(parts), references)
