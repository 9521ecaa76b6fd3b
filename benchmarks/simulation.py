"""Simulating and testing a 2 × 5 × 200 FROC study: beside RJafroc, and on two workers."""

from harness import best_time, report, run_r

import rocular

# RJafroc takes λ and ν as they are here. Its readings are uncorrelated, which is less work.
RJAFROC = """
once <- function(seed) {
  per_case <- sample(1:3, 100, replace = TRUE, prob = c(0.6, 0.3, 0.1))
  study <- SimulateFrocDataset(mu = 1.5, lambda = 1, nu = 0.8, zeta1 = -Inf, I = 2, J = 5,
                               K1 = 100, K2 = 100, perCase = per_case, seed = seed)
  St(study, FOM = "wAFROC", analysisOption = "RRRC")
}
result <- list(seconds = min(sapply(1:7, function(seed) system.time(once(seed))[["elapsed"]])))
"""

STUDY = {"readers": 5, "cases": 200, "mu": 1.5, "lam": 1.0, "nu": 0.8, "progress": False}


def run(studies, workers):
    return rocular.monte_carlo(studies=studies, workers=workers, **STUDY)


def main():
    ours = best_time(lambda: run(500, 1), 3) / 500
    peer = run_r("RJafroc", RJAFROC)
    what = "Simulate and test a 2 × 5 × 200 FROC study / RJafroc"
    report(what, ours, peer and peer["seconds"], "≥ 100")

    # One run each, so that two workers pay for starting their processes.
    results = {}
    two, one = (
        best_time(lambda n=workers: results.update({n: run(10_000, n)}), 1) for workers in (2, 1)
    )
    assert results[1].outcomes.equals(results[2].outcomes)
    report("10,000 such studies, two workers / one", two, one, "≥ 1.6")


if __name__ == "__main__":
    main()
