"""The result of `rocular.monte_carlo`, and how it is shown."""

from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from rocular.commands import citations
from rocular.commands.result import Result
from rocular.commands.simulate.text import describe_layout, describe_model, population_section
from rocular.mrmc.contrasts import ENOUGH_READERS
from rocular.report.document import Chart, Methods, Section
from rocular.report.monte_carlo_plot import draw_estimates, draw_rejections
from rocular.simulation.trial import Trial


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MonteCarlo(Result):
    """How the test behaved over many simulated studies.

    Attributes:
        studies: The number of studies.
        rejection_rate: The share that rejected: the size under the null, and otherwise the power.
        coverage: The share whose interval held the true difference.
        mean_coverage: The share whose interval held the first modality's true mean.
        rates: Those shares, each with its Monte Carlo error and 95% interval.
        estimates: The true values beside the estimates' mean, their spread and their stated error.
        population: Each modality's parameters and true areas.
    """

    title = "Monte Carlo run"

    studies: int
    rejection_rate: float
    coverage: float
    mean_coverage: float
    rates: pl.DataFrame
    estimates: pl.DataFrame
    population: pl.DataFrame
    _outcomes: pl.DataFrame
    _trial: Trial
    _label: str

    @property
    def outcomes(self) -> pl.DataFrame:
        """One row per study: the difference with its interval and p, and the first mean."""
        return self._outcomes

    def sections(self) -> list[Section]:
        """The rates, the estimates and the true values."""
        return [
            Section(
                "Rates",
                self.rates,
                headings={"value": "Share", "se": "Monte Carlo SE", "lower": "95% interval"},
                decimals=dict.fromkeys(("value", "lower"), 4),
            ),
            Section(
                "Estimates",
                self.estimates,
                "SD is the spread of the estimates, and SE the root mean square of the standard "
                "errors that the studies gave. They should agree.",
                {"sd": "SD"},
                dict.fromkeys(("true", "mean", "sd"), 4),
            ),
            population_section(self.population),
        ]

    def charts(self) -> list[Chart]:
        """The p-values and the estimates."""
        alpha, rows = self._trial.alpha, self.outcomes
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

    def methods(self) -> Methods:
        """The model, the test and the seed."""
        model = describe_model(self._trial.scenario)
        few = 1 < self._trial.scenario.layout.readers < ENOUGH_READERS
        corrected = few and self._trial.fixed is None and not self._trial.classic
        correction = f"{citations.FEW_READERS} " if corrected else ""
        return replace(
            model,
            text=f"Each of {self.studies:,} simulated studies (seed {self.options['seed']}) had "
            f"{describe_layout(self._trial.scenario.layout)}, all drawn anew. {model.text} The "
            f"{self._label} was analysed by the method of Obuchowski and Rockette (1995) with the "
            f"degrees of freedom of Hillis (2007). {correction}Rates are given with their "
            "binomial standard errors.",
            references=(*model.references, citations.OBUCHOWSKI_1995, citations.HILLIS_2007),
        )
