"""`rocular monte-carlo`."""

from typing import Any

import click

import rocular
from rocular.cli.metric import (
    classic_option,
    confidence_option,
    covariance_option,
    fixed_option,
    metric_options,
)
from rocular.cli.output import delivers_result
from rocular.cli.scenario import scenario_options


@click.command("monte-carlo")
@click.option("--studies", default=2_000, show_default=True, help="How many to simulate.")
@scenario_options
@metric_options
@fixed_option
@covariance_option
@click.option("--margin", type=float, help="Test non-inferiority with this margin.")
@confidence_option
@classic_option
@click.option("--workers", type=int, help="Local processes. Default: one for each processor.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@click.option("--progress/--no-progress", default=True, help="Show a bar in a terminal.")
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Find the test's size, power and coverage by simulation.

    Without --effect or a value for each modality, the modalities are equal, which gives the size.
    One seed gives the same numbers with any workers and on any cluster.
    """
    return rocular.monte_carlo(**options)
