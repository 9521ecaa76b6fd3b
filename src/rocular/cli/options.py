"""The pieces that the commands' options are made of."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

Command = Callable[..., Any]

FILE = click.Path(path_type=Path)


def all_of(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Join options into one decorator, in the order in which the help lists them."""

    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def one_of(names: Any) -> click.Choice[str]:
    """Take any value of a `Literal` type, in any letter case."""
    return click.Choice(get_args(names), case_sensitive=False)


def numbers(text: str) -> tuple[float, ...]:
    """Take numbers with commas between."""
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise click.BadParameter(
            f"{text!r} is not numbers with commas between, as in 1.5,2."
        ) from None
