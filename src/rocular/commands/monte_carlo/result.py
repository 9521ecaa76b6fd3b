"""The result of `rocular.monte_carlo`, and how it is shown."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import polars as pl

from rocular.commands.keys import INTERVAL, Key, Keys
from rocular.commands.result import Result
from rocular.commands.simulate.result import POPULATION, population_section
from rocular.report.document import Chart, Section
from rocular.report.monte_carlo_plot import draw_estimates, draw_rejections

RATES = Keys(
    "How often each event happened",
    Key("event", "The event", str),
    Key("value", "The share of studies", heading="Share", decimals=4),
    Key("se", "Its Monte Carlo error", heading="Monte Carlo SE"),
    *(replace(end, decimals=4) for end in INTERVAL),
)
ESTIMATES = Keys(
    "The true values beside the estimates",
    Key("quantity", "What is estimated", str),
    Key("true", "Its true value", decimals=4),
    Key("mean", "The mean of the estimates", decimals=4),
    Key("sd", "Their standard deviation", heading="SD", decimals=4),
    Key("se", "The root mean square of the standard errors that the studies gave"),
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MonteCarlo(Result):
    """How the test behaved over many simulated studies."""

    title = "Monte Carlo run"

    studies: Annotated[int, "The number of studies"]
    rejection_rate: Annotated[float, "The share that rejected: the size or the power"]
    coverage: Annotated[float, "The share whose interval held the true difference"]
    mean_coverage: Annotated[float, "The share whose interval held the first modality's true mean"]
    rates: Annotated[pl.DataFrame, RATES]
    estimates: Annotated[pl.DataFrame, ESTIMATES]
    population: Annotated[pl.DataFrame, POPULATION]
    _outcomes: pl.DataFrame
    _alpha: float
    _label: str

    @property
    def outcomes(self) -> pl.DataFrame:
        """One row per study: the difference with its interval and p, and the first mean."""
        return self._outcomes

    def sections(self) -> list[Section]:
        """The rates, the estimates and the true values."""
        note = (
            "SD is the spread of the estimates, and SE the root mean square of the standard "
            "errors that the studies gave. They should agree."
        )
        return [
            RATES.section("Rates", self.rates),
            ESTIMATES.section("Estimates", self.estimates, note),
            population_section(self.population),
        ]

    def charts(self) -> list[Chart]:
        """The p-values and the estimates."""
        alpha, rows = self._alpha, self.outcomes
        studies = f"{self.studies:,} simulated studies"
        return [
            Chart(
                "rejections",
                f"The share of {studies} that reject at each level. Under the null hypothesis, a "
                "test of the right size stays within the grey range.",
                partial(draw_rejections, p_values=rows["p"].to_numpy(), alpha=alpha),
                (5.2, 4.2),
            ),
            Chart(
                "estimates",
                f"The estimated difference in {studies}.",
                partial(
                    draw_estimates,
                    values=rows["value"].drop_nulls().to_numpy(),
                    rejected=rows.filter(pl.col("p") < alpha)["value"].to_numpy(),
                    truth=self.estimates["true"][0],
                    name=self._label,
                ),
                (5.2, 4.2),
            ),
        ]
