"""Slow twins of the fast paths, written straight from the definitions on lists of rows."""

import math
from itertools import pairwise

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


def left_out(compute, truth, cases, sample=None):
    """The figure without each cluster, or each case, of the whole study or a sample of it."""
    group = {row["case"]: row.get("cluster", row["case"]) for row in truth}
    return np.array(
        [
            compute([case for label, case in cases.items() if group[label] != omitted])
            for omitted in sorted({group[row["case"]] for row in sample or truth})
        ]
    )


def jackknife_covariance(left_out_values):
    count = np.shape(left_out_values)[1]
    return np.cov(left_out_values, ddof=0) * (count - 1)


def points(kind, cases):
    """A curve's operating points from (0, 0), one threshold at a time."""
    healthy = [highest(case) for case in cases if not case[1]]
    if kind == "froc":
        xs = [rating for false, _ in cases for rating in false]
        ys = [(1, y) for _, lesions in cases for _, y in lesions if y > UNMARKED]
        x_total, y_total = len(cases), sum(len(lesions) for _, lesions in cases)
    elif kind == "lroc":
        tops = [(max(y for _, y in c[1]), max(c[0], default=UNMARKED)) for c in cases if c[1]]
        xs, ys = healthy, [(psi(false, true), true) for true, false in tops if true > UNMARKED]
        x_total, y_total = len(healthy), len(tops)
    else:
        xs, ys = sides(kind, cases)
        x_total, y_total = len(xs), sum(w for w, _ in ys)
    return [(0.0, 0.0)] + [
        (sum(x >= cut for x in xs) / x_total, sum(w for w, y in ys if y >= cut) / y_total)
        for cut in sorted({*xs, *(y for _, y in ys)}, reverse=True)
    ]


def height(curve, where, pick=max):
    """The highest, or lowest, y at which a curve meets a vertical line. It ends level."""
    exact = [y for x, y in curve if math.isclose(x, where)]
    crossing = [
        y0 + (y1 - y0) * (where - x0) / (x1 - x0)
        for (x0, y0), (x1, y1) in pairwise(curve)
        if x0 < where < x1
    ]
    return pick(exact or crossing or [curve[-1][1]])


def area_to(curve, where):
    kept = [(x, y) for x, y in curve if x < where - 1e-12] + [(where, height(curve, where, min))]
    return sum((x1 - x0) * (y0 + y1) / 2 for (x0, y0), (x1, y1) in pairwise(kept))


def kernels(metric, cases):
    """Σ w·ψ for each pair of a non-diseased and a diseased case, and each diseased case's Σ w."""
    x = {label: sides(metric, [case])[0][0] for label, case in cases.items() if not case[1]}
    y = {label: sides(metric, [case])[1] for label, case in cases.items() if case[1]}
    return {
        (i, j): (sum(w * psi(x[i], rating) for w, rating in y[j]), sum(w for w, _ in y[j]))
        for i in x
        for j in y
    }


def unbiased_covariance(metric, one, other):
    a, b = kernels(metric, one), kernels(metric, other)
    distinct = [(a[p], b[q]) for p in a for q in b if p[0] != q[0] and p[1] != q[1]]
    mean = sum(p[0] * q[0] for p, q in distinct) / sum(p[1] * q[1] for p, q in distinct)
    return figure(metric, [*one.values()]) * figure(metric, [*other.values()]) - mean
