"""Draw a result."""

from typing import TYPE_CHECKING

from rocular.api.result import Result
from rocular.errors import RocularError
from rocular.formats.atomic import PathLike
from rocular.report import canvas
from rocular.report.document import Chart
from rocular.words import listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(result: Result, *, figure: str | None = None, ax: "Axes | None" = None) -> "Axes":
    """Draw one of a result's figures with Matplotlib.

    Args:
        result: The result of any command's function.
        figure: The figure's name; the result's main figure by default.
        ax: The axes to draw on; those of a new pyplot figure by default.

    Example:
        >>> import rocular
        >>> from matplotlib.figure import Figure
        >>> curves = rocular.curve(rocular.demo_path(), kind="froc")
        >>> rocular.plot(curves, ax=Figure().add_subplot()).get_xlabel()
        'False marks per case'
    """
    return canvas.draw(_find_chart(result, figure), ax)


def write_plot(
    result: Result, path: PathLike, *, figure: str | None = None, overwrite: bool = False
) -> None:
    """Save one of a result's figures.

    Args:
        result: The result of any command's function.
        path: A file name that ends in .svg, .png or .pdf.
        figure: The figure's name; the result's main figure by default.
        overwrite: Whether to replace a file of that name.

    Example:
        >>> import rocular
        >>> rocular.write_plot(rocular.curve(rocular.demo_path()), "curves.svg")
    """
    canvas.save(_find_chart(result, figure), path, overwrite=overwrite)


def _find_chart(result: Result, name: str | None) -> Chart:
    charts = {chart.name: chart for chart in result.charts()}
    if not charts:
        raise RocularError("This result has no figure.")
    if name is not None and name not in charts:
        raise RocularError(f"There is no figure {name!r}. Choose {listing(charts, 'or', most=99)}.")
    return charts[name or next(iter(charts))]
