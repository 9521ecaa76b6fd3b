"""`rocular rasch`."""

from typing import Any

import click

import rocular
from rocular.cli.options import FILE, one_of
from rocular.cli.output import delivers_result
from rocular.cli.reading import study_options
from rocular.options.choices import RaschEstimator


@click.command("rasch")
@click.argument("responses", type=FILE)
@click.option(
    "--estimator",
    type=one_of(RaschEstimator),
    default="cmle",
    show_default=True,
    help="jmle follows Winsteps, and stretches the gaps between few persons.",
)
@click.option("--threshold", type=float, help="In a reader study, the lowest positive rating.")
@study_options
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Measure abilities from right and wrong answers.

    RESPONSES is a table of person, item and score, a wide table of persons by items, or a reader
    study with --threshold or a decision column.
    """
    return rocular.rasch(**options)
