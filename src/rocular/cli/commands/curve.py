"""`rocular curve`."""

from typing import Any

import click

import rocular
from rocular.cli.metric import classic_option, confidence_option, seed_option, selection_options
from rocular.cli.options import FILE, one_of
from rocular.cli.output import delivers_result
from rocular.cli.reading import study_options
from rocular.options.choices import CurveKind


@click.command("curve")
@click.argument("study", type=FILE)
@click.option(
    "--kind",
    type=one_of(CurveKind),
    help="Default: roc for ratings, wafroc for marks.",
)
@click.option("--bands", is_flag=True, help="Add pointwise confidence bands.")
@selection_options
@seed_option
@confidence_option
@classic_option
@study_options
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Trace a study's operating curves.

    STUDY is any study that `rocular analyze` takes, or a counts table.
    """
    return rocular.curve(**options)
