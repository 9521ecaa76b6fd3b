"""The result of `rocular.convert`."""

from dataclasses import dataclass
from typing import Annotated

from rocular.commands.result import Result
from rocular.options.choices import FileFormat


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Conversion(Result):
    """What was written."""

    title = "Conversion"

    path: Annotated[str, "The file or folder"]
    format: Annotated[FileFormat, "Its format, as `to` names it"]
    losses: Annotated[tuple[str, ...], "What the input had and the output lacks"]
