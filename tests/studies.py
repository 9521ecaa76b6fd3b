"""Studies for the tests: two stored ones, both simulated, and random ones made on demand."""

from pathlib import Path

import numpy as np
import polars as pl

DATA = Path(__file__).parent / "data"
RATINGS = DATA / "ratings.csv"
MARKS = DATA / "marks"


def ratings_table():
    """Two modalities, four readers, 22 non-diseased and 18 diseased cases, rated 1 to 5."""
    return pl.read_csv(RATINGS)


def marks_tables():
    """Three modalities, four readers, 18 non-diseased and 16 diseased cases, unequal weights."""
    return pl.read_csv(MARKS / "truth.csv"), pl.read_csv(MARKS / "marks.csv")


def random_marks(seed, *, cases=14, readers=3, unread=0.0, clusters=None):
    """Truth, marks and readings as lists of rows, with ties, misses and unmarked cases."""
    rng = np.random.default_rng(seed)
    truth, marks, readings = [], [], []
    for case in range(cases):
        weights = rng.dirichlet(np.ones(rng.integers(1, 4))) if case % 2 else []
        extra = {"cluster": int(rng.integers(clusters))} if clusters else {}
        for lesion, weight in list(enumerate(weights, 1)) or [(0, 0.0)]:
            truth.append({"case": case, "lesion": lesion, "weight": weight, **extra})
        for modality in "AB":
            for reader in range(1, readers + 1):
                if rng.random() < unread:
                    continue
                read = {"modality": modality, "reader": str(reader), "case": case}
                readings.append(read)
                found = [n for n in range(1, len(weights) + 1) if rng.random() < 0.7]
                for lesion in found + [0] * rng.poisson(0.8):
                    rating = float(rng.integers(-4, 4) + 2 * (lesion > 0))
                    marks.append({**read, "lesion": lesion, "rating": rating})
    return truth, marks, readings


def frames(*tables):
    return [pl.DataFrame(rows) for rows in tables]
