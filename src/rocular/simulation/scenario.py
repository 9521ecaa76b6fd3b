"""Check the options of a simulated study, and turn them into a scenario to draw from."""

import math
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase
from typing import Any

import numpy as np

from rocular.data.arrays import Row
from rocular.errors import RocularError
from rocular.options.scenario import ScenarioOptions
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


def choose_scenario(spec: ScenarioOptions, metric: str | None = None) -> Scenario:
    """Check that the options fit together. `effect` is in this metric, or the usual area."""
    (other,) = _ONLY_FOR.keys() - {spec.model}
    for name in spec.given(_ONLY_FOR[other]):
        raise RocularError(f"`{name}=` belongs to the other model. Add `model={other!r}`.")
    if spec.given(["cluster_share"]) and spec.cluster_size == 1:
        raise RocularError("`cluster_share=` needs clusters. Add `cluster_size=`.")
    for lower, higher in pairwise(spec.cutoffs):
        if lower >= higher:
            raise RocularError(f"`cutoffs=` has {lower:g} before {higher:g}. Make them ascend.")
    labels = _labels(spec.modalities)
    layout = _layout(spec, len(labels))
    make = _search_population if spec.model == "search" else _roe_metz_population
    scenario = Scenario(make(spec, labels, layout), layout)
    if spec.effect is None:
        return scenario
    return _with_effect(scenario, spec, spec.effect, metric or scenario.population.areas[0])


def scenario_record(spec: ScenarioOptions, scenario: Scenario, **in_force: Any) -> dict[str, Any]:
    """The options in force, without those of the other model."""
    (other,) = _ONLY_FOR.keys() - {spec.model}
    layout = {"modalities": scenario.population.modalities, "blocks": scenario.layout.blocks}
    record = spec.record(**layout | in_force)
    return {name: value for name, value in record.items() if name not in _ONLY_FOR[other]}


def _labels(modalities: str | Sequence[str]) -> tuple[str, ...]:
    labels = tuple(map(str.strip, [modalities] if isinstance(modalities, str) else modalities))
    if len(labels) == 1 and labels[0].isdecimal():
        if not 1 <= int(labels[0]) <= len(ascii_uppercase):
            raise RocularError(f"`modalities=` is {labels[0]}. Give from 1 to 26, or their labels.")
        return tuple(ascii_uppercase[: int(labels[0])])
    if not all(labels) or len({label.casefold() for label in labels}) < len(labels):
        raise RocularError(
            f"`modalities=` is {','.join(labels)!r}. Give each modality a label of its own."
        )
    return labels


def _layout(spec: ScenarioOptions, modalities: int) -> Layout:
    if modalities < 2 and spec.design in (
        "standalone",
        "cases-in-modalities",
        "readers-in-modalities",
    ):
        raise RocularError(f"The design {spec.design} needs at least two `modalities=`.")
    if spec.cluster_size > spec.cases:
        raise RocularError(
            f"`cluster_size=` is {spec.cluster_size:,}, which is more than all cases."
        )
    diseased = round(spec.cases * spec.prevalence)
    sizes = modalities, spec.readers, spec.cases - diseased, diseased
    layout = Layout(*sizes, spec.design, _blocks(spec), spec.missing, spec.cluster_size, spec.sites)
    _check_division(layout)
    return layout


def _blocks(spec: ScenarioOptions) -> int:
    if spec.design == "cases-in-readers":
        if spec.blocks not in (None, spec.readers):
            raise RocularError("In the design cases-in-readers each reader has their own block.")
        return spec.readers
    least = 2 if spec.design == "split-plot" else 1
    if (blocks := spec.blocks or least) < least:
        raise RocularError("A split plot needs two `blocks=` or more.")
    if blocks > spec.readers:
        raise RocularError(f"{blocks} blocks need at least as many readers. Raise `readers=`.")
    return blocks


def _check_division(layout: Layout) -> None:
    fewest = min(layout.diseased, layout.non_diseased)
    if min(fewest, layout.units) < layout.case_sets:
        raise RocularError(
            f"With {layout.non_diseased:,} non-diseased and {layout.diseased:,} diseased cases, "
            "some reader would not see both kinds. Raise `cases=`, or change `prevalence=`."
        )
    if layout.sites * layout.case_sets > layout.units:
        raise RocularError(f"There are too few cases for {layout.sites:,} sites. Raise `cases=`.")


def _check_size(layout: Layout, scores_per_case: float) -> None:
    readings = layout.modalities * layout.every_reader
    scores = readings * layout.cases * scores_per_case
    if readings > MOST_READINGS or scores > MOST_SCORES:
        raise RocularError(
            f"This study needs {count_of(readings, 'reading')} and {scores:.2g} random scores, and "
            f"the limits are {MOST_READINGS:,} and {MOST_SCORES:.2g}. Lower `readers=` or `cases=`."
        )


def _variation(spec: ScenarioOptions) -> dict[str, float]:
    shares = {name: getattr(spec, name) for name in _SHARES}
    if (total := math.fsum(shares.values())) > 1 + 1e-9:
        raise RocularError(
            f"{listing(f'`{name}={share:g}`' for name, share in shares.items())} sum to "
            f"{total:g}. They are shares of one variance: make them sum to 1 or less."
        )
    spreads = {"reader_sd": spec.reader_sd, "reader_modality_sd": spec.reader_modality_sd}
    shares["cluster_share"] = spec.cluster_share
    return {name.removesuffix("_share"): share for name, share in shares.items()} | spreads


def _search_population(
    spec: ScenarioOptions, labels: tuple[str, ...], layout: Layout
) -> Population:
    lam, total = _per_modality(spec, "lam", labels), math.fsum(spec.lesions)
    if abs(total - 1) > 0.011:
        raise RocularError(
            f"`lesions=` sums to {total:g}. Give the shares of diseased cases that have 1, 2, ... "
            "lesions, such as 0.6,0.3,0.1."
        )
    lesions = sum(count * share for count, share in enumerate(spec.lesions, 1))
    _check_size(layout, 1 + 2 * (max(lam) / spec.site_overlap + lesions * spec.prevalence))
    return SearchPopulation(
        modalities=labels,
        mu=_per_modality(spec, "mu", labels),
        lam=lam,
        nu=_per_modality(spec, "nu", labels),
        lesions=tuple(share / total for share in spec.lesions),
        variation=SearchVariation(**_variation(spec), site_overlap=spec.site_overlap),
        cutoffs=tuple(spec.cutoffs),
    )


def _roe_metz_population(
    spec: ScenarioOptions, labels: tuple[str, ...], layout: Layout
) -> Population:
    _check_size(layout, 2)
    variation, cutoffs = Variation(**_variation(spec)), tuple(spec.cutoffs)
    mu = tuple(
        separation_for(auc, variation, system=layout.has_system and label == labels[-1])
        for label, auc in zip(labels, _per_modality(spec, "auc", labels), strict=True)
    )
    return RoeMetzPopulation(modalities=labels, mu=mu, variation=variation, cutoffs=cutoffs)


def _per_modality(spec: ScenarioOptions, name: str, labels: tuple[str, ...]) -> tuple[float, ...]:
    values = tuple(np.atleast_1d(getattr(spec, name)).tolist())
    if len(values) not in (1, len(labels)):
        raise RocularError(
            f"`{name}=` has {count_of(len(values), 'value')}. Give one, or one for each "
            f"modality ({listing(labels)})."
        )
    return values * (len(labels) // len(values))


def _with_effect(scenario: Scenario, spec: ScenarioOptions, effect: float, metric: str) -> Scenario:
    population, skill = scenario.population, "mu" if spec.model == "search" else "auc"
    if len(population.modalities) < 2:
        raise RocularError("`effect=` is a difference, and needs at least two `modalities=`.")
    if np.size(getattr(spec, skill)) > 1:
        raise RocularError(f"`effect=` sets the last modality's `{skill}=`. Give only one value.")
    if metric not in population.areas:
        raise RocularError(
            f"`effect=` can be set in {listing(population.areas, 'or')}, but not in {metric}. "
            f"Give `{skill}=` for each modality instead."
        )
    lowest, highest = scenario.effect_range(metric)
    if not lowest <= effect <= highest:
        raise RocularError(
            f"`effect=` is {effect:g}, but from the first modality's {metric} of "
            f"{scenario.area(metric, 0):.3f} this model reaches only {lowest:.3f} to {highest:.3f}."
        )
    return scenario.with_effect(metric, effect)


def population_rows(scenario: Scenario) -> list[Row]:
    """Each modality's parameters, and the areas that they give over all readers and cases."""
    population = scenario.population
    parameters = {"mu": population.mu}
    if isinstance(population, SearchPopulation):
        parameters |= {"lambda": population.lam, "nu": population.nu}
    # Lesions are exchangeable, so the AFROC area equals the wAFROC area.
    areas = [metric for metric in population.areas if metric != "afroc"]
    return [
        {"modality": label}
        | {name: values[at] for name, values in parameters.items()}
        | {metric: scenario.area(metric, at) for metric in areas}
        for at, label in enumerate(population.modalities)
    ]
