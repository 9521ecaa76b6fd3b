"""`rocular fit`."""

from typing import Any, get_args

import click

import rocular
from rocular.cli.metric import confidence_option, selection_options
from rocular.cli.output import FILE, delivers_result
from rocular.cli.reading import study_options
from rocular.names import ModelName, SearchEstimator


def _parse_lesions(_: click.Context, __: click.Parameter, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list of numbers. Write it as 83,6.") from None


@click.command("fit")
@click.argument("study", type=FILE)
@click.option(
    "--model",
    type=click.Choice(get_args(ModelName), case_sensitive=False),
    multiple=True,
    help="Default: search for marks, proproc for ratings. Repeat it to compare models.",
)
@click.option(
    "--estimator",
    type=click.Choice(get_args(SearchEstimator), case_sensitive=False),
    help="How the search model is fitted. Default: marked.",
)
@click.option(
    "--lesions",
    metavar="N1,N2,...",
    callback=_parse_lesions,
    help="For the search model of ratings: how many diseased cases have 1, 2, ... lesions.",
)
@selection_options
@confidence_option
@study_options
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Fit smooth ROC curves, or the search model.

    STUDY is a ratings table, a counts table or a marks folder.
    """
    return rocular.fit(**options)
