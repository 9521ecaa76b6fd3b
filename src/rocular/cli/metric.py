"""The statistical options that several commands share."""

from typing import get_args

import click

from rocular.cli.reading import Command
from rocular.names import Fixed, MetricName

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


def selection_options(command: Command) -> Command:
    """Add the options that keep a part of a study."""
    for noun, name in (("reader", "readers"), ("modality", "modalities")):
        command = click.option(
            f"--{noun}",
            name,
            multiple=True,
            metavar="LABEL",
            help=f"Keep this {noun} and leave out the rest. May be repeated.",
        )(command)
    return command


fixed_option = click.option(
    "--fixed", type=click.Choice(get_args(Fixed)), help="Conclude about these ones only."
)
confidence_option = click.option(
    "--confidence-level", default=0.95, show_default=True, help="The coverage of intervals."
)
seed_option = click.option(
    "--seed", "rng", default=0, show_default=True, help="The seed of the random draws."
)
