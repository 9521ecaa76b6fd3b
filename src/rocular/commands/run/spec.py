"""The options of `rocular run`."""

from typing import Any

from rocular.options.spec import Spec, source


class RunSpec(Spec):
    """Carry out a study's analysis plan: all its endpoints, in their order."""

    plan: Any = source(
        "A .toml file of options and endpoints. In Python it may be a dict.", kw_only=False
    )
    study: Any = source("A study to analyse in place of the plan's own.", default=None)
