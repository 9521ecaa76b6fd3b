"""The options of `rocular analyze`."""

from collections.abc import Sequence
from typing import Any

from rocular.options.reading import ReadOptions
from rocular.options.shared import STUDY, MrmcOptions, Selection
from rocular.options.spec import option, source


class AnalysisSpec(MrmcOptions, Selection, ReadOptions):
    """Test whether modalities differ in a reader study."""

    study: Any | Sequence[Any] = source(STUDY, kw_only=False)
    by: str | None = option(
        None, "Repeat in subgroups, by a column of the cases or lesions. Age:50,65 cuts a number."
    )
    dbm: bool = option(False, "Add the DBM analysis of variance of the jackknife pseudovalues.")
