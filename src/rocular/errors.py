"""The one error and the one warning that Rocular raises."""

import warnings
from collections.abc import Iterable


class RocularError(ValueError):
    """The input or an option cannot be used. The message gives the cause and the remedy."""


class RocularWarning(UserWarning):
    """The answer stands, but something about it could mislead."""


def announce(messages: Iterable[str]) -> None:
    """Raise each message as a warning, pointing at the code that called the public function."""
    for message in messages:
        warnings.warn(message, RocularWarning, stacklevel=3)
