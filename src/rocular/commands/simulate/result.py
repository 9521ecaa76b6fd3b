"""The result of `rocular.simulate`."""

from dataclasses import dataclass, replace
from typing import Annotated

import polars as pl

from rocular.commands.keys import MODALITY, Key, Keys
from rocular.commands.result import Result
from rocular.commands.tracing import Tracing
from rocular.data.study import Study
from rocular.options.choices import CurveKind
from rocular.report.document import Chart, Section
from rocular.simulation.layout import SYSTEM

POPULATION = Keys(
    "Each modality's parameters, and its true areas over all readers and cases",
    MODALITY,
    Key("mu", "How far a lesion or a diseased case scores above noise", heading="μ"),
    Key("lambda", "Search model: the noise sites found per case", heading="λ", optional=True),
    Key("nu", "Search model: the chance of finding a lesion", heading="ν", optional=True),
    Key("wafroc", "Search model: the wAFROC area", heading="wAFROC area", optional=True),
    Key("auc", "The ROC area", heading="ROC area"),
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Simulation(Result):
    """A simulated study, and the truth about the population that it was drawn from."""

    title = "Simulated study"

    population: Annotated[pl.DataFrame, POPULATION]
    out: Annotated[str | None, "Where the study was written, if anywhere"]
    _study: Study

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
        system = SYSTEM if self.options["design"] == "standalone" else None
        charts = {kind: Tracing(self.study, kind, None, system).chart() for kind in kinds}
        return [
            replace(chart, name=kind, caption=f"Simulated data. {chart.caption}")
            for kind, chart in charts.items()
        ]


def population_section(table: pl.DataFrame) -> Section:
    """Show the true values."""
    note = "Areas are means over all readers and cases, with any binning. One study's will differ."
    return POPULATION.section("True values", table, note)
