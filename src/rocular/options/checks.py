"""Refuse option values that cannot be used, in the words of the command."""

import math
from numbers import Real
from typing import Any, get_args

from rocular.errors import RocularError
from rocular.words import listing

_FLAGS = {"lam": "--lambda", "columns": "--column"}


def flag(option: str) -> str:
    """Spell a function's option as the command does."""
    return _FLAGS.get(option, "--" + option.replace("_", "-"))


def check_choice(option: str, value: object, choices: Any) -> None:
    """Refuse a value that is not among those of a `Literal` type."""
    if value not in get_args(choices):
        raise RocularError(
            f"{option} cannot be {value!r}. Choose {listing(get_args(choices), 'or', most=99)}."
        )


def check_fraction(option: str, value: float) -> None:
    """Refuse a value that is not strictly between 0 and 1, such as 95 for 0.95."""
    if not 0 < value < 1:
        raise RocularError(f"{option} is {value:g}. Give a fraction between 0 and 1.")


def check_confidence_level(level: float) -> None:
    """Refuse a level of a half or less, which is usually the size of the test given by mistake."""
    if not 0.5 < level < 1:
        raise RocularError(
            f"--confidence-level is {level:g}. Give a fraction above 0.5 and below 1: for a 5% "
            "test and 95% intervals, give 0.95."
        )


def whole_number(option: str, value: object, least: int = 1, most: float = math.inf) -> int:
    """Take a count within these limits."""
    if not (
        isinstance(value, Real) and float(value).is_integer() and least <= float(value) <= most
    ):
        limits = f"of {least:,} or more" if math.isinf(most) else f"from {least:,} to {most:,}"
        raise RocularError(f"{option} is {value!r}. Give a whole number {limits}.")
    return int(value)  # type: ignore[call-overload, no-any-return]


def number_in(
    option: str, value: object, lowest: float = -math.inf, highest: float = math.inf
) -> float:
    """Take a finite number within these limits, which are themselves allowed."""
    if not (isinstance(value, Real) and math.isfinite(value) and lowest <= float(value) <= highest):
        limits = f" from {lowest:g} to {highest:g}"
        if math.isinf(highest):
            limits = "" if math.isinf(lowest) else f" of {lowest:g} or more"
        shown = f"{value:g}" if isinstance(value, float) else repr(value)
        raise RocularError(f"{option} is {shown}. Give a number{limits}.")
    return float(value)
