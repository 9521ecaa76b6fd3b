"""`rocular.monte_carlo`: the size, power and coverage of the test, by simulation."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Unpack

import numpy as np
import polars as pl

from rocular.commands.monte_carlo.result import MonteCarlo
from rocular.commands.result import make_table
from rocular.commands.simulate.text import describe_layout, population_table
from rocular.data.arrays import Flags, Floats
from rocular.empirical.metrics import Settings
from rocular.errors import RocularError, announce
from rocular.mrmc.metrics import MetricLike
from rocular.mrmc.model import MrmcModel
from rocular.options.checks import whole_number
from rocular.options.choices import CovarianceName, Fixed
from rocular.options.scenario import ScenarioOptions
from rocular.report.cells import number
from rocular.report.progress import progress_bar
from rocular.simulation.population import Scenario
from rocular.simulation.runner import repeat
from rocular.simulation.scenario import choose_scenario
from rocular.simulation.trial import Trial, TrialResult
from rocular.stats.estimates import WilsonEstimate
from rocular.stats.resampling import DEFAULT_SEED, Seed, check_seed
from rocular.words import count_of, percent

MOST_STUDIES = 10_000_000
MOST_WORKERS = 1_024
# A true difference this close to the null value is that value, but for the solver's rounding.
_NULL_TOLERANCE = 1e-7


def monte_carlo(
    *,
    studies: int = 2_000,
    metric: MetricLike | None = None,
    fixed: Fixed | None = None,
    covariance: CovarianceName | None = None,
    margin: float | None = None,
    threshold: float | None = None,
    max_fpf: float | None = None,
    at: float | None = None,
    confidence_level: float = 0.95,
    classic: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    rng: Seed = DEFAULT_SEED,
    **scenario: Unpack[ScenarioOptions],
) -> MonteCarlo:
    """Simulate many studies, test each as `analyze` does, and count how often the test rejects.

    The difference is the last modality minus the first. If they are truly equal, the share of
    studies that reject is the test's size, and otherwise its power. A share r of n studies has
    the Monte Carlo standard error √(r(1−r)/n). One seed gives the same numbers on any backend.

    Args:
        studies: The number of studies.
        metric: The figure of merit: "auc" for ratings and "wafroc" for marks by default.
        fixed: "readers" or "cases", to test as if these were fixed.
        covariance: As for `analyze`.
        margin: Test non-inferiority with this margin.
        threshold: As for `analyze`.
        max_fpf: As for `analyze`.
        at: As for `analyze`.
        confidence_level: The coverage of the intervals, and one minus the size of the test.
        classic: As for `analyze`.
        workers: The number of local processes; one for each processor by default.
        scheduler: The address of a Dask scheduler to run on instead.
        progress: Whether to show a progress bar in a terminal or notebook.
        rng: The seed, or a generator to draw one from.
        **scenario: The model and the design, as for `simulate`.

    Example:
        >>> import rocular
        >>> result = rocular.monte_carlo(model="roe-metz", effect=0.1, studies=100, workers=1)
        >>> result.rejection_rate > 0.9
        True
    """
    studies = whole_number("--studies", studies, 2, MOST_STUDIES)
    workers = _check_backend(workers, scheduler)
    check_seed(rng)
    seed = int(rng.integers(2**53) if isinstance(rng, np.random.Generator) else rng)
    settings = Settings(threshold, max_fpf, at)
    area = _area_name(metric, settings)
    chosen = choose_scenario(scenario, area)
    _check_scenario(chosen.scenario)
    trial = Trial(
        chosen.scenario, metric, settings, fixed, covariance, margin, confidence_level, classic
    )
    # Options are checked on one study here, before any worker starts.
    model = trial.draw(np.random.default_rng(seed))

    with progress_bar("Simulating", studies, show=progress) as advance:
        rows = repeat(trial, studies, seed, workers=workers, scheduler=scheduler, advance=advance)
    outcomes = dict(zip(TrialResult._fields, rows.T, strict=True))
    if np.isnan(outcomes["value"]).all():
        trial.test(model)  # If `analyze` refuses these options, it says why.
        raise RocularError(f"No simulated study had a {model.chosen.label}. Raise --cases.")
    truth = _true_values(trial, area or model.chosen.name, outcomes)
    rates = _rates(trial, truth, outcomes)
    rejection, coverage, mean_coverage = rates["value"].head(3)
    result = MonteCarlo(
        finding=_finding(trial, model, truth, rates, studies),
        counts=(f"Each study had {describe_layout(chosen.scenario.layout)}.", *truth.notes),
        warnings=tuple(_warnings(trial, outcomes)),
        options=model.options()
        | asdict(settings)
        | chosen.options
        | {"studies": studies, "seed": seed},
        studies=studies,
        rejection_rate=rejection,
        coverage=coverage,
        mean_coverage=mean_coverage,
        rates=rates,
        estimates=_estimates(truth, outcomes),
        population=population_table(chosen.scenario),
        _outcomes=pl.DataFrame(outcomes).fill_nan(None),
        _trial=trial,
        _label=model.chosen.label,
    )
    announce(result.warnings)
    return result


@dataclass(frozen=True)
class _TrueValues:
    difference: float
    mean: float
    notes: tuple[str, ...] = ()


def _check_backend(workers: int | None, scheduler: str | None) -> int | None:
    if scheduler is not None and not scheduler.strip():
        raise RocularError("--scheduler is empty. Give an address, such as tcp://HOST:8786.")
    if workers is not None and scheduler is not None:
        raise RocularError("--workers counts local processes. Leave it out with --scheduler.")
    return None if workers is None else whole_number("--workers", workers, 1, MOST_WORKERS)


def _area_name(metric: MetricLike | None, settings: Settings) -> str | None:
    """Name the metric so that only a whole, built-in area can match one whose truth is known."""
    if settings.max_fpf is not None:
        return "a partial area"
    return metric if metric is None or isinstance(metric, str) else "a metric of your own"


def _check_scenario(scenario: Scenario) -> None:
    if scenario.layout.modalities < 2:
        raise RocularError("The test compares modalities. Give at least two --modalities.")


def _true_values(trial: Trial, metric: str, outcomes: dict[str, Floats]) -> _TrueValues:
    scenario = trial.scenario
    if metric in scenario.population.areas:
        effect = scenario.effect(metric)
        return _TrueValues(
            effect if abs(effect) > _NULL_TOLERANCE else 0.0, scenario.area(metric, 0)
        )
    parameters = population_table(scenario).drop("modality").rows()
    alike = parameters[0] == parameters[-1] and not scenario.layout.has_system
    what = "mean is" if alike else "values are"
    return _TrueValues(
        0.0 if alike else float(np.nanmean(outcomes["value"])),
        float(np.nanmean(outcomes["mean"])),
        (f"The true {what} taken from the average study, so coverage cannot show a bias.",),
    )


def _rates(trial: Trial, truth: _TrueValues, outcomes: dict[str, Floats]) -> pl.DataFrame:
    def holds(prefix: str, value: float) -> Flags:
        return (outcomes[f"{prefix}lower"] <= value) & (value <= outcomes[f"{prefix}upper"])

    events = {
        "the test rejects": outcomes["p"] < trial.alpha,
        "the interval holds the true difference": holds("", truth.difference),
        "the interval holds the first modality's true mean": holds("mean_", truth.mean),
    }
    if trial.scenario.layout.modalities > 2 and not trial.scenario.layout.has_system:
        rejects = outcomes["p_overall"] < 1 - trial.confidence_level
        events["the test of all modalities rejects"] = rejects
    rows = ({"event": event} | _frequency(happened) for event, happened in events.items())
    return make_table(rows, labels=("event",), numbers=("value", "se", "lower", "upper"))


def _frequency(happened: Flags) -> dict[str, float]:
    """A share of the studies, with its Monte Carlo error and Wilson's 95% interval."""
    share = WilsonEstimate.of_trials(float(happened.mean()), len(happened))
    lower, upper = share.interval(0.95)
    return {"value": share.estimate.value, "se": share.estimate.se, "lower": lower, "upper": upper}


def _estimates(truth: _TrueValues, outcomes: dict[str, Floats]) -> pl.DataFrame:
    rows = []
    for quantity, true, values, errors in (
        ("last minus first modality", truth.difference, outcomes["value"], outcomes["se"]),
        ("first modality", truth.mean, outcomes["mean"], outcomes["mean_se"]),
    ):
        drawn, variances = values[np.isfinite(values)], errors[np.isfinite(errors)] ** 2
        rows.append(
            {
                "quantity": quantity,
                "true": true,
                "mean": drawn.mean(),
                "sd": drawn.std(ddof=1) if len(drawn) > 1 else math.nan,
                "se": math.sqrt(variances.mean()) if len(variances) else math.nan,
            }
        )
    return make_table(rows, labels=("quantity",), numbers=("true", "mean", "sd", "se"))


def _finding(
    trial: Trial, model: MrmcModel, truth: _TrueValues, rates: pl.DataFrame, studies: int
) -> str:
    lead = model.better * truth.difference
    distance = abs(lead) if trial.margin is None else lead + trial.margin
    test = "test" if trial.margin is None else f"test of non-inferiority by {trial.margin:g}"
    share, se = rates["value", "se"].row(0)
    return (
        f"The {'size' if distance < _NULL_TOLERANCE else 'power'} of the {percent(trial.alpha)} "
        f"{test} is {share:.1%} (Monte Carlo error {se:.1%}) over {studies:,} simulated studies "
        f"with a true difference of {number(truth.difference)} in {model.chosen.label}. The "
        f"{percent(trial.confidence_level)} interval held it in {rates['value'][1]:.1%}."
    )


def _warnings(trial: Trial, outcomes: dict[str, Floats]) -> Iterator[str]:
    if untested := int(np.isnan(outcomes["p"]).sum()):
        yield (
            f"{count_of(untested, 'study', 'studies')} had no test, for want of cases or of "
            "variance. They count as neither rejecting nor holding the true value."
        )
    layout, variation = trial.scenario.layout, trial.scenario.population.variation
    paired = layout.design not in ("standalone", "readers-in-modalities")
    readers_differ = variation.reader_modality_sd if paired else variation.separation_sd
    if trial.fixed == "cases":
        yield "Every study has new cases, so these rates show the cost of taking cases as fixed."
    elif readers_differ and (trial.fixed == "readers" or layout.readers == 1):
        yield (
            "Every study has new readers, so these rates show the cost of taking readers as "
            "fixed. For readers who do not vary, give --reader-sd 0 --reader-modality-sd 0."
        )
