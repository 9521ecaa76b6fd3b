"""The result of `rocular.agreement`."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import polars as pl

from rocular.commands.keys import INTERVAL, MODALITY, READER, Key, Keys
from rocular.commands.result import Result
from rocular.report.document import Chart, Section
from rocular.report.forest_plot import ForestRow, draw_forest, forest_size

NAMES = {"icc": "ICC(2,1)", "fleiss-kappa": "Fleiss's kappa", "gwet-ac1": "Gwet's AC1"}
_MOST_DRAWN = 60

AGREEMENT = Keys(
    "The agreement of all the readers of each modality",
    MODALITY,
    Key("statistic", "icc, fleiss-kappa or gwet-ac1", str),
    Key("value", "Its value"),
    *INTERVAL,
    Key("readers", "The readers", int),
    Key("cases", "The cases that two or more of them read", int),
)
PAIRS = Keys(
    "Each pair of readers, or each reader against the comparator",
    MODALITY,
    READER,
    Key("reference", "The other reader", str),
    Key("cases", "The cases that both read", int),
    *Key("kappa", "Cohen's kappa of their calls").with_interval(),
    *Key("weighted_kappa", "Kappa of their ratings, with quadratic weights").with_interval(),
    *Key("positive_agreement", "The share of the comparator's positives repeated").with_interval(),
    *Key("negative_agreement", "Likewise of its negatives").with_interval(),
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Agreement(Result):
    """How well readers agree with each other, or with a comparator."""

    title = "Agreement"

    agreement: Annotated[pl.DataFrame, AGREEMENT]
    pairs: Annotated[pl.DataFrame, PAIRS]

    def sections(self) -> list[Section]:
        """All readers at once, the agreement with a comparator, and the kappas of pairs."""
        level, compared = self.options["confidence_level"], self.options["reference"] is not None
        named = self.agreement.with_columns(pl.col("statistic").replace(NAMES))
        sections = [
            replace(AGREEMENT.section("Agreement of all readers", named, "", level), first=True)
        ]
        labels = ["modality"] if self.pairs["modality"].n_unique() > 1 else []
        labels += ["reader", "reference", "cases"]
        if (
            self.pairs["positive_agreement"].is_not_null().any()
            or self.pairs["negative_agreement"].is_not_null().any()
        ):
            rows = self.pairs.select(*labels, pl.col("^.*agreement.*$") * 100)
            section = PAIRS.section("Agreement with the comparator (%)", rows, "", level)
            sections.append(section.rounded(rows.columns[len(labels) :], 1))
        kappas = [
            f"^{name}.*$"
            for name in ("kappa", "weighted_kappa")
            if self.pairs[name].is_not_null().any()
        ]
        section = PAIRS.section("Pairs of readers", self.pairs.select(*labels, *kappas), "", level)
        return [*sections, replace(section, detail=not compared and self.pairs.height > 10)]

    def charts(self) -> list[Chart]:
        """Each statistic with its interval."""
        rows, several = [], self.agreement["modality"].n_unique() > 1
        for (modality,), own in self.agreement.drop_nulls("value").group_by(
            "modality", maintain_order=True
        ):
            rows += [ForestRow(modality, None)] if several else []
            rows += [
                ForestRow(NAMES[name], *ends)
                for name, *ends in own["statistic", "value", "lower", "upper"].rows()
            ]
        rows = rows[:_MOST_DRAWN]
        draw = partial(
            draw_forest,
            rows=rows,
            label="Agreement",
            level=self.options["confidence_level"],
            null=None,
            limit=None,
        )
        caption = (
            "The agreement of all readers, with intervals. It is 0 by chance, and 1 if perfect."
        )
        return [Chart("agreement", caption, draw, forest_size(rows))] if rows else []
