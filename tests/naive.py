"""Slow twins of the fast paths, written straight from the definitions on lists of rows."""

import math

import numpy as np

UNMARKED = -math.inf


def psi(x, y):
    return 1.0 if y > x else 0.5 if y == x else 0.0


def cases_of(truth, marks, readings, modality, reader):
    """One reading as {case: (ratings of false marks, [(weight, rating) of each lesion])}."""

    def own(rows):
        return [r for r in rows if (r["modality"], r["reader"]) == (modality, reader)]

    cases = {}
    for case in (row["case"] for row in own(readings)):
        here = [mark for mark in own(marks) if mark["case"] == case]
        rating = {mark["lesion"]: mark["rating"] for mark in here}
        lesions = [row for row in truth if row["case"] == case and row["lesion"]]
        cases[case] = (
            [mark["rating"] for mark in here if not mark["lesion"]],
            [(row["weight"], rating.get(row["lesion"], UNMARKED)) for row in lesions],
        )
    return cases


def highest(case):
    false, lesions = case
    return max([*false, *(rating for _, rating in lesions)], default=UNMARKED)


def sides(metric, cases):
    """The x values, and the (weight, y) values, of an area."""
    if metric == "auc":
        return [highest(c) for c in cases if not c[1]], [(1, highest(c)) for c in cases if c[1]]
    x = [max(false, default=UNMARKED) for false, lesions in cases if "1" in metric or not lesions]
    return x, [(w if metric[0] == "w" else 1, y) for _, lesions in cases for w, y in lesions]


def figure(metric, cases):
    """A figure of merit of a list of cases, in which a case may be repeated."""
    if metric == "sensitivity":
        return np.mean([highest(case) > UNMARKED for case in cases if case[1]])
    if metric == "specificity":
        return np.mean([highest(case) == UNMARKED for case in cases if not case[1]])
    if metric == "llf":
        return np.mean([y > UNMARKED for _, lesions in cases for _, y in lesions])
    if metric == "nlf":
        return np.mean([len(false) for false, _ in cases])
    xs, ys = sides(metric, cases)
    return sum(w * psi(x, y) for x in xs for w, y in ys) / (len(xs) * sum(w for w, _ in ys))


def left_out(compute, truth, cases):
    """The figure without each cluster, or each case, of the whole study."""
    group = {row["case"]: row.get("cluster", row["case"]) for row in truth}
    return np.array(
        [
            compute([case for label, case in cases.items() if group[label] != omitted])
            for omitted in sorted(set(group.values()))
        ]
    )


def jackknife_covariance(left_out_values):
    count = np.shape(left_out_values)[1]
    return np.cov(left_out_values, ddof=0) * (count - 1)
