"""`rocular.demo`: bundled, simulated data, analysed end to end."""

from dataclasses import replace
from pathlib import Path

from rocular.api.analyze import analyze
from rocular.api.result import Result

_FOLDER = Path(__file__).parent.parent / "demo_data"


def demo_path() -> Path:
    """Give the path of the simulated reader study, a marks folder to try other functions on.

    Example:
        >>> import rocular
        >>> sorted(file.name for file in rocular.demo_path().iterdir())
        ['marks.csv', 'readings.csv', 'truth.csv']
    """
    return _FOLDER / "study"


def demo() -> Result:
    """Analyse a simulated study of readers who look for lesions with and without an aid.

    Example:
        >>> import rocular
        >>> rocular.demo().finding
        'Simulated data. Performance was better with aided than with unaided: ...'
    """
    result = analyze(demo_path(), reference="unaided")
    return replace(result, finding=f"Simulated data. {result.finding}")
