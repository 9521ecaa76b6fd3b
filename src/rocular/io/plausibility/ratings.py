"""Ratings tables that are well formed, but may not mean what their headings say."""

import re

import numpy as np
import polars as pl

from rocular.data.arrays import Flags, Floats, Indices
from rocular.errors import RocularError
from rocular.io.answers import classes_if_known
from rocular.io.columns import READER_HEADING, TRUTH, bare, plain, quoted
from rocular.io.plausibility.columns import CALL_NAME
from rocular.io.prepare.labels import MOST_GROUPS, without_padding
from rocular.io.table import Labels, Table
from rocular.options.reading import TableOptions

_OTHER_TRUTHS = (*TRUTH.fallbacks, "pathology", "histology", "biopsy", "reference")
# A rating of suspicion orders the reader's own calls almost perfectly, and confidence in a call
# hardly at all.
_LEAST_AGREEMENT = 0.8
_FEWEST_BLANKS = 5


def refuse_unpaired_cases(table: Table, pair: Indices, case: Labels, options: TableOptions) -> None:
    """Refuse case labels that would, by a slip, hide that the same case was read again."""
    if not pair.any():
        return
    heading = table.headings.get("case", "")
    may_number_rows = plain(heading) in ("id", "recordid") and not options.settles("case")
    if may_number_rows and len(case.names) == len(table):
        raise RocularError(
            f"{table.name}: the column {heading!r} differs on every row, so it may number the "
            "rows and not the cases. Name the case column with `columns=dict(case='NAME')`, which "
            f"is {heading} if no case was read twice."
        )
    if options.exact_labels or not case.names.str.contains(r"^\D*0[0-9]+$").any():
        return
    number = without_padding(case.names)
    twins = number.is_duplicated().to_numpy()[case.codes]
    rows = pl.DataFrame({"pair": pair[twins], "number": number.gather(case.codes[twins])})
    # One who read both 007 and 7 shows that they are two cases.
    if not rows.is_duplicated().any():
        table.refuse(
            twins & (number != case.names).to_numpy()[case.codes],
            "case {case} is on other rows without its zeros, which may have been dropped. "
            "Write them alike, or give `exact_labels=True` if they are different cases.",
        )


def refuse_rival_truth(table: Table, diseased: Flags, options: TableOptions) -> None:
    """Refuse a truth with a vague heading, such as 'label', that a like column contradicts."""
    heading = table.headings.get("truth", "")
    if options.settles("truth") or bare(heading) not in TRUTH.fallbacks:
        return
    for name in table.attributes:
        rival = classes_if_known(table, name) if bare(name) in _OTHER_TRUTHS else None
        if rival is not None and np.any(rival != diseased):
            raise table.error(
                int(np.argmax(rival != diseased)),
                f"{heading!r} and {name!r} disagree, and either could be the truth. Choose with "
                "`columns=dict(truth='NAME')`.",
            )


def refuse_confidence_in_call(table: Table, ratings: Floats, options: TableOptions) -> None:
    """Refuse a rating that is high for a sure 'no' as well as for a sure 'yes'."""
    heading, rated = table.headings.get("rating", ""), ~np.isnan(ratings)
    names = [name for name in table.frame.columns if CALL_NAME.search(plain(name))]
    if not names or plain(heading) in ("", "rating") or options.settles("rating"):
        return
    values = ratings[rated]
    if "conf" not in plain(heading) and not 0.5 <= values.min() <= values.max() <= 1:
        return
    for name in names:
        called = classes_if_known(table.subset(np.flatnonzero(rated)), name)
        if called is not None and _agreement(values[~called], values[called]) < _LEAST_AGREEMENT:
            raise RocularError(
                f"{table.name}: {heading!r} is often as high where {table.headings[name]!r} says "
                "no as where it says yes, so it may be confidence in the call. Make one scale "
                "from surely no to surely yes, by negating it where the call is no. If it is "
                f"such a scale already, give `columns=dict(rating={heading!r})`."
            )


def _agreement(low: Floats, high: Floats) -> float:
    """The share of pairs in which `high` is higher, with ties as halves; 1 if there are none."""
    if not len(low) or not len(high):
        return 1.0
    low = np.sort(low)
    below = np.searchsorted(low, high) + np.searchsorted(low, high, "right")
    return float(below.mean() / (2 * len(low)))


def refuse_call_as_rating(table: Table, ratings: Floats, options: TableOptions) -> None:
    """Refuse a classifier's predicted class as the rating where its score is there too."""
    heading = table.headings.get("rating", "")
    scores = [name for name in table.attributes if re.search("prob|score|conf|logit", plain(name))]
    if "pred" not in plain(heading) or not scores or options.settles("rating"):
        return
    if len(np.unique(ratings[~np.isnan(ratings)])) <= 2:
        raise RocularError(
            f"{table.name}: {heading!r} holds only the predicted class, and {scores[0]!r} may be "
            f"the rating. Choose with `columns=dict(rating={scores[0]!r})` or "
            f"`columns=dict(rating={heading!r})`."
        )


def refuse_ratings_of_recalls_only(table: Table, ratings: Floats, *, reversed_scale: bool) -> None:
    """Refuse blanks that follow a negative call: to leave them out would keep only the doubtful."""
    unrated = np.isnan(ratings)
    if "decision" not in table or unrated.sum() < _FEWEST_BLANKS:
        return
    decided = table.frame["decision"].is_not_null().to_numpy()
    if not decided.any():
        return
    calls = classes_if_known(table.subset(np.flatnonzero(decided)), "decision")
    if calls is None or not calls.any():
        return
    recalled = np.zeros(len(table), bool)
    recalled[decided] = calls
    # Where every decision is a recall, a blank one may be the other call.
    cleared = ~decided if calls.all() else decided & ~recalled
    blanks = unrated & cleared
    if (
        blanks.sum() < _FEWEST_BLANKS
        or blanks[cleared].mean() <= 0.1 + 2 * unrated[recalled].mean()
    ):
        return
    # A 0 would be taken for an incomplete BI-RADS assessment.
    least = (np.floor(np.nanmin(ratings)) - 1 or 0.5) * (-1 if reversed_scale else 1)
    unread = " with `where='decision!='`" if np.any(unrated & ~decided & ~cleared) else ""
    raise table.error(
        int(blanks.argmax()),
        f"the rating is blank after a negative call, as on {blanks.sum():,} rows in all, so it "
        "may have been asked only after a recall. Rate the blanks below all the others, by "
        f"`recode='rating:={least:g}'`{unread}; or leave those rows out with `where='rating!='`.",
    )


def rating_warnings(table: Table, options: TableOptions) -> list[str]:
    """Warn of ratings that may be something else, and of columns that may be the ratings."""
    heading, warnings = table.headings.get("rating", ""), []
    if not options.settles("rating"):
        readers = [name for name in table.attributes if READER_HEADING.search(name)]
        if heading and readers and "reader" not in table:
            warnings.append(
                f"{heading!r} was taken as the only rating. If {quoted(readers)} hold ratings, "
                "list every such column with `reader_columns=` or `modality_columns=`."
            )
    warnings += [
        f"cases whose {name!r} says that they were used for training were counted with the "
        "others, which flatters a model. Keep only the test cases with `where=`, or give `by=`."
        for name in table.attributes
        if _mixes_in_training(table.frame[name])
    ]
    return [f"{table.name}: {warning}" for warning in warnings]


def _mixes_in_training(column: pl.Series) -> bool:
    if plain(column.name) not in ("split", "set", "subset", "partition", "dataset"):
        return False
    values = column.unique().cast(pl.String).str.to_lowercase()
    return 1 < len(values) <= MOST_GROUPS and values.is_in(["train", "training"]).any()
