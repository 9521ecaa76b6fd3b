"""The `rocular` command. Each module in `commands` is one subcommand, and calls one function."""

import importlib
import pkgutil
import warnings
from collections import Counter
from typing import Any

import click

import rocular
from rocular.cli import commands
from rocular.errors import RocularError, RocularWarning
from rocular.words import printable


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = f"{commands.__name__}.{cmd_name.replace('-', '_')}"
        command: click.Command = importlib.import_module(module).command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _refuse_repeated_options(command, click.Context(command, ctx, name), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            # A result carries its own warnings, which are printed with it.
            with warnings.catch_warnings(action="ignore", category=RocularWarning):
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (RocularError, OSError) as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            ctx.exit(2)


def _refuse_repeated_options(command: click.Command, ctx: click.Context, args: list[str]) -> None:
    """Click would keep the last value of an option that takes one, and say nothing."""
    _, _, given = command.make_parser(ctx).parse_args(list(args))
    for option, times in Counter(given).items():
        if (
            times > 1
            and isinstance(option, click.Option)
            and not (option.multiple or option.is_flag)
        ):
            raise click.UsageError(f"{option.opts[0]} is repeated. Give it once.", ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(rocular.__version__, prog_name="rocular")
def main() -> None:
    """Is this reader, detector or device better than that one, and how sure are we?

    Start with `rocular demo`.
    """
