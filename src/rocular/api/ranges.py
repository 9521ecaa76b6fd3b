"""Refuse numbers that are out of range, in the words of the command's options."""

import math
from numbers import Real

import numpy as np

from rocular.errors import RocularError
from rocular.inference.bootstrap import Seed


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


def check_seed(rng: Seed) -> None:
    """Refuse what is neither a seed nor a generator."""
    if not isinstance(rng, np.random.Generator):
        whole_number("--seed", rng, 0)
