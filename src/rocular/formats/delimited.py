"""Text files with a separator between cells: CSV and its relatives."""

import codecs
import csv
import hashlib
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import chardet
import polars as pl

from rocular.data.provenance import Provenance, Source
from rocular.errors import RocularError
from rocular.formats.columns import Column, find_header
from rocular.formats.options import ReadOptions
from rocular.formats.table import Table

SEPARATORS = ",;\t|"
LINES_SEARCHED_FOR_HEADER = 100


def read_text(path: Path, encoding: str | None) -> tuple[bytes, Provenance]:
    """Read a text file as UTF-8 bytes, whatever it was saved in."""
    data = path.read_bytes()
    # Both pass over every byte, and hashing lets the other run meanwhile.
    with ThreadPoolExecutor(1) as pool:
        checksum = pool.submit(hashlib.sha256, data)
        used = encoding or chardet.detect(data, max_bytes=len(data) or 1)["encoding"]
    source = Source(str(path), checksum.result().hexdigest())
    if used is None:
        raise RocularError(f"{path} is not a text file. Save the table as CSV.")
    try:
        used = codecs.lookup(used).name
        if encoding or used not in ("ascii", "utf-8"):
            data = data.decode(used).removeprefix("\ufeff").encode()
    except (LookupError, UnicodeError) as error:
        raise RocularError(
            f"{path} cannot be read as {used} ({error}). Name its encoding with --encoding."
        ) from None
    guessed = not encoding and not used.startswith(("ascii", "utf"))
    warning = f"{path} was read as {used}. If labels look wrong, name its encoding with --encoding."
    return data, Provenance((source,), (warning,) if guessed else ())


def read_delimited(path: Path, columns: Sequence[Column], options: ReadOptions) -> Table:
    """Read the table in a text file, from the first line that names the required columns."""
    data, provenance = read_text(path, options.get("encoding"))
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    lines = [line.decode() for line in islice(io.BytesIO(data), LINES_SEARCHED_FOR_HEADER)]
    separators = [max(SEPARATORS, key=line.count) for line in lines]
    try:
        top = [
            next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            for line, separator in zip(lines, separators, strict=True)
        ]
    except csv.Error as error:
        raise RocularError(f"{path} is not a table ({error}). Save it as CSV.") from None
    header, names = find_header(str(path), top, columns, options.get("columns") or {})
    frame = _parse(path, data, header, separators[header], names, columns)
    rows = range(header + 2, header + 2 + frame.height)
    return Table(str(path), frame, rows, columns, provenance, separators[header] == ";")


def _parse(
    path: Path,
    data: bytes,
    header: int,
    separator: str,
    names: list[str],
    columns: Sequence[Column],
) -> pl.DataFrame:
    numeric = {column.name for column in columns if column.numeric}
    labels = pl.Schema(
        {name: pl.Categorical(pl.Categories.random()) for name in names if name not in numeric}
    )
    # Clean numbers are parsed at once. Any other are kept as text, for a closer look.
    for number_type in (pl.Float64, pl.String):
        scan = pl.scan_csv(
            data,
            has_header=False,
            skip_lines=header + 1,
            separator=separator,
            schema={name: number_type if name in numeric else pl.String for name in names},
            raise_if_empty=False,
            missing_columns="insert",
        )
        try:
            # Coding the labels batch by batch keeps their text out of memory.
            return scan.cast(labels).collect(engine="streaming")
        except pl.exceptions.PolarsError as error:
            cause = str(error).splitlines()[0]
    lines = io.StringIO(data.decode(), newline="")
    for number, cells in enumerate(csv.reader(lines, delimiter=separator), start=1):
        if number > header and len(cells) > len(names):
            raise RocularError(
                f"{path}, row {number}: {len(cells)} cells under a header of {len(names)}. "
                f"Put quotation marks round any cell that contains {separator!r}."
            )
    raise RocularError(f"{path} is not a well-formed table ({cause}). Check its quotation marks.")
