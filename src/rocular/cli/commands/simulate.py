"""`rocular simulate`."""

from typing import Any

import click

import rocular
from rocular.cli.options import FILE
from rocular.cli.output import delivers_result, may_overwrite
from rocular.cli.scenario import scenario_options


@click.command("simulate")
@click.option(
    "--out", type=FILE, required=True, help="A marks folder, or a .csv file for Roe-Metz ratings."
)
@scenario_options
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Draw a reader study whose true performance is known.

    An option that is "by modality" takes one value for all, or one for each: --mu 1.5,1.8.
    """
    return rocular.simulate(**options, overwrite=may_overwrite())
