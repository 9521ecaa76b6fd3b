"""Reproduce Tables 1 to 3 and Figures 1 and 2 of Chakraborty's article on the search model.

Chakraborty DP. Recent developments in imaging system assessment methodology, FROC analysis and
the search model. Run it with a folder for the figures: `python search_model_article.py figures`.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

import rocular

# The article's simulated reading, as counts of the ratings 0 (no mark) to 6.
FALSE_MARKS = [0, 9, 16, 20, 5, 13, 8]
LESIONS = [48, 5, 5, 6, 5, 5, 24]
NON_DISEASED_CASES = [32, 0, 4, 8, 1, 3, 2]
DISEASED_CASES = [13, 2, 5, 4, 2, 4, 20]

# The article gives 98 lesions in 50 cases, but not how they are spread.
SIMULATED_READER = rocular.SearchModel(mu=1.73, lam=1.29, nu=0.617, lesions={1: 2, 2: 48})

# The reader of Figure 2: non-diseased and diseased cases by highest rating, from 0 (no mark) to 5.
# The article does not print them. They are those of reader 1 in RJafroc's dataset01.
READER = {
    "(a) tomosynthesis": ([32, 46, 10, 3, 3, 2], [10, 14, 14, 17, 17, 17]),
    "(b) mammography": ([32, 37, 13, 11, 2, 1], [17, 19, 21, 18, 9, 5]),
}
CASES_WITH_ONE_AND_TWO_LESIONS = (83, 6)


def descending(counts):
    return np.repeat(np.arange(len(counts)), counts)[::-1].tolist()


def article_study():
    """Marks that have the article's counts, which does not print the marks themselves."""
    truth = [(case, 0) for case in range(50)]
    truth += [(case, lesion) for case in range(50, 100) for lesion in (1, 2)[: 1 + (case < 98)]]
    hits, false_marks = descending([0, *LESIONS[1:]]), descending(FALSE_MARKS)
    marks = []
    # First each case gets its highest mark: a hit where one with that rating is left.
    highest = descending(NON_DISEASED_CASES) + descending(DISEASED_CASES)
    for case, rating in enumerate(highest):
        if rating:
            is_hit = case >= 50 and rating in hits
            (hits if is_hit else false_marks).remove(rating)
            marks.append((case, int(is_hit), rating))
    # The other marks go where they are outranked, from the most suspicious case down.
    marks += [(50 + at, 2, rating) for at, rating in enumerate(hits)]
    marks += [(50 + at % 20, 0, rating) for at, rating in enumerate(false_marks)]
    return rocular.from_marks(
        pl.DataFrame(truth, ["case", "lesion"], orient="row"),
        pl.DataFrame(marks, ["case", "lesion", "rating"], orient="row"),
    )


def figure_1(curves):
    """The operating points, and the curves that the simulation's own parameters predict."""
    figure = Figure(figsize=(10.5, 3.7), layout="constrained")
    for ax, letter, (kind, result) in zip(
        figure.subplots(1, 3), "abc", curves.items(), strict=True
    ):
        points = result.curves.explode("x", "y", "thresholds").drop_nulls("thresholds")
        x, y = SIMULATED_READER.curve(kind)
        ax.plot(x, y, color="#0072B2")
        if kind != "froc":
            ax.plot([x[-1], 1], [y[-1], 1], ":", color="#0072B2")
        ax.plot(points["x"], points["y"], "o", color="black", markersize=4)
        ax.set(xlabel="NLF" if kind == "froc" else "FPF", ylabel="TPF" if kind == "roc" else "LLF")
        ax.set(
            title=f"({letter}) {kind.upper()}", xlim=(0, max(x[-1], 1)), ylim=(0, 1), box_aspect=1
        )
    return figure


def figure_2_fits():
    """The search model by the article's estimator, and PROPROC."""
    rows = [
        (modality, truth, rating, count)
        for modality, classes in READER.items()
        for truth, counts in enumerate(classes)
        for rating, count in enumerate(counts)
    ]
    return rocular.fit(
        pl.DataFrame(rows, ["modality", "truth", "rating", "count"], orient="row"),
        model=["search", "proproc"],
        estimator="constrained",
        lesions=CASES_WITH_ONE_AND_TWO_LESIONS,
    )


def main(folder):
    if any(folder.glob("figure-[12].png")):
        sys.exit(f"{folder} has the figures already. Delete them, or name another folder.")
    study = article_study()
    curves = {kind: rocular.curve(study, kind=kind) for kind in ("froc", "afroc", "roc")}
    for number, result in enumerate(curves.values(), 1):
        print(f"TABLE {number}\n{result}\n")
    fits = figure_2_fits()
    print(f"FIGURE 2\n{fits}")
    folder.mkdir(exist_ok=True)
    figure_1(curves).savefig(folder / "figure-1.png", dpi=300)
    rocular.write_plot(fits, folder / "figure-2.png")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "figures"))
