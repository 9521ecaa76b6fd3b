"""Notice a modality, reader or cluster column that has a name we do not know."""

import re
from dataclasses import replace

import polars as pl

from rocular.data.provenance import Provenance
from rocular.io.columns import bare, plain, quoted
from rocular.io.containers.cells import categorical
from rocular.io.table import Table
from rocular.options.reading import ReadOptions, renamed_columns
from rocular.words import listing

MOST_GROUPS = 50

_USUAL_ATTRIBUTES = re.compile(
    "site|cent(er|re)|hospital|institution|country|sex|gender|age|race|ethnic|density|scanner|"
    "vendor|manufacturer|fold|split|size|diameter|stage|date|time|note|comment|patient|subject"
)
_PERSON_LABEL = re.compile(
    "(anon|anonymi[sz]ed|study|unique)?(patient|subject|participant|person|woman)(key|uid|mrn)?|"
    "(pat|pt|subj|p)(id|no|nr)|(hospital|nhs)(number|no)|mrn|medicalrecord|empi"
)
# A classifier's own output, which must not be mistaken for a modality.
CALL_NAME = re.compile("pred|decision|diagnosis|call$")
_CLUSTER_WORDS = re.compile("cluster|patient|subject|participant|person|mrn|pid|pat$|pt$")


def is_usual_attribute(name: str) -> bool:
    """Whether a word of this heading names something that is commonly known of a case."""
    return any(map(_USUAL_ATTRIBUTES.match, re.findall("[a-z]+", name.casefold())))


def settled(name: str, options: ReadOptions) -> bool:
    """Whether the user has named this column, or said that there is none."""
    return any(plain(ours) == name for ours in renamed_columns(options))


def _could_have_clusters(table: Table, options: ReadOptions) -> bool:
    allowed = any(column.name == "cluster" for column in table.known) and "case" in table
    return allowed and "cluster" not in table and not settled("cluster", options)


def cluster_by_person(table: Table, options: ReadOptions) -> Table:
    """Make clusters of the cases that share a patient, as they are not independent."""
    if not _could_have_clusters(table, options):
        return table
    for name in table.attributes:
        if not any(map(_PERSON_LABEL.fullmatch, (plain(name), bare(name)))):
            continue
        people, cases = table.frame[name].drop_nulls(), table.frame["case"]
        if 1 < people.n_unique() < cases.filter(table.frame[name].is_not_null()).n_unique():
            note = (
                f"cases with the same {name!r} were treated as a cluster. If they are independent, "
                "give --column cluster= with no name."
            )
            frame = table.frame.with_columns(cluster=categorical(table.frame[name]))
            return replace(table, frame=frame).assuming(note)
    return table


def grouping_warnings(table: Table, options: ReadOptions) -> Provenance:
    """Warn of further columns that may be the modality, reader or cluster that a table lacks."""
    warnings = []
    known = {column.name for column in table.known}
    absent = [
        name
        for name in ("modality", "reader")
        if name in known and name not in table and not settled(name, options)
    ]
    if absent and (suspects := [name for name in table.attributes if _groups_rows(table, name)]):
        warnings.append(
            f"{table.name} has no {listing(absent, 'or')} column, so its rows were pooled over "
            f"{quoted(suspects)}. If that is the {listing(absent, 'or')}, say so: "
            f"--column {absent[0]}={as_argument(suspects[0])}."
        )
    if _could_have_clusters(table, options):
        warnings += [
            f"{table.name}: cases were taken as independent, though some share a {name!r}. If "
            f"that makes a cluster, give --column cluster={as_argument(name)}."
            for name in table.attributes
            if _names_clusters(name)
            and 1 < table.frame[name].n_unique() < table.frame["case"].n_unique()
        ]
    return Provenance(warnings=tuple(warnings))


def _names_clusters(name: str) -> bool:
    rest = _CLUSTER_WORDS.sub("", bare(name))
    return rest != bare(name) and not _USUAL_ATTRIBUTES.search(rest)


def _groups_rows(table: Table, name: str) -> bool:
    """Whether a column splits the rows into a few large groups, as readers would."""
    if _USUAL_ATTRIBUTES.search(plain(name).replace("image", "")) and "read" not in plain(name):
        return False
    column = table.frame[name]
    if column.has_nulls() or not 1 < column.n_unique() <= min(MOST_GROUPS, len(table) // 4):
        return False
    return not _follows_the_outcome(table, name)


def _follows_the_outcome(table: Table, name: str) -> bool:
    """Whether a column is a call, or restates the truth or the rating.

    To split a classifier's cases by its own prediction would bias every area.
    """
    if CALL_NAME.search(plain(name)) or re.search("correct|error|label|class", plain(name)):
        return True
    frame = table.frame
    if "truth" in table and frame.select(name, "truth").n_unique() == frame[name].n_unique():
        return True
    if "rating" not in table or not frame["rating"].dtype.is_numeric():
        return False
    ranges = frame.group_by(name).agg(low=pl.min("rating"), high=pl.max("rating")).sort("low")
    return bool((ranges["high"][:-1] < ranges["low"][1:]).all())


def as_argument(name: str) -> str:
    """Write a name as it would be typed in a shell."""
    return name if re.fullmatch(r"[\w.,-]+", name) else f'"{name}"'


def hint_for_repeat(table: Table, earlier: int, later: int) -> str:
    """Point to a further column that tells two rows apart, which may be their reader."""
    differing = [
        (table.frame[name].n_unique(), name)
        for name in table.attributes
        if table.cell(earlier, name) != table.cell(later, name)
        and not CALL_NAME.search(plain(name))
    ]
    if not differing or min(differing)[0] > MOST_GROUPS:
        return ""
    name = min(differing)[1]
    role = "reader" if "reader" not in table else "modality"
    return (
        f" The two rows differ in {name!r}; if that is the reader or the modality, say so: "
        f"--column {role}={as_argument(name)}."
    )
