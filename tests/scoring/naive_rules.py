"""Slow twins of the criteria and the rules: one mark and one lesion at a time.

Marks and lesions are dicts. A criterion gives a pair's gap, or None for a miss. A rule takes one
case of one reading, and gives each lesion's rating (None if missed) and each mark's fate.
"""

import itertools
import math


def _axes(row):
    return [axis for axis in "xyz" if axis in row or f"{axis}min" in row]


def centre(row):
    return [row[a] if a in row else (row[f"{a}min"] + row[f"{a}max"]) / 2 for a in _axes(row)]


def inside_radius(mark, lesion):
    distance = math.dist(centre(mark), centre(lesion))
    return distance if distance < lesion["diameter"] / 2 else None


def within(reach):
    def criterion(mark, lesion):
        distance = math.dist(centre(mark), centre(lesion))
        return distance if distance <= reach else None

    return criterion


def inside_box(mark, lesion):
    at = dict(zip("xyz", centre(mark), strict=False))
    inside = all(lesion[f"{a}min"] <= at[a] <= lesion[f"{a}max"] for a in at)
    return math.dist(centre(mark), centre(lesion)) if inside else None


def overlapping(least, *, of_mark=False):
    def size(box):
        return math.prod(box[f"{a}max"] - box[f"{a}min"] for a in _axes(box))

    def criterion(mark, lesion):
        shared = math.prod(
            max(
                0,
                min(mark[f"{a}max"], lesion[f"{a}max"]) - max(mark[f"{a}min"], lesion[f"{a}min"]),
            )
            for a in _axes(mark)
        )
        overlap = shared / (size(mark) if of_mark else size(mark) + size(lesion) - shared)
        return -overlap if overlap >= least else None

    return criterion


def _fates(marks, lesions, criterion, winners):
    def fate(at, mark):
        if at in winners:
            return "hit"
        return "duplicate" if any(criterion(mark, e) is not None for e in lesions) else "false"

    return [fate(at, mark) for at, mark in enumerate(marks)]


def _result(marks, lesions, criterion, mark_of):
    ratings = [marks[mark_of[n]]["rating"] if n in mark_of else None for n in range(len(lesions))]
    return ratings, _fates(marks, lesions, criterion, set(mark_of.values()))


def nearest(marks, lesions, criterion):
    """Ratings must differ within the case."""
    mark_of = {}
    for at in sorted(range(len(marks)), key=lambda at: -marks[at]["rating"]):
        gaps = {n: criterion(marks[at], lesion) for n, lesion in enumerate(lesions)}
        free = [n for n, gap in gaps.items() if gap is not None and n not in mark_of]
        if free:
            mark_of[min(free, key=gaps.get)] = at
    return _result(marks, lesions, criterion, mark_of)


def camelyon16(marks, lesions, criterion):
    mark_of = {}
    for n, lesion in enumerate(lesions):
        if hitting := [at for at, mark in enumerate(marks) if criterion(mark, lesion) is not None]:
            mark_of[n] = max(hitting, key=lambda at: marks[at]["rating"])
    return _result(marks, lesions, criterion, mark_of)


def luna16(marks, lesions, criterion):
    ratings = sorted((mark["rating"] for mark in marks), reverse=True)
    floor = ratings[100] if len(marks) > 100 else -math.inf
    found, fates = camelyon16([m for m in marks if m["rating"] > floor], lesions, criterion)
    return found, [fates.pop(0) if mark["rating"] > floor else "capped" for mark in marks]


def picai(marks, lesions, criterion):
    """Try every pairing."""
    choices = [
        [None, *(at for at, mark in enumerate(marks) if criterion(mark, lesion) is not None)]
        for lesion in lesions
    ]
    pairings = (
        {n: at for n, at in enumerate(chosen) if at is not None}
        for chosen in itertools.product(*choices)
    )
    best = max(
        (pairs for pairs in pairings if len(set(pairs.values())) == len(pairs)),
        key=lambda pairs: sum(1 - criterion(marks[at], lesions[n]) for n, at in pairs.items()),
    )
    return _result(marks, lesions, criterion, best)


def sensitivity(hits, false, lesions, cases, rate):
    """Walk the FROC curve to a rate: interpolated, atop a vertical step, level past the end."""
    x = y = 0.0
    for threshold in sorted({*hits, *false}, reverse=True):
        next_x = sum(rating >= threshold for rating in false) / cases
        next_y = sum(rating >= threshold for rating in hits) / lesions
        if next_x > rate:
            return y + (next_y - y) * (rate - x) / (next_x - x)
        x, y = next_x, next_y
    return y


def pieces(voxels):
    """Split a set of coordinates into connected sets, by flooding."""
    left, found = set(voxels), []
    while left:
        piece, edge = set(), [left.pop()]
        while edge:
            piece.add(at := edge.pop())
            near = left & set(itertools.product(*((a - 1, a, a + 1) for a in at)))
            left -= near
            edge += near
        found.append(frozenset(piece))
    return found
