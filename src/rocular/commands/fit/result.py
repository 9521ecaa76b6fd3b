"""The result of `rocular.fit`, and how it is shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import polars as pl

from rocular.commands.fit.charts import fit_charts
from rocular.commands.fit.text import MEANINGS
from rocular.commands.keys import DF, INTERVAL, MODALITY, READER, SE, Key, Keys, P
from rocular.commands.result import Result
from rocular.models.estimators import MODELS
from rocular.models.flags import Flag
from rocular.models.readings import FittedReading
from rocular.options.choices import ModelName
from rocular.report.document import Chart, Section
from rocular.words import capitalised

_SYMBOLS = {"mu": "μ", "lambda": "λ", "nu": "ν", "alpha": "α"}
_MODEL = Key("model", "The model's name", str)
_PARAMETERS = Key("parameters", "The model's parameters by name; null for another model's", dict)
_GOODNESS_NOTE = (
    "The test joins categories until each has five cases of both classes, which often leaves it no "
    "degree of freedom. A small p speaks against the model."
)
_CHECKS_NOTE = (
    "The froc estimator assumes one rate in both classes, and Poisson counts, whose dispersion "
    "(variance over mean) is 1."
)

FITS = Keys(
    "Each reading's fit by each model, with null for what is undetermined",
    MODALITY, READER, _MODEL,
    Key("auc", "The fitted ROC area", heading="Fitted"), SE, *INTERVAL,
    Key("empirical_auc", "The empirical ROC area", heading="Empirical"),
    Key("loglik", "The log-likelihood", heading="Log-likelihood"),
    Key("categories", "The rating categories fitted", decimals=0),
    Key("chi_square", "Pearson's statistic of fit", heading="Chi-square", decimals=2),
    replace(DF, meaning="Its degrees of freedom", decimals=0),
    replace(P, meaning="Its p-value"),
    Key("lambda_lower", "With a fitted lowest threshold: λ's profile interval", optional=True),
    Key("lambda_upper", "Its upper end", optional=True),
    Key("threshold", "That lowest threshold", heading="z₁", optional=True),
    Key("marked_auc", "The area if the curve ends there", heading="Area to z₁", optional=True),
    Key("lesions_marked", "The share of lesions marked", heading="Marked", optional=True),
    Key("false_marks", "False marks per non-diseased case", heading="False", optional=True),
    _PARAMETERS,
    Key("standard_errors", "Their standard errors", dict),
    Key("flags", "The reasons to take care", list[str]),
)  # fmt: skip
MODALITIES = Keys(
    "Each modality's mean areas and median parameters",
    MODALITY, _MODEL,
    Key("readers", "The readers fitted", decimals=0),
    Key("auc", "The mean fitted area", heading="Mean fitted area"),
    Key("empirical_auc", "The mean empirical area", heading="Mean empirical"),
    _PARAMETERS,
)  # fmt: skip
CURVES = Keys(
    "Each fitted ROC curve",
    MODALITY, READER, _MODEL, Key("x", "Its FPF", list[float]), Key("y", "Its TPF", list[float]),
)  # fmt: skip
CHECKS = Keys(
    "The tests of the froc estimator's assumptions",
    MODALITY, READER,
    Key("non_diseased_rate", "False marks per non-diseased case", heading="Non-diseased"),
    Key("diseased_rate", "False marks per diseased case", heading="Diseased"),
    Key("p_equal_rates", "The test that those are equal", heading="p (equal)"),
    Key("dispersion", "The variance of the counts over their mean"),
    Key("p_poisson", "The test that they are Poisson", heading="p (Poisson)"),
)  # fmt: skip


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fits(Result):
    """Models fitted to each reading."""

    title = "Fitted curves"

    fits: Annotated[pl.DataFrame, FITS]
    modalities: Annotated[pl.DataFrame, MODALITIES]
    curves: Annotated[pl.DataFrame, CURVES]
    checks: Annotated[pl.DataFrame | None, CHECKS]
    _fitted: Sequence[FittedReading]

    def sections(self) -> list[Section]:
        """The areas, each model's parameters, and then the tests of fit."""
        models = self.fits["model"].unique(maintain_order=True).to_list()
        labelled = self.fits if len(models) > 1 else self.fits.drop("model")
        labels = pl.col("^(modality|reader|model)$")
        areas = labelled.select(labels, "auc", "se", "lower", "upper", "empirical_auc", "flags")
        goodness = labelled.select(labels, "categories", "loglik", "chi_square", "df", "p")
        sections = [FITS.section("ROC areas", areas, self._note_on_errors(), self._level)]
        sections += [each for name in models for each in self._parameters(name)]
        sections.append(FITS.section("Goodness of fit", goodness, _GOODNESS_NOTE))
        if self.checks is not None:
            sections.append(CHECKS.section("False marks per case", self.checks, _CHECKS_NOTE))
        return sections

    def charts(self) -> list[Chart]:
        """The fitted curves over the operating points."""
        return fit_charts(self._fitted, self._level, has_marks="false_marks" in self.fits)

    @property
    def _level(self) -> float:
        return float(self.options["confidence_level"])

    def _note_on_errors(self) -> str:
        notes = []
        if self.fits.drop_nulls("se")["flags"].list.contains(str(Flag.BOUNDARY)).any():
            notes.append("At a boundary, the standard error is from the jackknife.")
        if self.fits["se"].has_nulls():
            notes.append("Where a standard error is missing, the flag says why.")
        return " ".join(notes)

    def _parameters(self, name: ModelName) -> Iterator[Section]:
        model, of_model = MODELS[name], pl.col("model") == name
        free_threshold = name == "search" and "threshold" in self.fits.columns
        headings = {each: _SYMBOLS.get(each, each) for each in model.names}
        columns, note = [], MEANINGS[name]
        for each in model.names:
            columns.append(pl.col("parameters").struct.field(each))
            if free_threshold and each == "lambda":
                columns += [pl.col("lambda_lower"), pl.col("lambda_upper")]
            else:
                columns.append(pl.col("standard_errors").struct.field(each).alias(f"{each}_se"))
                headings[f"{each}_se"] = "SE"
        if name == "search" and "false_marks" in self.fits:
            columns += [pl.col("false_marks"), pl.col("lesions_marked")]
            note += (
                " As counted, False is the false marks per non-diseased case, and Marked the share "
                "of lesions that have a mark."
            )
        if free_threshold:
            columns += [pl.col("threshold"), pl.col("marked_auc")]
            note += (
                " λ trades against z₁, the score below which a site goes unmarked, so read its "
                "interval and not its value. The fitted area is that of the whole curve."
            )
        title = f"{capitalised(model.label)} parameters"
        rows = self.fits.filter(of_model).select("modality", "reader", *columns)
        yield FITS.section(title, rows, note, self._level, **headings)

        summary = self.modalities.filter(of_model).unnest("parameters")
        if summary.height > 1 and summary["readers"].gt(1).any():
            shown = [each for each in model.names if not (free_threshold and each == "lambda")]
            rows = summary.select("modality", "readers", *shown, "auc", "empirical_auc")
            yield MODALITIES.section(
                f"{title} by modality (medians over readers)", rows, "", self._level, **headings
            )
