"""`rocular.demo`: bundled, simulated data, analysed end to end."""

import filecmp
import shutil
from dataclasses import replace
from glob import escape
from pathlib import Path

import rocular
from rocular.commands.result import Result
from rocular.io.atomic import PathLike, new_folder
from rocular.options.checks import check_choice
from rocular.options.choices import DemoName

_FOLDER = Path(rocular.__file__).parent / "demo_data"
_PLACES: dict[DemoName, str] = {"study": "study", "detector": "detection", "devices": "panel.csv"}


def demo_path(name: DemoName = "study") -> Path:
    """Give the path of some simulated data, to try other functions on.

    Args:
        name: "study" for a reader study's marks folder, "detector" for a folder of marks and
            lesions with coordinates, or "devices" for a panel of pregnancy tests.

    Example:
        >>> import rocular
        >>> sorted(file.name for file in rocular.demo_path().iterdir())
        ['marks.csv', 'readings.csv', 'truth.csv']
    """
    check_choice("The demo", name, DemoName)
    return _FOLDER / _PLACES[name]


def demo(
    name: DemoName = "study", *, copy: PathLike | None = None, overwrite: bool = False
) -> Result:
    """Analyse simulated data: by default, readers who look for lesions with and without an aid.

    Args:
        name: Which data, as for `demo_path`.
        copy: A folder to copy the data of all the demos to.
        overwrite: Whether to copy into a folder that exists. No file of yours is replaced.

    Example:
        >>> import rocular
        >>> rocular.demo().finding
        'Simulated data. Performance was better with aided than with unaided: ...'
    """
    result = _analyse(name, demo_path(name))
    if copy is not None:
        with new_folder(copy, overwrite=overwrite, is_ours=_is_bundled) as draft:
            shutil.copytree(_FOLDER, draft, copy_function=shutil.copyfile, dirs_exist_ok=True)
    return replace(result, finding=f"Simulated data. {result.finding}")


def _is_bundled(file: Path) -> bool:
    """Whether a file is an unchanged copy of the demo's data."""
    return any(filecmp.cmp(file, own, shallow=False) for own in _FOLDER.rglob(escape(file.name)))


def _analyse(name: DemoName, path: Path) -> Result:
    if name == "devices":
        return rocular.devices(path, limit=25)
    if name == "detector":
        return rocular.score(
            path / "ai.csv", lesions=path / "lesions.csv", cases=path / "cases.csv"
        )
    return rocular.analyze(path, reference="unaided")
