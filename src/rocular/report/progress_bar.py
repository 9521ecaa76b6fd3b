"""Progress as a bar, in a terminal or a notebook."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from rocular import progress

# Quicker work shows no bar, and does not wait for Rich to be imported.
_QUIET_SECONDS = 1.0


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the progress of the block's work, unless someone listens to it already."""
    start = time.monotonic()

    @cache
    def bar() -> tuple[Any, Any]:
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        hidden = not (console.is_terminal or console.is_jupyter)
        shown = Progress(console=console, transient=True, redirect_stdout=False, disable=hidden)
        return stack.enter_context(shown), shown.add_task("")

    def show(task: str, done: int, total: int) -> None:
        if time.monotonic() - start > _QUIET_SECONDS:
            shown, row = bar()
            shown.update(row, description=task, completed=done, total=total)

    with ExitStack() as stack:
        if not progress.is_heard():
            stack.enter_context(progress.on_progress(show))
        yield
