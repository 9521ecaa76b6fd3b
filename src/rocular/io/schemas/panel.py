"""The device panel: counts of negative and positive results, or one row for each result."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from rocular.data.arrays import Floats, sum_by
from rocular.data.panel import DevicePanel
from rocular.errors import RocularError
from rocular.io.answers import NO_ANSWER, read_answers, read_counts
from rocular.io.columns import Column, MissingColumnError, bare, quoted
from rocular.io.containers.opening import TableLike, open_grids
from rocular.io.limits import check_limit
from rocular.io.plausibility.panels import (
    refuse_pasted_twice,
    refuse_possible_counts,
    refuse_several_analytes,
    with_pooling_checked,
)
from rocular.io.prepare.headers import choose_grid
from rocular.io.prepare.tables import load_table
from rocular.io.schemas.concentrations import UNIT, concentration_column, read_concentrations
from rocular.io.table import Table
from rocular.options.reading import TableOptions
from rocular.words import count_of, natural_key

# The covariance of the measures is a square matrix with a side of devices plus levels.
MAX_DEVICES = 1_000
MAX_LEVELS = 1_000
MAX_TESTED_CELLS = 100_000


def _count_column(word: str) -> Column:
    forms = (word, f"{word}s", word[:3], f"{word} results")
    synonyms = [f"{prefix} {form}" for prefix in ("", "n", "no", "number of") for form in forms]
    return Column(word, (*synonyms, f"{word} count"), required=False)


_PARTICIPANTS = ("laboratory", "lab", "participant")
DEVICE = Column(
    "device",
    ("device type", "kit", "assay", "test kit", "test device"),
    required=False,
    fallbacks=("method", "product", "instrument", "brand", "manufacturer", *_PARTICIPANTS),
)
TOTAL = Column(
    "total", ("n", "tested", "trials", "n tested", "number tested", "replicates"), required=False
)
RESULT = Column("result", ("outcome", "response", "detected", "test result"), required=False)
COUNT = Column("count", ("frequency", "freq"), required=False)
_OF_A_PANEL = (DEVICE, _count_column("negative"), _count_column("positive"), TOTAL, RESULT, COUNT)
WEIGHT = Column("weight", ("density", "frequency", "count", "share", "n"), True, required=False)

_POSITIVE = ("1", "+", "+ve", "p", "pos", "positive", "y", "yes", "true", "detected", "reactive")
_NEGATIVE = (
    *("0", "-", "−", "-ve", "n", "neg", "negative", "no", "false"),
    *("not detected", "non-reactive", "nonreactive"),
)
_SUMS = ("total", "totals", "sum", "overall", "all", "all devices", "all methods")


def read_panel(source: TableLike, options: TableOptions) -> DevicePanel:
    """Read and validate a panel. Rows of one device and concentration are added up."""
    table = _with_devices_checked(_load(source, _OF_A_PANEL, options, "the table"), options)
    refuse_several_analytes(table)
    negative, positive = _read_results(table, options)
    refuse_pasted_twice(table, counted=bool(np.any(negative + positive > 1)))
    tested = negative + positive > 0
    if not tested.any():
        raise RocularError(f"{table.name} has no results: every count is 0 or blank.")
    if not tested.all():
        table = table.warning(
            f"{count_of(int(np.sum(~tested)), 'row')} without a result counted as untested, "
            f"starting on row {table.rows[int(tested.argmin())]}."
        ).subset(np.flatnonzero(tested))
    labels = table.labels("device")
    levels, level = np.unique(read_concentrations(table), return_inverse=True)
    used = np.unique(labels.codes)
    check_limit(table.name, len(used), "devices", MAX_DEVICES, "Analyse them in groups.")
    check_limit(table.name, len(levels), "concentrations", MAX_LEVELS, "Round them.")
    devices = sorted(labels.names.gather(used), key=natural_key)
    position = {name: at for at, name in enumerate(devices)}
    device = np.array([position.get(name, 0) for name in labels.names])[labels.codes]
    cell, shape = device * len(levels) + level, (len(devices), len(levels))
    counts = [
        sum_by(cell, c[tested], math.prod(shape)).reshape(shape) for c in (negative, positive)
    ]
    table = with_pooling_checked(table, cell, np.sum(counts))
    panel = DevicePanel(tuple(devices), levels, counts[0], counts[1], table.provenance)
    remedy = "Round the concentrations, or analyse the devices in groups."
    check_limit(table.name, int(panel.tested.sum()), "tested cells", MAX_TESTED_CELLS, remedy)
    return panel


def _load(source: TableLike, others: Sequence[Column], options: TableOptions, name: str) -> Table:
    grids = open_grids(source, options, name)
    columns = (concentration_column(grids, others), UNIT, *others)
    return load_table(choose_grid(grids, [columns], options), columns, options)


def _with_devices_checked(table: Table, options: TableOptions) -> Table:
    """See that devices are not pooled, mistaken for their users, or joined by their own sum."""
    further = quoted(table.attributes)
    if table.attributes and "device" not in options.renamed:
        if "device" not in table:
            raise MissingColumnError(
                f"{table.name} has no column named device; its further columns are {further}. "
                "Name it with `columns=dict(device='NAME')`, or give `columns=dict(device='')` if "
                "there is only one."
            )
        if bare(heading := table.headings["device"]) in _PARTICIPANTS:
            table = table.warning(
                f"each {heading!r} was taken as a device. If the devices are in another column "
                f"({further}), give `columns=dict(device='NAME')`."
            )
    if "device" in table:
        names = table.frame["device"].cast(pl.String).str.to_lowercase()
        is_sum = names.is_in(_SUMS).fill_null(False).to_numpy()
        table.refuse(is_sum & ~is_sum.all(), "{device} looks like a sum of devices. Delete it.")
    return table


def _read_results(table: Table, options: TableOptions) -> tuple[Floats, Floats]:
    """Give each row's numbers of negative and positive results."""
    given = [name for name in ("negative", "positive", "total") if name in table]
    if len(given) > 1:
        return _read_counted(table, given)
    if "result" not in table and given != ["positive"]:
        raise MissingColumnError(
            f"{table.name} needs the columns negative and positive, or positive and total, or one "
            f"result to a row; its columns are {quoted(list(table.headings.values()))}. Rename "
            "them, or give their names with `columns=dict(positive='NAME')` and "
            "`columns=dict(negative='NAME')`."
        )
    column, remedy = "result", "Write positive or negative, or leave an invalid test blank."
    if "result" not in table:
        column, remedy = "positive", "Counts of positives need a column negative or total too."
    answers = read_answers(table, column, _POSITIVE, _NEGATIVE, remedy)
    repeats = next((name for name in ("count", "total") if name in table), None)
    cells = table.frame.select(
        name for name in ("device", "concentration", column) if name in table
    )
    if repeats == "total" and cells.is_duplicated().any():
        raise RocularError(
            f"{table.name}: the column {table.headings['total']!r} could count the results or "
            "only number them. Give `columns=dict(count='NAME')` if it counts them, or else "
            "`columns=dict(total='')`."
        )
    if not repeats and not options.settles("count"):
        refuse_possible_counts(table)
    times = (answers != NO_ANSWER) * (read_counts(table, repeats) if repeats else 1.0)
    return times * (answers == 0), times * (answers == 1)


def _read_counted(table: Table, given: list[str]) -> tuple[Floats, Floats]:
    counts = {name: read_counts(table, name, allow_blank=True) for name in given}
    untested = np.all([~(each > 0) for each in counts.values()], axis=0)
    for name, each in counts.items():
        table.refuse(np.isnan(each) & ~untested, f"the {name} count is blank. Write 0 for none.")
        counts[name] = np.where(untested, 0, each)
    if len(given) == 3:
        table.refuse(
            counts["negative"] + counts["positive"] != counts["total"],
            "{negative} negative and {positive} positive results do not make the total {total}. "
            "Correct one, or give `columns=dict(total='')` if the total includes invalid tests.",
        )
    elif "total" in counts:
        known = given[0]
        rest = counts["total"] - counts[known]
        table.refuse(rest < 0, f"the {known} count {{{known}}} is above the total {{total}}.")
        counts["positive" if known == "negative" else "negative"] = rest
    return counts["negative"], counts["positive"]


def read_population(source: TableLike, encoding: str | None) -> tuple[Floats, Floats, Table]:
    """Read the concentrations that routine samples have, and how often each occurs."""
    table = _load(source, [WEIGHT], TableOptions(encoding=encoding), "the population")
    if "weight" not in table and table.attributes:
        table = table.warning(
            f"every row counted once, as none of {quoted(table.attributes, 'or')} is named weight."
        )
    weights = table.numbers("weight") if "weight" in table else np.ones(len(table))
    table.refuse((weights < 0) | np.isinf(weights), "the weight {weight} is negative or infinite.")
    if not weights.any():
        raise RocularError(f"{table.name}: every weight is 0. Say how often each level occurs.")
    return read_concentrations(table), weights, table
