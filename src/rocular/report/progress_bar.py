"""Progress as a bar, in a terminal or a notebook."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from rocular import progress

# Quicker work shows no bar, and does not wait for Rich to be imported.
_QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(*, pulse: bool = False) -> Iterator[None]:
    """Show the progress of the block's work, unless someone listens to it already.

    With `pulse`, the bar also moves during work that counts no steps, such as reading a file.
    """
    start, lock = time.monotonic(), threading.Lock()

    @cache
    def bar() -> tuple[Any, ...]:
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        hidden = not (console.is_terminal or console.is_jupyter)
        shown = Progress(console=console, transient=True, redirect_stdout=False, disable=hidden)
        stack.enter_context(shown)
        return shown, shown.add_task("Working", total=None), shown.add_task("", visible=False)

    def appear() -> tuple[Any, ...]:
        with lock:
            return bar()

    def show(task: str, done: int, total: int) -> None:
        if time.monotonic() - start > _QUIET_SECONDS:
            shown, working, steps = appear()
            shown.update(working, description=task, visible=done == total)
            shown.update(steps, description=task, completed=done, total=total, visible=done < total)

    with ExitStack() as stack, ExitStack() as waiting:
        if not progress.is_heard():
            stack.enter_context(progress.on_progress(show))
            if pulse:
                (timer := threading.Timer(_QUIET_SECONDS, appear)).start()
                waiting.callback(timer.join)
                waiting.callback(timer.cancel)
        yield
