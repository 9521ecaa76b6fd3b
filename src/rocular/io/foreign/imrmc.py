"""iMRMC's text file and data frame, which both give the truth as the scores of one more reader."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from rocular.data.provenance import Provenance
from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.io.answers import read_classes
from rocular.io.columns import CASE, CLUSTER, MODALITY, RATING, READER, plain
from rocular.io.containers.delimited import write_csv
from rocular.io.containers.grid import Grid
from rocular.io.foreign.lossy_export import LossyExport, Writer
from rocular.io.prepare.labels import truth_rows
from rocular.io.prepare.tables import reconcile
from rocular.io.prepare.tidy import read_table_below
from rocular.io.schemas.ratings import RATINGS_COLUMNS, ratings_table, study_from_ratings
from rocular.io.schemas.study_tables import check_one_truth, first_rows
from rocular.io.table import Table
from rocular.options.reading import ReadOptions
from rocular.words import count_of

_STATED = {"N0": "non-diseased cases", "N1": "diseased cases", "NR": "readers", "NM": "modalities"}


def is_imrmc(grids: Sequence[Grid]) -> bool:
    """Whether this is the text file."""
    return _start_of_data(grids[0]) is not None


def _start_of_data(grid: Grid) -> int | None:
    """Find the line BEGIN DATA:, which only iMRMC's text file has."""
    starts = (at for at, row in enumerate(grid.top) if plain("".join(row)) == "begindata")
    return next(starts, None)


def read_imrmc(grids: Sequence[Grid], options: ReadOptions) -> Study:
    """Read the text file, and check it against the counts that it states."""
    grid, start = grids[0], _start_of_data(grids[0]) or 0
    columns = (READER, CASE, MODALITY, RATING, CLUSTER.optional())
    table = read_table_below(grid, start, [column.name for column in columns[:4]], columns, options)
    table.require_rows()
    study = study_from_truth_rows(reconcile([table], options)[0], options)
    preamble = "\n".join(" ".join(row) for row in grid.top[:start])
    found = _counts(study)
    warnings = tuple(
        f"{grid.name} states {number} {_STATED[key]} and holds {found[key]}. Is it whole?"
        for key, number in re.findall(r"(?m)^\s*(N[01RM])\s*:\s*([0-9]{1,9})", preamble.upper())
        if int(number) != found[key] and not options.where
    )
    return replace(study, provenance=study.provenance + Provenance(warnings=warnings))


def _counts(study: Study) -> dict[str, int]:
    diseased = int(study.truth.diseased.sum())
    healthy = study.truth.cases.height - diseased
    return {"N0": healthy, "N1": diseased, "NR": len(study.readers), "NM": len(study.modalities)}


def study_from_truth_rows(table: Table, options: ReadOptions) -> Study:
    """Turn the truth rows into a truth column, and read the ratings table that results."""
    is_truth, case = truth_rows(table), table.labels("case")
    if is_truth.all():
        raise RocularError(f"{table.name} has only truth rows. Add the readers' scores.")
    stated = table.subset(np.flatnonzero(is_truth))
    stated = replace(stated, frame=stated.frame.with_columns(truth="rating"))
    known, diseased, read = np.zeros((3, len(case.names)), bool)
    known[case.codes[is_truth]] = read[case.codes[~is_truth]] = True
    table.refuse(
        ~known[case.codes], "case {case} has no truth row. Add one, with the reader truth."
    )
    classes = read_classes(stated, "truth", options.positive)
    diseased[:] = check_one_truth(stated, stated.labels("case"), classes)

    # A case that nobody read keeps its truth row, as a blank rating by the first reader.
    unread = first_rows(case)[~read]
    rated = np.flatnonzero(~is_truth)
    rows = table.subset(np.append(rated, unread))
    truth_only = np.arange(len(rows)) >= len(rated)
    first = np.where(truth_only, 0, np.arange(len(rows)))
    frame = rows.frame.with_columns(
        *(rows.frame[name].gather(first) for name in ("reader", "modality") if name in rows),
        truth=diseased[case.codes[np.append(rated, unread)]],
        rating=pl.when(pl.Series(~truth_only)).then("rating"),
    )
    rows = replace(rows, frame=frame, known=RATINGS_COLUMNS)
    if len(unread):
        rows = rows.warning(f"nobody read {count_of(len(unread), 'case')} with a truth row.")
    return study_from_ratings(rows, options.part(ReadOptions, positive=None), truth_only)


def write_imrmc(ratings: pl.DataFrame, path: Path, *, as_frame: bool) -> None:
    """Write a ratings table as the text file or, with a header, as the data frame."""
    cases = ratings.unique("case", maintain_order=True)
    truth = cases.select(
        readerID=pl.lit("truth" if as_frame else "-1"),
        caseID="case",
        modalityID=pl.lit("truth"),
        score=pl.col("truth").cast(pl.String),
    )
    scores = ratings.drop_nulls("rating").select(
        readerID="reader",
        caseID="case",
        modalityID="modality",
        score=pl.col("rating").cast(pl.String),
    )
    diseased = int(cases["truth"].sum())
    preamble = (
        f"Written by Rocular\nN0:{len(cases) - diseased}\nN1:{diseased}\n"
        f"NR:{scores['readerID'].n_unique()}\nNM:{scores['modalityID'].n_unique()}\nBEGIN DATA:\n"
    )
    write_csv(pl.concat([truth, scores]), path, header=None if as_frame else preamble)


def export_imrmc(export: LossyExport, *, as_frame: bool) -> Writer:
    """Fit a study to the text file or data frame, and give the function that writes it."""
    export.keep_only_ratings("An iMRMC file")
    export.drop_direction()
    # The text file has no quotation marks, and both keep two readers' names for the truth.
    unsafe = "" if as_frame else r'[,"\r\n]+|'
    export.respell(rf"(?i){unsafe}^(?=(-1|truth)$)")
    export.number_cases(lambda labels: as_frame or not labels.str.contains(r'[,"\r\n]').any())
    return partial(write_imrmc, ratings_table(export.study), as_frame=as_frame)
