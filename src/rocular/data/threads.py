"""Work on several large readings at once, as NumPy lets other threads run while it sorts."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from rocular.progress import tracked

Item = TypeVar("Item")
Value = TypeVar("Value")

# With fewer cases, threads cost more than they save.
MANY_CASES = 30_000
# Each thread holds a reading's arrays, so more would cost memory.
_THREADS = 2


def map_in_threads(
    work: Callable[[Item], Value], items: Collection[Item], *, large: bool, task: str = "Computing"
) -> list[Value]:
    """Apply `work` to each item, side by side if they are large. The order is kept."""
    if not large:
        return list(map(work, tracked(task, items)))
    with ThreadPoolExecutor(_THREADS) as pool:
        # After an error or Ctrl-C, `map` drops the work that has not begun.
        values = pool.map(work, items)
        return [next(values) for _ in tracked(task, items)]


class unlocked_cache(Generic[Value]):  # noqa: N801
    """A `cached_property` without Python 3.11's lock, which all instances share."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, _: object = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
