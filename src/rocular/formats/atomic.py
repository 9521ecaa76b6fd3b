"""Write files and folders whole or not at all, and never over another unasked."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeAlias

from rocular.data.provenance import Source
from rocular.errors import RocularError

PathLike: TypeAlias = str | os.PathLike[str]


def check_destination(path: PathLike, *, overwrite: bool) -> Path:
    """Refuse a destination that is taken or has no parent. Call it before any long work."""
    path = Path(path)
    if path.exists() and not overwrite and not (path.is_dir() and not any(path.iterdir())):
        raise RocularError(f"{path} exists. Choose another name, or replace it with --overwrite.")
    if not path.absolute().parent.is_dir():
        raise RocularError(f"Cannot write {path}: there is no folder {path.parent}. Create it.")
    return path


def input_among(paths: Iterable[Path], sources: Iterable[Source]) -> Source | None:
    """The input that is one of these files, under whatever name, link or letter case."""
    taken = [path for path in paths if path.exists()]
    for source in sources:
        if Path(source.name).exists() and any(path.samefile(source.name) for path in taken):
            return source
    return None


@contextmanager
def new_file(path: PathLike, *, overwrite: bool) -> Iterator[Path]:
    """Give a draft path to write to, and move the draft into place if all goes well."""
    path = check_destination(path, overwrite=overwrite)
    if path.is_dir():
        raise RocularError(f"{path} is a folder. Give the name of a file.")
    with tempfile.TemporaryDirectory(prefix=".rocular-", dir=path.absolute().parent) as scratch:
        draft = Path(scratch, path.name)
        yield draft
        draft.replace(path)


@contextmanager
def new_folder(
    path: PathLike, *, overwrite: bool, stale: Callable[[Path], bool] = lambda _: False
) -> Iterator[Path]:
    """Give a draft folder to fill.

    Overwriting replaces the files written, removes any that are `stale`, and keeps all others.
    """
    path = check_destination(path, overwrite=overwrite)
    if path.is_file():
        raise RocularError(f"{path} is a file. Give the name of a folder.")
    with tempfile.TemporaryDirectory(prefix=".rocular-", dir=path.absolute().parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        yield draft
        if path.exists():
            _swap_files(draft, path, stale)
        else:
            draft.replace(path)


def _swap_files(draft: Path, folder: Path, stale: Callable[[Path], bool]) -> None:
    """Move the old files out before the new ones in, so that the two are never mixed."""
    new = dict(_arrivals(draft, folder))
    old = {*filter(os.path.lexists, new.values()), *filter(stale, folder.iterdir())}
    if inner := sorted(filter(Path.is_dir, old)):
        raise RocularError(f"{inner[0]} is a folder, and a file must go there. Move it away.")
    aside = draft.with_name("old")
    aside.mkdir()
    moves = [(file, aside / str(number)) for number, file in enumerate(old)] + list(new.items())
    with ExitStack() as undo:
        for source, target in moves:
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()


def _arrivals(draft: Path, folder: Path) -> Iterator[tuple[Path, Path]]:
    """Pair the draft's entries with their places. A folder that is there already is gone into."""
    for entry in sorted(draft.iterdir()):
        place = folder / entry.name
        if entry.is_file() or not place.exists():
            yield entry, place
        elif place.is_dir():
            yield from _arrivals(entry, place)
        else:
            raise RocularError(f"{place} is a file, and a folder must go there. Move it away.")
