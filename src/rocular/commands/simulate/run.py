"""`rocular.simulate`: one study from the search model or the Roe–Metz model."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rocular.commands.public import public
from rocular.commands.simulate.result import POPULATION, Simulation
from rocular.commands.simulate.spec import SimulateSpec
from rocular.commands.simulate.text import describe_layout, describe_model
from rocular.data.design import recognise_design
from rocular.errors import RocularError
from rocular.io.atomic import check_destination
from rocular.io.registry import save_study
from rocular.options.choices import FileFormat
from rocular.simulation.layout import SYSTEM
from rocular.simulation.scenario import choose_scenario, population_rows, scenario_record


@public(SimulateSpec)
def simulate(spec: SimulateSpec) -> Simulation:
    """Draw a reader study whose true performance is known.

    In Chakraborty's search model, a reader finds Poisson(λ) noise sites in each case and scores
    them N(0, 1), and finds each lesion with probability ν and scores it N(μ, 1). In the model of
    Roe and Metz (1997), a reader scores each case N(0, 1), or N(μ, 1) if it is diseased. In both,
    μ varies between readers, and a score's noise is the sum of four independent parts:

        case + modality × case + reader × case + error

    Example:
        >>> import rocular
        >>> simulated = rocular.simulate(model="roe-metz", auc=(0.75, 0.9), readers=4, cases=60)
        >>> simulated.study
        <ROC study of 2 modalities, 4 readers and 60 cases (30 non-diseased, 30 diseased); 480 ...>
        >>> rocular.analyze(simulated.study).finding
        'Performance was better with modality B than with modality A: ...'
    """
    scenario, out, seed = choose_scenario(spec), spec.out, spec.seed
    is_rated = scenario.population.paradigm == "roc"
    if out is not None:
        _check_out(check_destination(out, overwrite=spec.overwrite), is_rated)
    study = scenario.draw(np.random.default_rng(spec.rng))
    people = [reading for reading in study.readings if reading.reader != SYSTEM]
    if not people:
        raise RocularError("Every reading went missing. Lower `missing=`, or raise `cases=`.")
    if out is not None:
        to: FileFormat = "csv" if is_rated else "folder"
        save_study(study, Path(out), to, allow_loss=False, overwrite=spec.overwrite)
    kind = "an ROC study from the Roe–Metz" if is_rated else "an FROC study from the search"
    seeded = "" if seed is None else f" with seed {seed}"
    written = "" if out is None else f", and wrote it to {out}"
    model = describe_model(scenario)
    methods = f"The simulated study had {describe_layout(scenario.layout)}. {model.text}"
    return Simulation(
        finding=f"Simulated {kind} model{seeded}{written}.",
        counts=(study.describe(), recognise_design(people).describe()),
        options=scenario_record(spec, scenario, rng=seed),
        population=POPULATION.frame(population_rows(scenario)),
        out=None if out is None else str(out),
        _methods=replace(
            model, text=methods if seed is None else f"{methods} The seed was {seed}."
        ),
        _study=study,
    )


def _check_out(out: Path, is_rated: bool) -> None:
    if is_rated and out.suffix.lower() != ".csv":
        raise RocularError(f"A Roe–Metz study is one table. End the name {out} in .csv.")
    if not is_rated and out.suffix[1:].isalpha():
        raise RocularError(
            f"A search-model study is a folder of three tables. Leave {out.suffix} off {out}."
        )
