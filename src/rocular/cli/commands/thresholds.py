"""`rocular thresholds`."""

from typing import Any

import click

import rocular
from rocular.cli.metric import classic_option, confidence_option, selection_options
from rocular.cli.options import FILE
from rocular.cli.output import delivers_result
from rocular.cli.reading import study_options


@click.command("thresholds")
@click.argument("study", type=FILE)
@click.option(
    "--threshold",
    type=float,
    multiple=True,
    help="The lowest rating that counts as positive. May be repeated. Default: each rating.",
)
@click.option("--prevalence", type=float, help="Add predictive values at this prevalence.")
@selection_options
@confidence_option
@classic_option
@study_options
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Tabulate sensitivity, specificity and more by threshold.

    STUDY is any study that `rocular analyze` takes, or a counts table.
    """
    return rocular.thresholds(**options)
