"""The fixed order of a plan's tests, which keeps its error rate without any adjustment.

A step's endpoints are co-primary: all must be met. A step is tested only if every earlier one was.
"""

from collections.abc import Sequence

MET, NOT_MET, NOT_TESTED, EXPLORATORY = "met", "not met", "not tested", "exploratory"


def verdicts(steps: Sequence[int | None], shown: Sequence[bool | None]) -> list[str]:
    """Give each endpoint its verdict, from its step and whether its own test succeeded."""
    failed = [step for step, own in zip(steps, shown, strict=True) if step is not None and not own]

    def verdict(step: int | None, own: bool | None) -> str:
        if step is None:
            return EXPLORATORY
        if failed and step > min(failed):
            return NOT_TESTED
        return MET if own else NOT_MET

    return list(map(verdict, steps, shown))
