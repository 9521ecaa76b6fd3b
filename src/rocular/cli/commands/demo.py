"""`rocular demo`."""

import click

import rocular
from rocular.cli.output import delivers_result


@click.command("demo")
@delivers_result
def command() -> "rocular.Result":
    """Analyse a bundled, simulated study."""
    return rocular.demo()
