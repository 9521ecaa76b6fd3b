"""The result of `rocular.fit`, and how it is shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from rocular.commands.fit.charts import fit_charts
from rocular.commands.fit.text import MEANINGS, describe_methods
from rocular.commands.result import Result
from rocular.models.estimators import MODELS
from rocular.models.flags import Flag
from rocular.models.readings import FittedReading
from rocular.options.choices import ModelName
from rocular.report.document import Chart, Methods, Section
from rocular.words import capitalised, percent

_SYMBOLS = {"mu": "μ", "lambda": "λ", "nu": "ν", "alpha": "α"}
_WHOLE = {"readers": 0, "categories": 0, "df": 0}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fits(Result):
    """Models fitted to each reading. The tables are Polars frames, with null for the undetermined.

    Attributes:
        fits: One row for each reading and model: the area with its standard error and interval,
            the empirical area, the log-likelihood, the chi-square test, the `parameters` and
            their `standard_errors`, and the `flags`. For marks, the share of `lesions_marked`
            and the `false_marks` per non-diseased case.
            With a fitted lowest `threshold`, also the profile interval of λ and `marked_auc`, the
            area if the curve ends at that threshold.
        modalities: Each modality's mean areas and median parameters.
        curves: The x and y of each fitted ROC curve.
        checks: The tests of the assumptions of the "froc" estimator; otherwise None.
    """

    title = "Fitted curves"

    fits: pl.DataFrame
    modalities: pl.DataFrame
    curves: pl.DataFrame
    checks: pl.DataFrame | None
    _fitted: Sequence[FittedReading]
    _has_marks: bool

    def sections(self) -> list[Section]:
        """The areas, each model's parameters, and then the tests of fit."""
        sections = [self._areas()]
        for name in self._models:
            sections += self._parameters(name)
        sections += [self._goodness(), *self._checks()]
        return [section for section in sections if section.rows.height]

    def charts(self) -> list[Chart]:
        """The fitted curves over the operating points."""
        return fit_charts(self._fitted, self.options["confidence_level"], has_marks=self._has_marks)

    def methods(self) -> Methods:
        """The models, the estimator and the tests."""
        return describe_methods(self._fitted, self.options, has_marks=self._has_marks)

    @property
    def _models(self) -> list[ModelName]:
        return list(dict.fromkeys(each.name for each in self._fitted))

    @property
    def _labels(self) -> list[str]:
        return ["modality", "reader", *["model"] * (len(self._models) > 1)]

    @property
    def _interval(self) -> str:
        return f"{percent(self.options['confidence_level'])} interval"

    def _areas(self) -> Section:
        rows = self.fits.select(
            *self._labels, "auc", "se", "lower", "upper", "empirical_auc", "flags"
        )
        notes = []
        if any(each.se > 0 and Flag.BOUNDARY in each.flags for each in self._fitted):
            notes.append("At a boundary, the standard error is from the jackknife.")
        if rows["se"].has_nulls():
            notes.append("Where a standard error is missing, the flag says why.")
        headings = {"auc": "Fitted", "lower": self._interval, "empirical_auc": "Empirical"}
        return Section("ROC areas", rows, " ".join(notes), headings)

    def _parameters(self, name: ModelName) -> Iterator[Section]:
        model, of_model = MODELS[name], pl.col("model") == name
        on_ridge = name == "search" and "threshold" in self.fits.columns
        headings = {each: _SYMBOLS.get(each, each) for each in model.names}
        columns, note = [], MEANINGS[name]
        for each in model.names:
            columns.append(pl.col("parameters").struct.field(each))
            if on_ridge and each == "lambda":
                columns += [pl.col("lambda_lower"), pl.col("lambda_upper")]
            else:
                columns.append(pl.col("standard_errors").struct.field(each).alias(f"{each}_se"))
                headings[f"{each}_se"] = "SE"
        if name == "search" and self._has_marks:
            columns += [pl.col("false_marks"), pl.col("lesions_marked")]
            headings |= {"false_marks": "False", "lesions_marked": "Marked"}
            note += (
                " As counted, False is the false marks per non-diseased case, and Marked the share "
                "of lesions that have a mark."
            )
        if on_ridge:
            columns += [pl.col("threshold"), pl.col("marked_auc")]
            headings |= {
                "lambda_lower": self._interval,
                "threshold": "z₁",
                "marked_auc": "Area to z₁",
            }
            note += (
                " λ trades against z₁, the score below which a site goes unmarked, so read its "
                "interval and not its value. The fitted area is that of the whole curve."
            )
        title = f"{capitalised(model.label)} parameters"
        rows = self.fits.filter(of_model).select("modality", "reader", *columns)
        yield Section(title, rows, note, headings)

        summary = self.modalities.filter(of_model).unnest("parameters")
        if summary.height > 1 and summary["readers"].gt(1).any():
            shown = [each for each in model.names if not (on_ridge and each == "lambda")]
            yield Section(
                f"{title} by modality (medians over readers)",
                summary.select("modality", "readers", *shown, "auc", "empirical_auc"),
                headings=headings | {"auc": "Mean fitted area", "empirical_auc": "Mean empirical"},
                decimals=_WHOLE,
            )

    def _goodness(self) -> Section:
        return Section(
            "Goodness of fit",
            self.fits.select(*self._labels, "categories", "loglik", "chi_square", "df", "p"),
            "The test joins categories until each has five cases of both classes, which often "
            "leaves it no degree of freedom. A small p speaks against the model.",
            {"loglik": "Log-likelihood", "chi_square": "Chi-square"},
            _WHOLE | {"chi_square": 2},
        )

    def _checks(self) -> Iterator[Section]:
        if self.checks is not None:
            yield Section(
                "False marks per case",
                self.checks,
                "The froc estimator assumes one rate in both classes, and Poisson counts, whose "
                "dispersion (variance over mean) is 1.",
                {
                    "non_diseased_rate": "Non-diseased",
                    "diseased_rate": "Diseased",
                    "p_equal_rates": "p (equal)",
                    "p_poisson": "p (Poisson)",
                },
            )
