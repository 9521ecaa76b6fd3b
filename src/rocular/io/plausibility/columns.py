"""Further columns that may not be the mere attributes that they are taken for."""

import re
from collections import Counter

import numpy as np
import polars as pl

from rocular.data.arrays import Floats
from rocular.data.provenance import Provenance
from rocular.data.study import Truth
from rocular.errors import RocularError
from rocular.io.answers import classes_if_known
from rocular.io.columns import TRUTH, Column, bare, candidates, plain, quoted
from rocular.io.numbers import parse_numbers
from rocular.io.plausibility.readers import SUMMARY_NAME, SYSTEM_NAME
from rocular.io.prepare.labels import MOST_GROUPS, could_have_clusters
from rocular.io.table import Table
from rocular.options.reading import TableOptions
from rocular.words import count_of, listing

_USUAL_ATTRIBUTES = re.compile(
    "site|cent(er|re)|hospital|institution|country|sex|gender|age|race|ethnic|density|scanner|"
    "vendor|manufacturer|fold|split|size|diameter|stage|date|time|note|comment|patient|subject"
)
# A classifier's own output, which must not be mistaken for a modality.
CALL_NAME = re.compile("pred|decision|diagnosis|call$")
NOT_A_RATING = re.compile(
    r"time|(?<![a-z])(secs?|seconds|side|name|age)(?![a-z])|date|decision|recall|size|label|pred|"
    r"class|density|location|comment|note|version|quality|\(column",
    re.IGNORECASE,
)
_KEY = Column(
    "key",
    ("answer", "answer key", "correct answer", "gold", "truth", *TRUTH.synonyms),
    fallbacks=("label", "class", "target"),
)
_COVARIATE = re.compile(
    "(is)?(female|male|sex|gender|group|arm|treated|treatment|control|cohort|site|age|year|"
    "native|passed|expert|trainee|truth|diseased|total)"
)
_TRUTH_NAMES = (TRUTH.name, *TRUTH.synonyms, "diseased", "label", "class")
_CLUSTER_WORDS = re.compile("cluster|patient|subject|participant|person|mrn|pid|pat$|pt$")


def is_usual_attribute(name: str) -> bool:
    """Whether a word of this heading names something that is commonly known of a case."""
    return any(map(_USUAL_ATTRIBUTES.match, re.findall("[a-z]+", name.casefold())))


def grouping_warnings(table: Table, options: TableOptions) -> Provenance:
    """Warn of further columns that may be the modality, reader or cluster that a table lacks."""
    warnings = []
    known = {column.name for column in table.known}
    absent = [
        name
        for name in ("modality", "reader")
        if name in known and name not in table and not options.settles(name)
    ]
    if absent and (suspects := [name for name in table.attributes if _groups_rows(table, name)]):
        warnings.append(
            f"{table.name} has no {listing(absent, 'or')} column, so its rows were pooled over "
            f"{quoted(suspects)}. If that is the {listing(absent, 'or')}, say so: "
            f"`columns=dict({absent[0]}={suspects[0]!r})`."
        )
    if could_have_clusters(table, options):
        warnings += [
            f"{table.name}: cases were taken as independent, though some share a {name!r}. If "
            f"that makes a cluster, give `columns=dict(cluster={name!r})`."
            for name in table.attributes
            if (_names_clusters(name) or name == table.heading("case").partition("+")[0])
            and plain(name) != plain(getattr(options, "unit", None) or "")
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


def hint_for_repeat(table: Table, earlier: int, later: int) -> str:
    """Say what would tell two rows of one reading apart, by the further columns they differ in."""
    differing = sorted(
        (table.frame[name].n_unique(), name)
        for name in table.attributes
        if table.cell(earlier, name) != table.cell(later, name)
        and not CALL_NAME.search(plain(name))
    )
    groupings = [name for values, name in differing if values <= MOST_GROUPS]
    if (
        table.origins is not None
        and table.origins[earlier] != table.origins[later]
        and "lesion" not in table
    ):
        return (
            " To make each file or sheet a reader, give `sheets_as='reader'`; or likewise a "
            "modality."
        )
    if not groupings:
        return " Keep one row, or give `average_repeats=True`." if "lesion" not in table else ""
    name, case = groupings[0], table.heading("case")
    remedies = [
        f"if it is the {role}, give `columns=dict({role}={name!r})`"
        for role in ("reader", "modality")
        if role not in table
    ]
    if "modality" in table:
        both = f"{table.heading('modality')}+{name}"
        remedies.append(f"if it is a further factor, give `columns=dict(modality={both!r})`")
    remedies.append(
        f"if it is part of the case, as a side is, give `columns=dict(case={f'{case}+{name}'!r})`"
    )
    remedies.append(f"to keep one part, give `where={f'{name}={table.cell(earlier, name)}'!r}`")
    if "lesion" not in table:
        remedies.append("for true repeats, give `average_repeats=True`")
    return f" The rows differ in {quoted(groupings)}. For {name!r}: {'; '.join(remedies)}."


def refuse_possible_ratings(table: Table, rated: list[str], others: list[str]) -> None:
    """Refuse to leave out a column on the ratings' own scale, such as that of one 'Dr Page'."""

    def values(names: list[str]) -> Floats:
        parsed = (parse_numbers(table.frame[n], decimal_comma=True, categories=True) for n in names)
        numbers = np.concatenate([each for each, _ in parsed])
        return np.asarray(numbers[np.isfinite(numbers)])

    scale = values(rated)
    lowest, highest = scale.min(initial=np.inf), scale.max(initial=-np.inf)
    for name in others:
        if is_usual_attribute(name) or NOT_A_RATING.search(name) or SUMMARY_NAME.search(name):
            continue
        own = values([name])
        if SYSTEM_NAME.search(name) or np.mean((lowest <= own) & (own <= highest)) > 0.75:
            raise RocularError(
                f"{table.name}: {name!r} may hold ratings, as {quoted(rated)} do. List every "
                "column of ratings, with or without it, in `reader_columns=` or "
                "`modality_columns=`."
            )


def refuse_answer_key(table: Table) -> None:
    """Beside the true answer, 0 and 1 may be the answers given and not marks for being right."""
    if found := candidates(table.attributes, [_KEY], {})["key"]:
        raise RocularError(
            f"{table.name} has the column {table.attributes[found[0]]!r}, so its responses may be "
            "answers and not marks. Write 1 for right and 0 for wrong, and delete that column."
        )


def refuse_covariates(table: Table, side: str) -> None:
    """Refuse a column of 0 and 1, such as 'female', that describes the rows and is no answer."""
    stems = Counter(re.sub("[0-9]+[a-z]?$", "#", plain(name)) for name in table.attributes)
    in_series = sum(count for stem, count in stems.items() if stem.endswith("#") and count > 1)
    # Persons have all sorts of names, but items are mostly numbered alike.
    numbered = side == "person" and in_series >= max(3, len(table.attributes) / 2)
    for name in table.attributes:
        if _COVARIATE.fullmatch(plain(name)) or (numbered and not re.search("[0-9]", name)):
            raise RocularError(
                f"{table.name}: the column {name!r} may describe each {side}, and not hold "
                "answers. Delete it, or if it does hold answers, add a number to its heading."
            )


def contradicted_truth(table: Table, truth: Truth) -> Provenance:
    """Warn if the list calls a case diseased that has no lesion, as when a mask was forgotten."""
    names = [name for name in table.attributes if plain(name) in map(plain, _TRUTH_NAMES)]
    if not names or (said := classes_if_known(table, names[0])) is None:
        return Provenance()
    differs = said != truth.diseased[table.labels("case").codes]
    if not differs.any():
        return Provenance()
    example = table.cell(int(differs.argmax()), "case")
    warning = (
        f"{table.name}: the column {names[0]!r} disagrees with the lesions on "
        f"{count_of(int(differs.sum()), 'case')}, such as {example!r}. A case was "
        "taken as diseased only if it has a lesion."
    )
    return Provenance(warnings=(warning,))
