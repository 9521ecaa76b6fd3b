"""What the workers do. Each task runs in the folder of the uploads, and calls the library."""

import json
import pickle
import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import rocular
from rocular.app.uploads import entries
from rocular.app.wording import in_words
from rocular.cli.parameters import with_flags
from rocular.commands.catalogue import spec_of
from rocular.errors import RocularError
from rocular.io.containers.delimited import write_csv
from rocular.io.plans import PATH_KEYS, read_plan, write_plan
from rocular.io.registry import FORMATS
from rocular.options.endpoint import is_plan
from rocular.report.page import render_page

PLAN = "plan.toml"


def warm_up() -> None:
    """Import the libraries before anyone waits for them."""
    import matplotlib.backends.backend_svg  # noqa: F401

    _ = rocular.analyze, rocular.write_report


def answer(command: str, options: dict[str, Any], out: Path) -> dict[str, Any]:
    """Run a command, and leave its result and report in `out`. Say what can be downloaded."""
    own: list[Path] = []
    try:
        if command == "run" and "plan" not in options:
            own.append(_unused("analysis-plan", ".toml"))
            study, endpoints = options.pop("study", None), options.pop("endpoint")
            if study is None:
                raise RocularError("There is no file of readings. Add one under `join=`.")
            write_plan(own[0], study, options, endpoints, overwrite=False)
            options = {"plan": own[0].name}
        if command == "convert":
            suffixes = FORMATS[options.setdefault("to", "workbook")].suffixes
            own.append(_unused("converted", suffixes[0] if suffixes else ""))
            options["out"] = own[0].name
        refuse_other_paths(options)
        # The worker is one process, and may start no others.
        settings = {"workers": 1} if command == "monte_carlo" else {}
        result = getattr(rocular, command)(**options, **settings)
    finally:
        for path in filter(Path.exists, own):
            shutil.move(path, out / path.name)
    (out / "result.pickle").write_bytes(pickle.dumps(result))
    (out / "report.html").write_text(
        render_page(result.reworded(in_words).document()), encoding="utf-8"
    )
    files = [f"{path.name}.zip" if (out / path.name).is_dir() else path.name for path in own]
    files += ["study.zip"] if hasattr(result, "study") else []
    files += ["fates.csv"] if command == "score" else []
    return {
        "options": options,
        "figures": [chart.name for chart in result.charts()],
        "files": files,
    }


def _unused(stem: str, suffix: str) -> Path:
    names = (
        Path(f"{stem}{f'-{number}' if number > 1 else ''}{suffix}") for number in range(1, 10**6)
    )
    return next(name for name in names if not name.exists())


def refuse_other_paths(options: Mapping[str, Any]) -> None:
    """See that a plan among the inputs names only files that were uploaded."""
    inputs = (
        each
        for value in options.values()
        for each in (value if isinstance(value, list) else [value])
    )
    uploaded = entries(Path())
    for name in filter(
        is_plan, (each for each in inputs if isinstance(each, str) and each in uploaded)
    ):
        plan = read_plan(name)
        named = [
            value
            for keys in (plan.shared, *plan.endpoints)
            for key, value in keys.items()
            if key.casefold() in PATH_KEYS
        ]
        for path in (
            each for value in named for each in (value if isinstance(value, list) else [value])
        ):
            if not isinstance(path, Path) or path.as_posix() not in uploaded:
                raise RocularError(
                    f"{name} names {path}, which is not among the files here. Add it under "
                    "`join=`, and give only its name in the plan."
                )


def download(command: str, out: Path, name: str) -> None:
    """Make one of a result's files in `out`, if it is not there yet."""
    path = out / name
    if path.exists():
        return
    # The pickle is our own, and lies where no upload can go.
    result = pickle.loads((out / "result.pickle").read_bytes())
    if name == "result.json":
        record = result.reworded(partial(with_flags, spec=spec_of(command))).to_dict()
        path.write_text(json.dumps(record, allow_nan=False), encoding="utf-8")
    elif name == "fates.csv":
        write_csv(result.fates, path)
    elif path.suffix == ".zip":
        if not (out / path.stem).exists():
            rocular.write(result.study, out / path.stem, to="folder", allow_loss=True)
        shutil.make_archive(str(out / path.stem), "zip", out, path.stem)
    elif name.startswith("figure-"):
        rocular.write_plot(
            result, path, figure=result.charts()[int(path.stem.split("-")[1]) - 1].name
        )
    else:
        rocular.write_report(result.reworded(in_words), path)
