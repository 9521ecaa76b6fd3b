"""The options of every command that simulates studies."""

from typing import Any, get_args

import click

from rocular.cli.metric import seed_option
from rocular.cli.options import Command, numbers, one_of
from rocular.options.checks import flag
from rocular.options.scenario import DEFAULTS, SimulatedDesign, SimulatedModel


def _labels(text: str) -> int | list[str]:
    return int(text) if text.isdecimal() else text.split(",")


_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "model": (one_of(SimulatedModel), "", "Marks, or one rating per case."),
    "modalities": (_labels, "A,B", "Their labels, the reference first, or their number."),
    "readers": (int, "N", "Readers in each modality."),
    "cases": (int, "N", "Cases in the whole study."),
    "prevalence": (float, "SHARE", "The share of cases that is diseased."),
    "design": (
        one_of(SimulatedDesign),
        "NAME",
        f"One of: {', '.join(get_args(SimulatedDesign))}.",
    ),
    "blocks": (int, "N", "Groups of readers with their own cases. Default: 2 in a split plot."),
    "missing": (float, "SHARE", "The chance that a reader skips a case."),
    "cluster_size": (int, "N", "Cases in a cluster."),
    "sites": (int, "N", "Deal the cases to sites, which have no effect."),
    "mu": (numbers, "X,...", "Search model: a lesion's score above noise, by modality."),
    "lam": (numbers, "X,...", "Search model: noise sites found per case, by modality."),
    "nu": (numbers, "X,...", "Search model: the chance of finding a lesion, by modality."),
    "lesions": (numbers, "X,...", "Search model: shares of cases with 1, 2, ... lesions."),
    "site_overlap": (float, "SHARE", "Search model: the share of noise sites that a reader finds."),
    "auc": (numbers, "X,...", "Roe-Metz model: the mean ROC area, by modality."),
    "effect": (float, "D", "Set the last modality's true area this far above the first's."),
    "cutoffs": (numbers, "Z,...", "Bin scores here. Sites below the first go unmarked."),
    "reader_sd": (float, "SD", "Variation of mu between readers."),
    "reader_modality_sd": (float, "SD", "Variation of mu between one reader's modalities."),
    "case_share": (float, "SHARE", "Score variance common to all readings."),
    "modality_case_share": (float, "SHARE", "Further variance common to a modality."),
    "reader_case_share": (float, "SHARE", "Further variance common to a reader."),
    "cluster_share": (float, "SHARE", "The correlation of a cluster's cases."),
}


def scenario_options(command: Command) -> Command:
    """Add the model, the design and the seed. An option left out stays None, for its default."""
    command = seed_option(command)
    for name, (kind, metavar, text) in reversed(_OPTIONS.items()):
        default = DEFAULTS[name]
        shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
        note = "" if shown in (None, "") else f" Default: {shown}."
        command = click.option(
            flag(name), name, type=kind, metavar=metavar or None, help=text + note
        )(command)
    return command
