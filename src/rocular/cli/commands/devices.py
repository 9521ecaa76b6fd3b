"""`rocular devices`."""

from typing import Any

import click

import rocular
from rocular.cli.metric import seed_option
from rocular.cli.options import FILE, one_of
from rocular.cli.output import delivers_result
from rocular.cli.reading import table_options
from rocular.options.choices import Side, Weighting


@click.command("devices")
@click.argument("panel", type=FILE)
@click.option("--limit", type=float, help="The level from which a result should be positive.")
@click.option("--range", type=float, nargs=2, metavar="LOW HIGH", help="Keep only these levels.")
@click.option(
    "--weighting",
    type=one_of(Weighting),
    default="counts",
    show_default=True,
    help="With percent, each cell counts as 100 results in the Rasch fits.",
)
@click.option("--reference", metavar="DEVICE", help="Compare with this device, not every pair.")
@click.option(
    "--published-orientation",
    is_flag=True,
    help="Use 1 − TPR as the TPR axis, as the article does.",
)
@click.option("--extreme-levels", is_flag=True, help="Keep levels at 0% or 100% in the lines.")
@click.option("--population", type=FILE, help="Routine concentrations, for the overall risks.")
@click.option(
    "--conforming",
    type=one_of(Side),
    help="The side of the limit that conforms, to name the consumer's risk.",
)
@seed_option
@table_options
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Rate yes-or-no test devices by Rasch-based ROC analysis.

    PANEL is a table of device, concentration, negative and positive, or of one result to a row.
    """
    return rocular.devices(**options)
