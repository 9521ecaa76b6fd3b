"""`rocular.simulate`: one study from the search model or the Roe–Metz model."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np
import polars as pl

from rocular.commands.result import Result
from rocular.commands.simulate.text import (
    describe_layout,
    describe_model,
    population_section,
    population_table,
)
from rocular.commands.tracing import Tracing
from rocular.data.design import recognise_design
from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.io.atomic import PathLike, check_destination, new_file
from rocular.io.containers.delimited import write_csv
from rocular.io.schemas.folder import write_folder
from rocular.io.schemas.ratings import ratings_table
from rocular.options.choices import CurveKind
from rocular.options.scenario import ScenarioOptions
from rocular.report.document import Chart, Methods, Section
from rocular.simulation.layout import SYSTEM
from rocular.simulation.population import Scenario
from rocular.simulation.scenario import choose_scenario
from rocular.stats.resampling import DEFAULT_SEED, Seed, check_seed, seed_of


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Simulation(Result):
    """A simulated study, and the truth about the population that it was drawn from.

    Attributes:
        population: Each modality's parameters and true areas.
        out: Where the study was written, if anywhere.
    """

    title = "Simulated study"

    population: pl.DataFrame
    out: str | None
    _study: Study
    _scenario: Scenario

    @property
    def study(self) -> Study:
        """The study, ready for `analyze`, `curve`, `fit` or `power`."""
        return self._study

    def sections(self) -> list[Section]:
        """The true values."""
        return [population_section(self.population)]

    def charts(self) -> list[Chart]:
        """The study's curves."""
        kinds: list[CurveKind] = ["roc"] if self.study.paradigm == "roc" else ["wafroc", "froc"]
        system = SYSTEM if self._scenario.layout.has_system else None
        charts = [
            replace(Tracing(self.study, kind, None, system).chart(), name=kind) for kind in kinds
        ]
        return [replace(chart, caption=f"Simulated data. {chart.caption}") for chart in charts]

    def methods(self) -> Methods:
        """The design, the model and the seed."""
        model = describe_model(self._scenario)
        design = f"The simulated study had {describe_layout(self._scenario.layout)}."
        seed = "" if self.options["seed"] is None else f" The seed was {self.options['seed']}."
        return replace(model, text=f"{design} {model.text}{seed}")


def simulate(
    *,
    out: PathLike | None = None,
    rng: Seed = DEFAULT_SEED,
    overwrite: bool = False,
    **scenario: Unpack[ScenarioOptions],
) -> Simulation:
    """Draw a reader study whose true performance is known.

    In Chakraborty's search model, a reader finds Poisson(λ) noise sites in each case and scores
    them N(0, 1), and finds each lesion with probability ν and scores it N(μ, 1). In the model of
    Roe and Metz (1997), a reader scores each case N(0, 1), or N(μ, 1) if it is diseased. In both,
    μ varies between readers, and a score's noise is the sum of four independent parts:

        case + modality × case + reader × case + error

    Args:
        out: Where to write the study: a marks folder, or a .csv file for Roe–Metz ratings.
        rng: The seed, or a generator.
        overwrite: Whether to replace what is at `out`.
        **scenario: The model and the design, as `rocular.simulation.options.ScenarioOptions`
            lists them. By default: the search model, 2 equal modalities, 5 readers, 200 cases.

    Example:
        >>> import rocular
        >>> simulated = rocular.simulate(model="roe-metz", auc=(0.75, 0.9), readers=4, cases=60)
        >>> simulated.study
        <ROC study of 2 modalities, 4 readers and 60 cases (30 non-diseased, 30 diseased); 480 ...>
        >>> rocular.analyze(simulated.study).finding
        'Performance was better with modality B than with modality A: ...'
    """
    check_seed(rng)
    chosen, seed = choose_scenario(scenario), seed_of(rng)
    is_rated = chosen.scenario.population.paradigm == "roc"
    if out is not None:
        _check_out(check_destination(out, overwrite=overwrite), is_rated)
    study = chosen.scenario.draw(np.random.default_rng(rng))
    people = [reading for reading in study.readings if reading.reader != SYSTEM]
    if not people:
        raise RocularError("Every reading went missing. Lower --missing, or raise --cases.")
    if out is not None:
        _write(study, out, overwrite)
    kind = "an ROC study from the Roe–Metz" if is_rated else "an FROC study from the search"
    seeded = "" if seed is None else f" with seed {seed}"
    written = "" if out is None else f", and wrote it to {out}"
    return Simulation(
        finding=f"Simulated {kind} model{seeded}{written}.",
        counts=(study.describe(), recognise_design(people).describe()),
        options=chosen.options | {"seed": seed},
        population=population_table(chosen.scenario),
        out=None if out is None else str(out),
        _study=study,
        _scenario=chosen.scenario,
    )


def _check_out(out: Path, is_rated: bool) -> None:
    if is_rated and out.suffix.lower() != ".csv":
        raise RocularError(f"A Roe–Metz study is one table. End the name {out} in .csv.")
    if not is_rated and out.suffix[1:].isalpha():
        raise RocularError(
            f"A search-model study is a folder of three tables. Leave {out.suffix} off {out}."
        )


def _write(study: Study, out: PathLike, overwrite: bool) -> None:
    if study.paradigm != "roc":
        write_folder(study, out, overwrite=overwrite)
        return
    with new_file(out, overwrite=overwrite) as draft:
        write_csv(ratings_table(study), draft)
