"""Make docs/validation.md: the size, coverage and power of the test, by simulation."""

import sys
import warnings
import zlib
from functools import partial
from pathlib import Path

import click
import jinja2
import numpy as np
import polars as pl
import validation_rows as rows
from scipy import special

import rocular
from rocular.api.analyze.question import Question
from rocular.api.metrics import choose_metric
from rocular.api.power.pilot import pilot_basis
from rocular.api.simulate.scenario import choose_scenario
from rocular.empirical.metrics import Settings
from rocular.inference.power import PlannedTest, power_of
from rocular.inference.power_sizes import middle_range
from rocular.simulation.layout import SYSTEM
from rocular.simulation.runner import repeat

HERE = Path(__file__).parent
STUDIES = 10_000
# So large that its own error moves a predicted power by only about 0.01.
LARGE_PILOT = {"readers": 600, "cases": 4_000}
OF_THE_PLAN = ("readers", "cases", "effect", "margin", "fixed", "blocks", "prevalence")
SIZE_LIMITS, POWER_TOLERANCE = (0.04, 0.06), 0.05


def seed_of(name):
    """A row's seed follows from its name, so no one picks it after seeing the result."""
    return zlib.crc32(name.encode())


def size_in_theory(outcomes, scatter_df):
    """The size of Hillis's test if the figures were exactly normal and their covariances known.

    Only the readers' scatter is then random, as a chi-square. The studies supply its mean, and
    that of the rest of the variance.
    """
    variance, df = outcomes["se"].to_numpy() ** 2, outcomes["df"].to_numpy()
    scatter = np.nanmean(variance * np.sqrt(scatter_df / df))
    total = np.nanmean(variance)
    drawn = scatter * special.chdtri(scatter_df, (np.arange(20_000) + 0.5) / 20_000) / scatter_df
    estimated = drawn + total - scatter
    critical = special.stdtrit(scatter_df * (estimated / drawn) ** 2, 0.975)
    return float(np.mean(2 * special.ndtr(-critical * np.sqrt(estimated / total))))


def null_row(simulate, name, options):
    result = simulate(name, options)
    readers, outcomes = result.options["readers"], result.outcomes
    panels = 2 if options.get("design") == "readers-in-modalities" else 1
    difference, mean = result.estimates.rows(named=True)
    too_high = int((outcomes["mean_lower"] > mean["true"]).sum())
    return {
        "name": name,
        "readers": readers,
        "size": result.rejection_rate,
        "theory": size_in_theory(outcomes, panels * (readers - 1)),
        "se_over_sd": difference["se"] / difference["sd"],
        "coverage": result.coverage,
        "mean_coverage": result.mean_coverage,
        "too_high": too_high,
        "too_low": int((outcomes["mean_upper"] < mean["true"]).sum()),
    }


def split_options(options):
    """Give the options of `power`, and those that draw a crossed, half-diseased pilot for it."""
    plan = {name: options[name] for name in OF_THE_PLAN if name in options}
    model = {name: value for name, value in options.items() if name not in plan}
    system = SYSTEM if options.get("design") == "standalone" else None
    return plan | {"standalone": system}, model | {"effect": options["effect"]}


def power_row(simulate, name, options):
    plan, model = split_options(options)
    pilot = rocular.simulate(**model, **LARGE_PILOT, rng=seed_of(f"pilot for {name}")).study
    predicted, result = rocular.power(pilot, **plan).power, simulate(name, options)
    return {
        "name": name,
        "metric": result.options["metric"],
        **{option: options[option] for option in ("readers", "cases", "effect")},
        "predicted": predicted,
        "simulated": result.rejection_rate,
        "gap": predicted - result.rejection_rate,
    }


def range_of_power(scenario, plan, rng):
    """Draw a small pilot, and give the power that it predicts between the ends of its range."""
    study = scenario.draw(rng)
    chosen = choose_metric(study, None, Settings())
    basis = pilot_basis(
        Question(study, chosen, "A", None, 0.95, standalone=plan["standalone"]), None
    )
    test, size = PlannedTest(plan["effect"], 0.05), (plan["readers"], plan["cases"])
    lower, upper = middle_range(power_of(basis.plausible, test, *size))
    return lower, float(power_of(basis.parts, test, *size)), upper


def range_row(name, pilot_size, truth, pilots, backend):
    plan, model = split_options(rows.PLANS[name])
    trial = partial(range_of_power, choose_scenario(model | pilot_size).scenario, plan)
    lower, predicted, upper = repeat(trial, pilots, seed_of(f"pilots for {name}"), **backend).T
    return {
        "name": name,
        **pilot_size,
        "truth": truth,
        "spread": np.quantile(predicted, (0.1, 0.9)),
        "within": np.mean((lower <= truth) & (truth <= upper)),
        "below": np.mean(truth < lower),
    }


def gain_row(simulate, name, options):
    results = {metric: simulate(name, options | {"metric": metric}) for metric in rows.GAIN_METRICS}
    rejects = {metric: each.outcomes["p"].to_numpy() < 0.05 for metric, each in results.items()}
    lead = rejects["afroc"].astype(int) - rejects["auc"]
    return {
        "name": name,
        **{metric: each.rejection_rate for metric, each in results.items()},
        "lead": lead.mean(),
        "lead_se": lead.std(ddof=1) / np.sqrt(len(lead)),
    }


def measure(studies, backend):
    def simulate(name, options):
        click.echo(name, err=True)
        return rocular.monte_carlo(**options, studies=studies, rng=seed_of(name), **backend)

    designs = [
        {"metric": metric, "design": design}
        | null_row(
            simulate, f"{metric}, {design}, {readers}", model | layout | {"readers": readers}
        )
        for metric, model in rows.MODELS.items()
        for design, layout in rows.DESIGNS.items()
        for readers in rows.READERS
    ]
    plans = {name: power_row(simulate, name, each) for name, each in rows.PLANS.items()}
    pilots = max(studies // 10, 2)
    return {
        "studies": studies,
        "pilots": pilots,
        "designs": designs,
        "harder": [null_row(simulate, *row) for row in rows.HARDER.items()],
        "plans": list(plans.values()),
        "ranges": [
            range_row(name, size, plans[name]["simulated"], pilots, backend)
            for name, size in rows.SMALL_PILOTS.items()
        ],
        "gains": [gain_row(simulate, *row) for row in rows.GAINS.items()],
    }


def render(measured):
    designs = pl.DataFrame(measured["designs"])
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {
        "pct": lambda share: f"{100 * share:.1f}",
        "span": lambda shares: f"{100 * min(shares):.1f} to {100 * max(shares):.1f}%",
        "fixed": lambda value, decimals=3: f"{value:z.{decimals}f}",
        "thousands": "{:,}".format,
    }
    environment.tests["outside"] = lambda size: not SIZE_LIMITS[0] <= size <= SIZE_LIMITS[1]
    template = environment.from_string((HERE / "validation.md.jinja").read_text(encoding="utf-8"))
    return template.render(
        **measured,
        few=designs.filter(pl.col("readers") < 5),
        enough=designs.filter(pl.col("readers") >= 5),
        every=designs,
        large_pilot=LARGE_PILOT,
        error=lambda share: np.sqrt(share * (1 - share) / measured["studies"]),
    )


def failures(measured):
    """Name the rows that miss their limits by more than Monte Carlo error can explain."""
    studies = measured["studies"]
    slack = 3.5 * np.sqrt(0.05 * 0.95 / studies)
    for row in measured["designs"]:
        if (
            row["readers"] >= 5
            and not SIZE_LIMITS[0] - slack <= row["size"] <= SIZE_LIMITS[1] + slack
        ):
            yield f"{row['name']}: size {row['size']:.4f}"
    for row in measured["plans"]:
        if abs(row["gap"]) > max(POWER_TOLERANCE, 4 * np.sqrt(0.25 / studies)):
            yield f"{row['name']}: predicted minus simulated power is {row['gap']:.3f}"


@click.command(help=__doc__)
@click.option("--studies", default=STUDIES, show_default=True, help="For each row.")
@click.option("--out", type=click.Path(path_type=Path), help="Default: print the page.")
@click.option("--workers", type=int, help="Local processes. Default: one for each processor.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
def main(studies, out, **backend):
    warnings.simplefilter("ignore", rocular.RocularWarning)
    measured = measure(studies, backend)
    page = render(measured)
    if out:
        out.write_text(page, encoding="utf-8")
    else:
        click.echo(page)
    if failed := list(failures(measured)):
        sys.exit("\n".join(["Outside the limits:", *failed]))


if __name__ == "__main__":
    main()
