"""The options of `rocular devices`."""

from collections.abc import Sequence
from typing import Any

from rocular.errors import RocularError
from rocular.options.choices import Side, Weighting
from rocular.options.reading import TableOptions
from rocular.options.shared import Seeded
from rocular.options.spec import option, source


class DevicesSpec(Seeded, TableOptions):
    """Rate yes-or-no test devices by Rasch-based ROC analysis."""

    panel: Any = source(
        "A table of device, concentration, negative and positive, or of one result to a row.",
        kw_only=False,
    )
    limit: float | None = option(None, "The level from which a result should be positive.", gt=0)
    range: Sequence[float] | None = option(
        None, "The lowest and the highest level to keep.", count=2, metavar="LOW HIGH"
    )
    weighting: Weighting = option(
        "counts", "With percent, each cell counts as 100 results in the Rasch fits."
    )
    reference: str | None = option(None, "Compare with this device, and not every pair.")
    published_orientation: bool = option(False, "Use 1 − TPR as the TPR axis, as the article does.")
    extreme_levels: bool = option(False, "Keep levels at 0% or 100% in the lines.")
    population: Any = source(
        "The concentrations of routine samples, with optional weights, for the overall risks.",
        default=None,
    )
    conforming: Side | None = option(
        None, "The side of the limit that conforms, which settles whose risk is which."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.limit is None and (self.population is not None or self.conforming):
            raise RocularError(
                "`population=` and `conforming=` are about risks at a limit. Add `limit=`."
            )
