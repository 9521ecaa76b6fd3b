"""How far each estimator of `rocular rasch` stretches the gap between two simulated classifiers.

Usage: python benchmarks/rasch_bias.py [TABLES]

The first two classifiers differ by 1 logit. Any others have standard normal abilities, and the
500 items have normal difficulties with a standard deviation of 1.5.
"""

import sys
import warnings

import numpy as np

import rocular

ITEMS, GAP = 500, 1.0
DESIGNS = ((2, 0.0), (3, 0.0), (5, 0.0), (20, 0.0), (5, 0.4))


def gap_and_coverage(classifiers, missing, estimator, tables):
    rng, found = np.random.default_rng(1), []
    for _ in range(tables):
        abilities = np.append([-GAP / 2, GAP / 2], rng.normal(size=classifiers - 2))
        logits = abilities[:, None] - rng.normal(0, 1.5, ITEMS)
        right = rng.logistic(size=logits.shape) < logits
        scores = np.where(rng.random(logits.shape) < missing, np.nan, right)
        pair = rocular.rasch(scores, estimator=estimator).differences.row(0, named=True)
        found.append((pair["value"], pair["lower"] <= GAP <= pair["upper"]))
    return np.mean(found, axis=0)


def main(tables):
    print("| Classifiers | Missing | Gap, `cmle` | Coverage | Gap, `jmle` | Coverage |")
    print("|--:|--:|--:|--:|--:|--:|")
    for classifiers, missing in DESIGNS:
        figures = [
            gap_and_coverage(classifiers, missing, each, tables) for each in ("cmle", "jmle")
        ]
        cells = " | ".join(f"{gap:.2f} | {covered:.1%}" for gap, covered in figures)
        print(f"| {classifiers} | {missing:.0%} | {cells} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", rocular.RocularWarning)
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
