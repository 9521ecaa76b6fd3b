"""The options of `rocular rasch`."""

from collections.abc import Sequence
from typing import Any

from rocular.options.choices import RaschEstimator, RaschModel
from rocular.options.reading import ReadOptions
from rocular.options.shared import Seeded
from rocular.options.spec import option, source


class RaschSpec(Seeded, ReadOptions):
    """Measure abilities from right and wrong answers, or from graded ones."""

    responses: Any | Sequence[Any] = source(
        "A table of person, item and score; a wide table or matrix of persons by items; or a "
        "reader study, whose diseased and non-diseased cases are fitted apart.",
        kw_only=False,
    )
    model: RaschModel = option(
        "dichotomous",
        "For ordered categories: one set of thresholds for all items, or a set for each.",
    )
    estimator: RaschEstimator = option(
        "cmle",
        "Conditional maximum likelihood, or joint as in Winsteps, which stretches the differences "
        "between few persons.",
    )
    threshold: float | None = option(
        None, "In a reader study, the lowest positive rating. Otherwise decisions or marks count."
    )
    items: Sequence[str] = option(
        (), "A wide table's item columns. * stands for any text, as in q*.", commas=True
    )
    by: str | None = option(
        None,
        "A column that groups the persons, to test whether items work alike.",
        metavar="COLUMN",
    )
    anchors: Any = source(
        "A table of item and difficulty, or for an ordinal model of item, category and threshold, "
        "at which to fix those items.",
        default=None,
        role="tables",
    )
    components: bool = option(False, "Look for a second dimension in the residuals.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model != "dichotomous":
            self.refuse(["threshold"], f"the {self.model} model uses the ratings as they are")
        if self.model != "dichotomous" or self.anchors is not None:
            self.refuse(["estimator"], "ordinal and anchored fits are always conditional")
