"""`rocular rasch`."""

from typing import Any, get_args

import click

import rocular
from rocular.cli.output import FILE, delivers_result
from rocular.cli.reading import study_options
from rocular.names import RaschEstimator


@click.command("rasch")
@click.argument("responses", type=FILE)
@click.option(
    "--estimator",
    type=click.Choice(get_args(RaschEstimator), case_sensitive=False),
    default="cmle",
    show_default=True,
    help="jmle follows Winsteps, and stretches the gaps between few persons.",
)
@click.option("--threshold", type=float, help="In a reader study, the lowest positive rating.")
@study_options
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Measure abilities and difficulties from right and wrong answers.

    RESPONSES is a table of person, item and score, a wide table of persons by items, or a reader
    study with --threshold or a decision column.
    """
    return rocular.rasch(**options)
