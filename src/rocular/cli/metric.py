"""The statistical options that several commands share."""

from typing import get_args

import click

from rocular.cli.options import all_of, one_of
from rocular.options.choices import CovarianceName, Fixed, MetricName

# `--metric`, and the settings that some metrics take.
metric_options = all_of(
    click.option(
        "--metric",
        type=one_of(MetricName),
        metavar="NAME",
        help=f"One of: {', '.join(get_args(MetricName))}. "
        "Default: auc for ratings, wafroc for marks.",
    ),
    click.option("--threshold", type=float, help="The lowest rating that counts as positive."),
    click.option("--max-fpf", type=float, help="Where partial-auc ends."),
    click.option(
        "--at",
        type=float,
        help="The specificity, sensitivity or false rate at which a metric reads the curve.",
    ),
)

modality_option, reader_option = (
    click.option(
        f"--{noun}",
        name,
        multiple=True,
        metavar="LABEL",
        help=f"Keep this {noun} and leave out the rest. May be repeated.",
    )
    for noun, name in (("modality", "modalities"), ("reader", "readers"))
)
selection_options = all_of(modality_option, reader_option)

covariance_option = click.option(
    "--covariance",
    type=one_of(CovarianceName),
    help="Default: jackknife, or bootstrap where the data set the metric's threshold.",
)
fixed_option = click.option("--fixed", type=one_of(Fixed), help="Conclude about these ones only.")
confidence_option = click.option(
    "--confidence-level", default=0.95, show_default=True, help="The coverage of intervals."
)
classic_option = click.option(
    "--classic", is_flag=True, help="Give the textbook analysis, as other programs do."
)
seed_option = click.option(
    "--seed", "rng", default=0, show_default=True, help="The seed of the random draws."
)
