"""Check the options of a simulated study, and turn them into a scenario to draw from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from rocular.errors import RocularError
from rocular.options.checks import check_choice, check_fraction, flag, number_in, whole_number
from rocular.options.scenario import DEFAULTS, ScenarioOptions, SimulatedDesign, SimulatedModel
from rocular.simulation.layout import Layout
from rocular.simulation.population import Population, Scenario
from rocular.simulation.roe_metz import RoeMetzPopulation, separation_for
from rocular.simulation.search import SearchPopulation, SearchVariation
from rocular.simulation.variation import Variation
from rocular.words import count_of, listing

# About 2 GB of working memory; a study of 2 modalities, 30 readers and 100,000 cases is a third.
MOST_SCORES = 50_000_000
MOST_READINGS = 5_000

_ONLY_FOR = {"search": ("mu", "lam", "nu", "lesions", "site_overlap"), "roe-metz": ("auc",)}
_SHARES = ("case_share", "modality_case_share", "reader_case_share")
Options = Mapping[str, Any]


@dataclass(frozen=True)
class ChosenScenario:
    """A scenario, and the options in force that give it."""

    scenario: Scenario
    options: dict[str, Any]


def choose_scenario(given: ScenarioOptions, metric: str | None = None) -> ChosenScenario:
    """Fill in the defaults and check everything. `effect` is in this metric, or the usual area."""
    options = _with_defaults(given)
    labels = _labels(options["modalities"])
    layout = _layout(options, len(labels))
    make = _search_population if options["model"] == "search" else _roe_metz_population
    scenario = Scenario(make(options, labels, layout), layout)
    if options["effect"] is not None:
        scenario = _with_effect(scenario, options, metric or scenario.population.areas[0])
    return ChosenScenario(scenario, options | {"modalities": labels, "blocks": layout.blocks})


def _with_defaults(given: Options) -> dict[str, Any]:
    if unknown := given.keys() - DEFAULTS.keys():
        raise RocularError(
            f"There is no option {listing(sorted(unknown))}. "
            f"The model and design take {listing(DEFAULTS, most=99)}."
        )
    stated = {name: value for name, value in given.items() if value is not None}
    options = {**DEFAULTS, **stated}
    check_choice("--model", options["model"], SimulatedModel)
    (other,) = _ONLY_FOR.keys() - {options["model"]}
    for name in _ONLY_FOR[other]:
        if name in stated:
            raise RocularError(f"{flag(name)} belongs to the other model. Add --model {other}.")
        del options[name]
    if "cluster_share" in stated and options["cluster_size"] == 1:
        raise RocularError("--cluster-share needs clusters. Add --cluster-size.")
    return options


def _labels(modalities: Any) -> tuple[str, ...]:
    if isinstance(modalities, str):
        modalities = [modalities]
    if np.ndim(modalities) == 0:
        count = whole_number("--modalities", modalities, 1, 26)
        return tuple(chr(ord("A") + at) for at in range(count))
    labels = tuple(str(label).strip() for label in modalities)
    if not labels or not all(labels) or len({label.casefold() for label in labels}) < len(labels):
        raise RocularError(
            f"--modalities is {','.join(labels)!r}. Give each modality a label of its own."
        )
    return labels


def _layout(options: Options, modalities: int) -> Layout:
    design = options["design"]
    check_choice("--design", design, SimulatedDesign)
    if modalities < 2 and (design == "standalone" or design.endswith("in-modalities")):
        raise RocularError(f"The design {design} needs at least two --modalities.")
    readers = whole_number("--readers", options["readers"])
    cases = whole_number("--cases", options["cases"], 2)
    check_fraction("--prevalence", number_in("--prevalence", options["prevalence"]))
    diseased = round(cases * options["prevalence"])
    layout = Layout(
        modalities,
        readers,
        cases - diseased,
        diseased,
        design,
        _blocks(options["blocks"], design, readers),
        number_in("--missing", options["missing"], 0, 0.9),
        whole_number("--cluster-size", options["cluster_size"], 1, cases),
        whole_number("--sites", options["sites"], 1, cases),
    )
    _check_division(layout)
    return layout


def _blocks(given: int | None, design: str, readers: int) -> int:
    if design == "cases-in-readers":
        if given not in (None, readers):
            raise RocularError("In the design cases-in-readers each reader has their own block.")
        return readers
    least = 2 if design == "split-plot" else 1
    blocks = least if given is None else whole_number("--blocks", given, least)
    if blocks > readers:
        raise RocularError(f"{blocks} blocks need at least as many readers. Raise --readers.")
    return blocks


def _check_division(layout: Layout) -> None:
    fewest = min(layout.diseased, layout.non_diseased)
    if min(fewest, layout.units) < layout.case_sets:
        raise RocularError(
            f"With {layout.non_diseased:,} non-diseased and {layout.diseased:,} diseased cases, "
            "some reader would not see both kinds. Raise --cases, or change --prevalence."
        )
    if layout.sites * layout.case_sets > layout.units:
        raise RocularError(f"There are too few cases for {layout.sites:,} sites. Raise --cases.")


def _check_size(layout: Layout, scores_per_case: float) -> None:
    readings = layout.modalities * layout.every_reader
    scores = readings * layout.cases * scores_per_case
    if readings > MOST_READINGS or scores > MOST_SCORES:
        raise RocularError(
            f"This study needs {count_of(readings, 'reading')} and {scores:.2g} random scores, and "
            f"the limits are {MOST_READINGS:,} and {MOST_SCORES:.2g}. Lower --readers or --cases."
        )


def _variation(options: Options) -> dict[str, float]:
    shares = {name: number_in(flag(name), options[name], 0, 1) for name in _SHARES}
    if (total := math.fsum(shares.values())) > 1 + 1e-9:
        raise RocularError(
            f"{listing(f'{flag(name)} {share:g}' for name, share in shares.items())} sum to "
            f"{total:g}. They are shares of one variance: make them sum to 1 or less."
        )
    shares["cluster_share"] = number_in("--cluster-share", options["cluster_share"], 0, 1)
    return {name.removesuffix("_share"): share for name, share in shares.items()} | {
        name: number_in(flag(name), options[name], 0, 3)
        for name in ("reader_sd", "reader_modality_sd")
    }


def _search_population(options: Options, labels: tuple[str, ...], layout: Layout) -> Population:
    lam = _per_modality(options, "lam", labels, 0, 1000)
    overlap = number_in("--site-overlap", options["site_overlap"], 0.01, 1)
    shares = _numbers(options, "lesions", 0)
    total = math.fsum(shares)
    if abs(total - 1) > 0.011:
        raise RocularError(
            f"--lesions sums to {total:g}. Give the shares of diseased cases that have 1, 2, ... "
            "lesions, such as 0.6,0.3,0.1."
        )
    lesions = sum(count * share for count, share in enumerate(shares, 1))
    _check_size(layout, 1 + 2 * (max(lam) / overlap + lesions * options["prevalence"]))
    return SearchPopulation(
        modalities=labels,
        mu=_per_modality(options, "mu", labels, 0, 20),
        lam=lam,
        nu=_per_modality(options, "nu", labels, 0, 1),
        lesions=tuple(share / total for share in shares),
        variation=SearchVariation(**_variation(options), site_overlap=overlap),
        cutoffs=_cutoffs(options),
    )


def _roe_metz_population(options: Options, labels: tuple[str, ...], layout: Layout) -> Population:
    _check_size(layout, 2)
    variation = Variation(**_variation(options))
    mu = tuple(
        separation_for(auc, variation, system=layout.has_system and label == labels[-1])
        for label, auc in zip(
            labels, _per_modality(options, "auc", labels, 0.5, 0.9999), strict=True
        )
    )
    return RoeMetzPopulation(
        modalities=labels, mu=mu, variation=variation, cutoffs=_cutoffs(options)
    )


def _numbers(options: Options, name: str, *limits: float) -> tuple[float, ...]:
    values = np.atleast_1d(np.array(options[name], object)).tolist()
    return tuple(number_in(flag(name), value, *limits) for value in values)


def _per_modality(
    options: Options, name: str, labels: tuple[str, ...], *limits: float
) -> tuple[float, ...]:
    values = _numbers(options, name, *limits)
    if len(values) not in (1, len(labels)):
        raise RocularError(
            f"{flag(name)} has {count_of(len(values), 'value')}. Give one, or one for each "
            f"modality ({listing(labels)})."
        )
    return values * (len(labels) // len(values))


def _cutoffs(options: Options) -> tuple[float, ...]:
    cutoffs = _numbers(options, "cutoffs")
    for lower, higher in pairwise(cutoffs):
        if lower >= higher:
            raise RocularError(f"--cutoffs has {lower:g} before {higher:g}. Make them ascend.")
    return cutoffs


def _with_effect(scenario: Scenario, options: Options, metric: str) -> Scenario:
    effect, population = number_in("--effect", options["effect"]), scenario.population
    skill = "mu" if "mu" in options else "auc"
    if len(population.modalities) < 2:
        raise RocularError("--effect is a difference, and needs at least two --modalities.")
    if np.size(options[skill]) > 1:
        raise RocularError(f"--effect sets the last modality's {flag(skill)}. Give only one value.")
    if metric not in population.areas:
        raise RocularError(
            f"--effect can be set in {listing(population.areas, 'or')}, but not in {metric}. "
            f"Give {flag(skill)} for each modality instead."
        )
    lowest, highest = scenario.effect_range(metric)
    if not lowest <= effect <= highest:
        raise RocularError(
            f"--effect is {effect:g}, but from the first modality's {metric} of "
            f"{scenario.area(metric, 0):.3f} this model reaches only {lowest:.3f} to {highest:.3f}."
        )
    return scenario.with_effect(metric, effect)
