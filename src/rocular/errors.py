"""The one error and the one warning that Rocular raises.

A message names an option in backticks as Python spells it: `reference=`, `fixed='readers'` or
`columns=dict(rating='NAME')`. Any other front end respells what `OPTION_MENTION` finds.
"""

import re
import warnings
from collections.abc import Iterable

OPTION_MENTION = re.compile(r"`(?P<name>[a-z][a-z0-9_]*)=(?P<value>[^`]*)`")


class RocularError(ValueError):
    """The input or an option cannot be used.

    Attributes:
        cause: What is wrong, and the remedy.
        place: The file and row at fault, where there is one.
        options: The options that the message names, of which one would settle it.
    """

    def __init__(self, cause: str, place: str | None = None) -> None:
        super().__init__(cause, place)
        self.cause, self.place = cause, place
        self.options = tuple(dict.fromkeys(name for name, _ in OPTION_MENTION.findall(cause)))

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


class RocularWarning(UserWarning):
    """The answer stands, but something about it could mislead."""


def announce(messages: Iterable[str], depth: int = 1) -> None:
    """Raise each message as a warning, pointing at the code that called the public function."""
    for message in messages:
        warnings.warn(message, RocularWarning, stacklevel=2 + depth)
