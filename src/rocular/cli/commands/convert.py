"""`rocular convert`."""

from typing import Any

import click

import rocular
from rocular.cli.options import FILE, one_of
from rocular.cli.output import delivers_result, may_overwrite
from rocular.cli.reading import study_options
from rocular.options.reading import FileFormat


@click.command("convert")
@click.argument("study", type=FILE)
@click.argument("out", type=FILE)
@click.option("--to", type=one_of(FileFormat), help="The format to write.")
@click.option("--allow-loss", is_flag=True, help="Write even if the format cannot hold everything.")
@study_options
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Write a study in another format.

    STUDY is any table, workbook or folder that `analyze` reads. Without --to, the name of OUT
    sets the format: .csv, .parquet, .xlsx (Rocular's own tables), .imrmc, .lrc, or no suffix for
    a marks folder.
    """
    return rocular.convert(**options, overwrite=may_overwrite())
