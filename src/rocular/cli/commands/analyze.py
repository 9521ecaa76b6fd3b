"""`rocular analyze`."""

from typing import Any, get_args

import click

import rocular
from rocular.cli.metric import metric_options
from rocular.cli.output import FILE, delivers_result
from rocular.cli.reading import study_options
from rocular.names import Fixed


@click.command("analyze")
@click.argument("study", type=FILE)
@metric_options
@click.option("--reference", metavar="MODALITY", help="The modality to subtract from the others.")
@click.option("--fixed", type=click.Choice(get_args(Fixed)), help="Conclude about these ones only.")
@click.option("--confidence-level", default=0.95, show_default=True, help="Coverage of intervals.")
@click.option("--dbm", is_flag=True, help="Add the DBM analysis of variance.")
@study_options
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Test whether modalities differ in a reader study.

    STUDY is a ratings table (modality, reader, case, truth, rating) or a marks folder.
    """
    return rocular.analyze(**options)
