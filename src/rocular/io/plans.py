"""A statistical analysis plan as a TOML file. It is data, and runs no code."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rocular.data.provenance import Provenance
from rocular.errors import RocularError
from rocular.io.atomic import new_file
from rocular.io.containers.text import as_utf8, read_bytes
from rocular.io.limits import check_limit

MOST_ENDPOINTS = 200
PATH_KEYS = ("study", "join")


@dataclass(frozen=True)
class PlanFile:
    """A plan's keys, with its paths leading from the working folder.

    Attributes:
        name: What messages call it.
        shared: The keys that every endpoint has, unless it gives its own.
        endpoints: Each endpoint's own keys.
        provenance: The file with its checksum.
    """

    name: str
    shared: dict[str, Any]
    endpoints: list[dict[str, Any]]
    provenance: Provenance


def read_plan(source: Any) -> PlanFile:
    """Read a plan's file, or take a dict of its keys."""
    name, keys, folder, provenance = "The plan", source, Path(), Provenance()
    if isinstance(source, str | os.PathLike):
        name, folder = str(source), Path(source).parent
        data, provenance = as_utf8(Path(source), read_bytes(Path(source)), None)
        try:
            keys = tomllib.loads(data.decode())
        except tomllib.TOMLDecodeError as error:
            raise RocularError(
                f"{name} is not valid TOML: {error}. Text needs quotation marks."
            ) from None
    endpoints = keys.get("endpoint") if isinstance(keys, Mapping) else None
    if (
        not isinstance(endpoints, list)
        or not endpoints
        or not all(isinstance(e, Mapping) for e in endpoints)
    ):
        raise RocularError(f"{name} has no endpoint. Start each with the line [[endpoint]].")
    check_limit(name, len(endpoints), "endpoints", MOST_ENDPOINTS, "Split the plan.")
    shared = {key: value for key, value in keys.items() if key != "endpoint"}
    shared, *own = (_with_paths(each, folder) for each in (shared, *endpoints))
    return PlanFile(name, shared, own, provenance)


def _with_paths(keys: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    def located(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(located, value))
        return folder / value if isinstance(value, str) else value

    return {
        key: located(value) if key.casefold() in PATH_KEYS else value for key, value in keys.items()
    }


def write_plan(
    path: Path,
    study: Any,
    shared: Mapping[str, Any],
    endpoints: Sequence[Mapping[str, Any]],
    *,
    overwrite: bool,
) -> None:
    """Write a plan, with its paths leading from its own folder."""
    import tomli_w

    def relative(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(relative, value))
        if not isinstance(value, str | os.PathLike):
            raise RocularError("A plan names files, so `save_plan=` needs the data as files too.")
        return Path(os.path.relpath(value, path.parent)).as_posix()

    if path.suffix.casefold() != ".toml":
        raise RocularError(f"Cannot save a plan as {path}. End its name in .toml.")
    keys = {
        key: relative(v) if key in PATH_KEYS else v for key, v in {"study": study, **shared}.items()
    }
    tables = "".join(f"\n[[endpoint]]\n{tomli_w.dumps(each)}" for each in map(_flat, endpoints))
    with new_file(path, overwrite=overwrite) as draft:
        draft.write_text(tomli_w.dumps(keys) + tables, encoding="utf-8")


def _flat(endpoint: Mapping[str, Any]) -> dict[str, Any]:
    """Write own thresholds as texts, since a table would end the endpoint."""
    return {
        key: [f"{name}={each}" for name, each in value.items()]
        if isinstance(value, Mapping)
        else value
        for key, value in endpoint.items()
    }
