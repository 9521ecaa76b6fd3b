"""The options of every command that reads a table."""

import click

from rocular.cli.options import all_of


def _parse_columns(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} has no '='. Write it as rating=NAME.")
    columns = dict(pair.split("=", 1) for pair in pairs)
    if len(columns) < len(set(pairs)):
        raise click.BadParameter("one of our columns is given two names. Keep one.")
    return columns


# The options that suit any table.
table_options = all_of(
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="OURS=YOURS",
        callback=_parse_columns,
        help="Your name for a column, such as rating=BIRADS. May be repeated.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, if several would do."),
    click.option(
        "--encoding", metavar="NAME", help="The encoding of text files, if the guess is wrong."
    ),
    click.option("--exact-labels", is_flag=True, help="Tell labels apart by case and spacing."),
)

# The options that suit a table of ratings or marks.
study_options = all_of(
    click.option("--positive", metavar="LABEL", help="The truth label that means diseased."),
    click.option("--lower-is-positive", is_flag=True, help="Low ratings point to disease."),
    click.option(
        "--reader-columns", metavar="A,B,...", help="A wide table's columns, one for each reader."
    ),
    click.option(
        "--modality-columns",
        metavar="A,B,...",
        help="A wide table's columns, one for each modality or model.",
    ),
    table_options,
)
