"""`rocular analyze`."""

from typing import Any

import click

import rocular
from rocular.cli.metric import (
    classic_option,
    confidence_option,
    covariance_option,
    fixed_option,
    metric_options,
    seed_option,
    selection_options,
)
from rocular.cli.options import FILE
from rocular.cli.output import delivers_result
from rocular.cli.reading import study_options


@click.command("analyze")
@click.argument("study", type=FILE)
@metric_options
@click.option("--reference", metavar="MODALITY", help="The modality to subtract from the others.")
@click.option("--standalone", metavar="READER", help="Compare this system with the other readers.")
@click.option("--margin", type=float, help="Test non-inferiority: the largest acceptable loss.")
@click.option("--goal", type=float, help="Test whether performance beats this fixed value.")
@click.option("--by", metavar="COLUMN", help="Repeat in subgroups of the cases or lesions.")
@selection_options
@fixed_option
@covariance_option
@click.option("--draws", default=2000, show_default=True, help="The number of bootstrap samples.")
@seed_option
@confidence_option
@classic_option
@click.option("--dbm", is_flag=True, help="Add the DBM analysis of variance.")
@study_options
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Test whether modalities differ in a reader study.

    STUDY is a ratings table (modality, reader, case, truth, rating), a marks folder, or a JAFROC,
    iMRMC or OR-DBM MRMC file.
    """
    return rocular.analyze(**options)
