"""The options of every command that reads a table."""

from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]


def _parse_columns(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} has no '='. Write it as rating=NAME.")
    return dict(pair.split("=", 1) for pair in pairs)


def table_options(command: Command) -> Command:
    """Add the options that suit any table."""
    command = click.option(
        "--encoding", metavar="NAME", help="The encoding of text files, if the guess is wrong."
    )(command)
    return click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="OURS=YOURS",
        callback=_parse_columns,
        help="Your name for a column, such as rating=BIRADS. May be repeated.",
    )(command)


def study_options(command: Command) -> Command:
    """Add the options that suit a table of ratings or marks."""
    command = click.option(
        "--lower-is-positive", is_flag=True, help="Low ratings point to disease."
    )(table_options(command))
    return click.option("--positive", metavar="LABEL", help="The truth label that means diseased.")(
        command
    )
