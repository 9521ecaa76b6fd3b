"""`rocular fit`."""

from typing import Any

import click

import rocular
from rocular.cli.metric import confidence_option, selection_options
from rocular.cli.options import FILE, numbers, one_of
from rocular.cli.output import delivers_result
from rocular.cli.reading import study_options
from rocular.options.choices import ModelName, SearchEstimator


@click.command("fit")
@click.argument("study", type=FILE)
@click.option(
    "--model",
    type=one_of(ModelName),
    multiple=True,
    help="Default: search for marks, proproc for ratings. Repeat it to compare models.",
)
@click.option(
    "--estimator",
    type=one_of(SearchEstimator),
    help="How the search model is fitted. Default: marked.",
)
@click.option(
    "--lesions",
    metavar="N1,N2,...",
    type=numbers,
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
