"""The Rasch fit: beside the open fitters that are installed, and as the table grows."""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from harness import best_time, installed, report, run_r, time_and_memory

import rocular
from rocular.data.responses import Responses
from rocular.rasch_model.fit import fit_rasch

# Each gives difficulties and abilities with their standard errors, and leaves the first in `b`.
R_FITTERS = {
    "psychotools": "m <- raschmodel(x); personpar(m); b <- coef(itempar(m))",
    "eRm": "m <- RM(x); person.parameter(m); b <- -m$betapar",
    "TAM": "m <- tam.mml(x, verbose = FALSE); tam.wle(m, progress = FALSE); b <- m$xsi$xsi",
}
TIMED_IN_R = """
x <- as.matrix(read.csv(args[1]))
seconds <- Inf
for (run in 1:3) seconds <- min(seconds, system.time({{ {} }})[["elapsed"]])
result <- list(seconds = seconds, difficulties = unname(b - mean(b)))
"""


def make_scores(persons, items):
    rng = np.random.default_rng(items)
    logits = rng.normal(size=(persons, 1)).astype("f4") - rng.normal(size=items).astype("f4")
    return (rng.logistic(size=logits.shape) < logits).view(np.int8)


def with_girth(scores):
    import girth

    fit = girth.rasch_mml(scores.T)
    girth.ability_eap(scores.T, fit["Difficulty"], np.ones(scores.shape[1]))


def with_raschpy(scores):
    import pandas
    import raschpy

    model = raschpy.SLM(pandas.DataFrame(scores))
    model.calibrate()
    model.person_estimates()


def beside_peers(scratch):
    scores = make_scores(2_000, 50).astype(int)
    labels = [pl.Series(np.arange(size)) for size in scores.shape]
    fit = best_time(lambda: fit_rasch(Responses.from_matrix(*labels, scores), "cmle"), 300)
    whole = best_time(lambda: rocular.rasch(scores), 300)
    # These two give no standard errors or misfit, so the fit alone is the like task.
    for name, peer in (("girth", with_girth), ("raschpy", with_raschpy)):
        theirs = best_time(lambda peer=peer: peer(scores), 20) if installed(name) else None
        report(f"Rasch fit, 2,000 × 50 / {name}", fit, theirs, "≥ 10")
        report(f"`rasch` with misfit and tables, 2,000 × 50 / {name}", whole, theirs, "≥ 1")

    ours = rocular.rasch(scores).difficulties["value"]
    pl.DataFrame(scores).write_csv(scratch / "wide.csv")
    for name, code in R_FITTERS.items():
        peer = run_r(name, TIMED_IN_R.format(code), scratch / "wide.csv")
        if peer:
            # TAM maximises the marginal likelihood, which agrees only closely.
            reach = 0.02 if name == "TAM" else 1e-3
            np.testing.assert_allclose(ours, peer["difficulties"], atol=reach)
        theirs = peer and peer["seconds"]
        report(f"`rasch` with misfit and tables, 2,000 × 50 / {name}", whole, theirs, "≥ 10")


def write_answers(path, scores, share):
    """One answer to a row, with this share of the answers kept."""
    person, item = np.nonzero(np.random.default_rng(0).random(scores.shape) < share)
    pl.DataFrame({"person": person, "item": item, "score": scores[person, item]}).write_csv(path)
    return [sys.executable, "-m", "rocular", "rasch", path]


def as_it_grows(scratch):
    tables = make_scores(100, 100_000), make_scores(100, 10_000)
    for kind, share in (("complete", 1.0), ("a tenth missing", 0.9)):
        gaps = np.random.default_rng(0).random(tables[0].shape) >= share
        masked = [np.ma.array(t, mask=gaps[:, : t.shape[1]]) for t in tables]
        times = [best_time(lambda table=table: rocular.rasch(table), 2) for table in masked]
        report(f"`rasch`, {kind}, 100 × 100,000 / 100 × 10,000", *times, "≤ 12")
        command = write_answers(scratch / "long.csv", tables[0], share)
        ((_, memory),) = time_and_memory(command, repeats=1)
        report(
            f"`rocular rasch`, {kind}, 100 × 100,000: peak memory / 1 GB", memory, 1024, "≤ 1", "MB"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", rocular.RocularWarning)
    with tempfile.TemporaryDirectory() as folder:
        beside_peers(Path(folder))
        as_it_grows(Path(folder))
