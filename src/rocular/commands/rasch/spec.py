"""The options of `rocular rasch`."""

from typing import Any

from rocular.options.choices import RaschEstimator
from rocular.options.reading import ReadOptions
from rocular.options.spec import option, source


class RaschSpec(ReadOptions):
    """Measure abilities from right and wrong answers."""

    responses: Any = source(
        "A table of person, item and score; a wide table or matrix of persons by items; or a "
        "reader study, whose diseased and non-diseased cases are fitted apart.",
        kw_only=False,
    )
    estimator: RaschEstimator = option(
        "cmle",
        "Conditional maximum likelihood, or joint as in Winsteps, which stretches the differences "
        "between few persons.",
    )
    threshold: float | None = option(
        None, "In a reader study, the lowest positive rating. Otherwise decisions or marks count."
    )
