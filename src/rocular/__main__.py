"""The entry point of the `rocular` command and of `python -m rocular`."""

import gc
import io
import sys

from rocular.cli import main


def run() -> None:
    """Run the command in a process of its own."""
    # Windows gives redirected output a legacy encoding, which lacks μ and the tables' rules.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Most objects here are the libraries' own and never become garbage. Searching them while
    # they load, and again on the way out, would take a fifth of a short command's time.
    gc.set_threshold(100_000)
    try:
        # On Windows, Click would expand a pattern of columns such as score_* to file names.
        main(prog_name="rocular", windows_expand_args=False)
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
