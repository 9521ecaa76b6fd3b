"""The options of every command that takes a figure of merit."""

from typing import get_args

import click

from rocular.cli.reading import Command
from rocular.names import MetricName

_NAMES = get_args(MetricName)


def metric_options(command: Command) -> Command:
    """Add `--metric` and the settings that some metrics take."""
    options = (
        click.option(
            "--metric",
            type=click.Choice(_NAMES, case_sensitive=False),
            metavar="NAME",
            help=f"One of: {', '.join(_NAMES)}. Default: auc for ratings, wafroc for marks.",
        ),
        click.option("--threshold", type=float, help="The lowest rating that counts as positive."),
        click.option("--max-fpf", type=float, help="Where partial-auc ends."),
        click.option(
            "--at",
            type=float,
            help="The specificity, sensitivity or false rate at which a metric reads the curve.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command
