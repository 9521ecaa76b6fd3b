"""`rocular.convert` and `rocular.write`: a study in another program's format, or in ours."""

from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from rocular.commands.result import Result
from rocular.data.study import Study
from rocular.errors import RocularError, announce
from rocular.io.atomic import PathLike, check_destination, input_among
from rocular.io.prepare.tables import TableLike
from rocular.io.registry import FORMATS, choose_format, open_study, save_study
from rocular.io.schemas.folder import is_study_table
from rocular.options.reading import FileFormat, ReadOptions
from rocular.report.document import Chart, Methods, Section


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Conversion(Result):
    """What was written.

    Attributes:
        path: The file or folder.
        format: Its format, as `to` names it.
        losses: What the input had and the output lacks.
    """

    title = "Conversion"

    path: str
    format: FileFormat
    losses: tuple[str, ...]

    def sections(self) -> list[Section]:
        """None: the finding says it all."""
        return []

    def charts(self) -> list[Chart]:
        """None."""
        return []

    def methods(self) -> Methods:
        """What was written, and what was left out."""
        lost = "".join(f" The conversion lost {loss}." for loss in self.losses)
        return Methods(f"The study was saved as {FORMATS[self.format].title}.{lost}")


def convert(
    study: Study | TableLike,
    out: PathLike,
    *,
    to: FileFormat | None = None,
    allow_loss: bool = False,
    overwrite: bool = False,
    **reading: Unpack[ReadOptions],
) -> Conversion:
    """Read a study and write it in another format, whole or not at all.

    Args:
        study: A study, or a path or table that holds one.
        out: The file or folder to write.
        to: The format. By default the suffix decides: .csv, .parquet, .xlsx (our own tables),
            .imrmc, .lrc, or none for a marks folder.
        allow_loss: Whether to write even if the format cannot hold everything.
        overwrite: Whether to replace what is at `out`.
        **reading: How to read a path or table, as for `read`.

    Example:
        >>> import rocular
        >>> rocular.convert(rocular.demo_path(), "study.imrmc", allow_loss=True).losses[-1]
        'the lesions, their weights and the marks: each case keeps its highest rating, ...'
    """
    path = Path(out)
    to = choose_format(path, to)
    check_destination(path, overwrite=overwrite)
    opened = open_study(study, reading)
    if opened is not study:
        _refuse_to_replace_input(opened, path, to)
    export = save_study(opened, path, to, allow_loss=allow_loss, overwrite=overwrite)
    finding = f"Wrote {path}, {FORMATS[to].title}."
    if to == "workbook":
        finding += " For JAFROC's sheets instead, give --to jafroc."
    result = Conversion(
        finding=finding,
        counts=(opened.describe(), *([] if export.losses else ["Nothing was lost."])),
        warnings=(
            *opened.provenance.warnings,
            *export.warnings,
            *(f"The conversion lost {loss}." for loss in export.losses),
        ),
        options={"to": to, "allow_loss": allow_loss, "lower_is_positive": opened.reversed_scale},
        sources=opened.provenance.sources,
        path=str(path),
        format=to,
        losses=tuple(export.losses),
    )
    announce(result.warnings)
    return result


def write(
    study: Study,
    path: PathLike,
    *,
    to: FileFormat | None = None,
    allow_loss: bool = False,
    overwrite: bool = False,
) -> None:
    """Save a study, so that `read` gives it back. The options are those of `convert`.

    Example:
        >>> import rocular
        >>> from rocular.commands.convert.run import write
        >>> write(rocular.read(rocular.demo_path()), "study.xlsx")
        >>> rocular.read("study.xlsx").modalities
        ('aided', 'unaided')
    """
    convert(study, path, to=to, allow_loss=allow_loss, overwrite=overwrite)


def _refuse_to_replace_input(study: Study, path: Path, to: FileFormat) -> None:
    into_folder = not FORMATS[to].suffixes and path.is_dir()
    replaced = filter(is_study_table, path.iterdir()) if into_folder else [path]
    if input_among(replaced, study.provenance.sources):
        raise RocularError(f"Writing {path} would replace the input. Choose another name.")
