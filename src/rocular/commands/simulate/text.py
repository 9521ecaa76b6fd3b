"""Describe a scenario: its true values as a table, and its model as a paragraph."""

from rocular import citations
from rocular.report.document import Methods
from rocular.simulation.layout import Layout
from rocular.simulation.population import Scenario
from rocular.simulation.search import SearchPopulation
from rocular.words import count_of, listing, percent


def describe_layout(layout: Layout) -> str:
    """State the size and design as a phrase."""
    readers = count_of(layout.readers, "reader")
    modalities = count_of(layout.modalities, "modality", "modalities")
    who = {
        "standalone": f"a standalone system, {readers}",
        "readers-in-modalities": f"{modalities} with {readers} each",
    }.get(layout.design, f"{modalities}, {readers}")
    features = {
        "separate cases for each modality": layout.design == "cases-in-modalities",
        f"{layout.blocks} blocks of readers and cases": layout.blocks > 1,
        f"clusters of {layout.cluster_size} cases": layout.cluster_size > 1,
        f"{percent(layout.missing)} of readings missing": layout.missing > 0,
    }
    present = listing(feature for feature, is_present in features.items() if is_present)
    return (
        f"{who} and {layout.cases:,} cases ({layout.non_diseased:,} non-diseased, "
        f"{layout.diseased:,} diseased){f', with {present}' if present else ''}"
    )


def describe_model(scenario: Scenario) -> Methods:
    """Say how the data were drawn, with every parameter."""
    population, variation = scenario.population, scenario.population.variation
    if isinstance(population, SearchPopulation):
        reference = citations.CHAKRABORTY_2006
        model = (
            f"Marks were drawn from the search model (Chakraborty 2006) with μ = "
            f"{_values(population.mu)}, λ = {_values(population.lam)} and ν = "
            f"{_values(population.nu)}. The shares of diseased cases with one lesion and upwards "
            f"were {_values(population.lesions)}, and a reader found up to "
            f"{percent(population.variation.site_overlap)} of a case's noise sites."
        )
    else:
        reference = citations.ROE_1997
        model = (
            "Ratings were drawn from the model of Roe and Metz (1997) with a separation of "
            f"μ = {_values(population.mu)}."
        )
    sentences = [
        model,
        f"μ varied with a standard deviation of {variation.reader_sd:g} between readers and "
        f"{variation.reader_modality_sd:g} between one reader's modalities.",
        f"Of a score's variance, {percent(variation.case)} was due to the case, "
        f"{percent(variation.modality_case)} to modality × case and "
        f"{percent(variation.reader_case)} to reader × case.",
    ]
    if scenario.layout.cluster_size > 1:
        sentences.append(f"The correlation within a cluster was {variation.cluster:g}.")
    if population.cutoffs:
        sentences.append(f"Scores were cut at {_values(population.cutoffs)}.")
    return Methods(" ".join(sentences), (reference,))


def _values(values: tuple[float, ...]) -> str:
    return f"({', '.join(f'{value:.4g}' for value in values)})"
