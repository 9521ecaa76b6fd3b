"""How every command delivers its result: as text or JSON, and to any files asked for."""

import functools
import json
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import rocular
from rocular.cli.options import FILE, Command
from rocular.errors import RocularWarning
from rocular.words import printable

if TYPE_CHECKING:
    from rocular.commands.result import Result


def delivers_result(compute: Callable[..., "Result"]) -> Command:
    """Turn a function that returns a result into a command's body, with the output options.

    A function that writes files of its own finds `--overwrite` with `may_overwrite`.
    """

    @functools.wraps(compute)
    def run(
        *,
        as_json: bool,
        report: Path | None,
        plot: Path | None,
        figure: str | None,
        overwrite: bool,
        **options: Any,
    ) -> None:
        from rocular.io.atomic import check_destination, together
        from rocular.outputs import check_report_path
        from rocular.report.canvas import check_plot_path

        if figure and not plot:
            raise click.UsageError("--figure chooses what --plot saves. Add --plot FILE.")
        if plot:
            check_plot_path(check_destination(plot, overwrite=overwrite))
        if report:
            check_report_path(check_destination(report, overwrite=overwrite))
        with together(), warnings.catch_warnings(record=True) as noticed:
            result = compute(**options)
            # A result carries its own warnings, but drawing it may add some.
            warnings.simplefilter("always", RocularWarning)
            if plot:
                rocular.write_plot(result, plot, figure=figure, overwrite=overwrite)
            # A command may have chosen a name for its report.
            if report := click.get_current_context().params["report"]:
                rocular.write_report(result, report, overwrite=overwrite)
        click.echo(json.dumps(result.to_dict(), allow_nan=False) if as_json else result)
        for warning in (*result.warnings, *(str(each.message) for each in noticed)):
            click.echo(f"Warning: {printable(warning)}", err=True)
        for written in filter(None, (plot, report)):
            click.echo(f"Wrote {printable(str(written))}", err=True)

    # Click lists the options in reverse, so these come last in the help.
    run.__click_params__ = [  # type: ignore[attr-defined]
        click.Option(["--overwrite"], is_flag=True, help="Replace output files that exist."),
        click.Option(["--figure"], metavar="NAME", help="The figure that --plot saves."),
        click.Option(["--plot"], type=FILE, help="Save a figure as .svg, .png or .pdf."),
        click.Option(["--report"], type=FILE, help="Write a report as .html or .xlsx."),
        click.Option(["--json", "as_json"], is_flag=True, help="Print only JSON."),
        *getattr(compute, "__click_params__", []),
    ]
    return run


def may_overwrite() -> bool:
    """Whether the running command was given `--overwrite`."""
    return bool(click.get_current_context().params["overwrite"])
