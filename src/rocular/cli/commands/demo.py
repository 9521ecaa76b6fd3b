"""`rocular demo`."""

from pathlib import Path

import click

import rocular
from rocular.cli.options import FILE, one_of
from rocular.cli.output import delivers_result, may_overwrite
from rocular.options.choices import DemoName


@click.command("demo")
@click.argument("name", type=one_of(DemoName), default="study")
@click.option("--copy", type=FILE, metavar="FOLDER", help="Copy all the demos' data to a folder.")
@delivers_result
def command(name: DemoName, copy: Path | None) -> "rocular.Result":
    """Analyse bundled, simulated data, and write its report.

    The report goes to rocular-demo.html, unless --report, --json or --copy is given.
    """
    options = click.get_current_context().params
    if not (options["report"] or options["as_json"] or copy):
        options["report"] = _free_name()
    return rocular.demo(name, copy=copy, overwrite=may_overwrite())


def _free_name() -> Path:
    path, number = Path("rocular-demo.html"), 1
    while path.exists() and not may_overwrite():
        number += 1
        path = Path(f"rocular-demo-{number}.html")
    return path
