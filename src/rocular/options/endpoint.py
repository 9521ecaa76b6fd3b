"""What a plan says of an endpoint, beside the options of its analysis."""

import os
from collections.abc import Mapping
from pathlib import Path

from rocular.options.spec import Spec, option


class EndpointOptions(Spec):
    """An endpoint's place in the plan."""

    name: str | None = option(None, "What the report calls it.")
    step: int | None = option(
        None,
        "Endpoints of one step must all be met before the next is tested. Without one, it is "
        "exploratory.",
        ge=1,
    )
    effect: float | None = option(
        None, "For planning: the true difference, or the true lead over the goal."
    )


def is_plan(source: object) -> bool:
    """Whether this is a plan's file, or a dict of its keys."""
    if isinstance(source, Mapping):
        return "endpoint" in source
    return isinstance(source, str | os.PathLike) and Path(source).suffix.casefold() == ".toml"
