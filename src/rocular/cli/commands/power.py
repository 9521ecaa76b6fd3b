"""`rocular power`."""

from typing import Any

import click

import rocular
from rocular.cli.metric import (
    classic_option,
    confidence_option,
    fixed_option,
    metric_options,
    modality_option,
    seed_option,
)
from rocular.cli.options import FILE
from rocular.cli.output import delivers_result
from rocular.cli.reading import study_options


@click.command("power")
@click.argument("pilot", type=FILE, required=False)
@click.option("--effect", type=float, help="The true difference, modality minus reference.")
@click.option("--readers", type=int, help="Planned readers. Leave out to solve for them.")
@click.option("--cases", type=int, help="Planned cases. Leave out to solve for them.")
@click.option("--target", default=0.8, show_default=True, help="The power to reach.")
@click.option("--margin", type=float, help="Plan a test of non-inferiority with this margin.")
@fixed_option
@click.option("--blocks", default=1, help="Split plot: groups of readers with their own cases.")
@click.option("--prevalence", type=float, help="The share of diseased cases. Default: the pilot's.")
@click.option("--standalone", metavar="READER", help="The system to compare with the readers.")
@click.option("--reference", metavar="MODALITY", help="The pilot's modality to subtract.")
@modality_option
@metric_options
@confidence_option
@classic_option
@click.option("--var-tr", type=float, help="No pilot: the modality x reader variance.")
@click.option("--var", type=float, help="No pilot: one figure's variance over cases.")
@click.option("--cov1", type=float, help="No pilot: covariance, same reader, other modality.")
@click.option("--cov2", type=float, help="No pilot: covariance, other reader, same modality.")
@click.option("--cov3", type=float, help="No pilot: covariance, other reader, other modality.")
@click.option("--pilot-cases", type=int, help="No pilot: the cases that those are for.")
@seed_option
@study_options
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Find a study's power, or the cases or readers that it needs.

    PILOT is a study as for `analyze`. Without one, give the variance components.
    """
    return rocular.power(**options)
