"""The result of `rocular.rasch`: its keys, and its tables as they are shown."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated

import polars as pl

from rocular.commands.keys import (
    DIFFERENCE,
    INTERVAL,
    MODALITY,
    P_HOLM,
    READER,
    REFERENCE,
    SE,
    Key,
    Keys,
    P,
    pairs_to_show,
)
from rocular.commands.rasch.charts import response_charts, study_charts
from rocular.commands.result import Result
from rocular.report.document import Chart, Section

MISFIT = (
    Key("infit", "The information-weighted mean square, expected to be 1", decimals=2),
    Key("outfit", "The unweighted mean square", decimals=2),
    Key("infit_z", "The infit as a normal score"),
    Key("outfit_z", "The outfit as a normal score"),
)
EXTREME = Key("extreme", "Whether it is all right or all wrong, and so was not fitted", bool)
_TRUTH = Key("truth", "In a reader study: the class of the cases", str, optional=True)
_PERSON, _ITEM = Key("person", "The person's label", str), Key("item", "The item's label", str)
_MEASURE = (
    replace(SE, decimals=3),
    *MISFIT,
    Key("correct", "The right answers", int),
    Key("tried", "All answers", int),
    EXTREME,
)

ABILITIES = Keys(
    "Each person's ability, in logits",
    _TRUTH, replace(MODALITY, optional=True), replace(READER, optional=True), _PERSON,
    Key("value", "The ability", heading="Ability"), *_MEASURE,
)  # fmt: skip
DIFFICULTIES = Keys(
    "Each item's difficulty, in logits; `hardest` has the ten highest that anyone got wrong",
    _TRUTH, _ITEM, Key("value", "The difficulty", heading="Difficulty"), *_MEASURE,
)  # fmt: skip
DIFFERENCES = Keys(
    "Each two of up to 200 persons; in a study, each reader's modalities",
    _TRUTH, _PERSON, REFERENCE, DIFFERENCE, SE, *INTERVAL, P, P_HOLM,
)  # fmt: skip
RELIABILITY = Keys(
    "How well the persons are told apart, and how well the items are",
    _TRUTH,
    Key("of", "Persons or items", str, "Measures of"),
    Key("separation", "Their true spread, in standard errors", decimals=2),
    Key("reliability", "The share of their variance that is not error"),
)
READERS = Keys(
    "In a study, each reading's two abilities side by side",
    MODALITY, READER,
    Key("sensitivity", "The share of diseased cases called rightly"),
    Key("diseased", "The ability on them", heading="On diseased", decimals=2),
    replace(SE, name="diseased_se", decimals=2),
    Key("specificity", "The share of non-diseased cases called rightly"),
    Key("non_diseased", "The ability on them", heading="On non-diseased", decimals=2),
    replace(SE, name="non_diseased_se", decimals=2),
    Key("skill", "The sum of the two, from the average", decimals=2),
    replace(SE, name="skill_se", decimals=2),
    Key("leaning", "Half their difference: the readiness to say positive", decimals=2),
)  # fmt: skip


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Rasch(Result):
    """Rasch measures, in logits."""

    title = "Rasch measures"

    abilities: Annotated[pl.DataFrame, ABILITIES]
    difficulties: Annotated[pl.DataFrame, DIFFICULTIES]
    differences: Annotated[pl.DataFrame, DIFFERENCES]
    hardest: Annotated[pl.DataFrame, DIFFICULTIES]
    reliability: Annotated[pl.DataFrame, RELIABILITY]
    readers: Annotated[pl.DataFrame, READERS] = field(default_factory=pl.DataFrame)

    def sections(self) -> list[Section]:
        """The abilities, their differences and the hardest items."""
        note = "Reliability is the share of the measures' variance that is not error."
        return [
            *(self._of_study() if self.readers.height else self._of_responses()),
            RELIABILITY.section("Separation and reliability", self.reliability, note),
        ]

    def charts(self) -> list[Chart]:
        """The map and the construct alley; for a study, the two abilities together first."""
        return list((study_charts if self.readers.height else response_charts)(self.tables))

    def _of_responses(self) -> Iterator[Section]:
        rounded = pl.col("value").round(6)
        abilities = self.abilities.sort(
            rounded, descending=True, nulls_last=True, maintain_order=True
        )
        note = (
            "Infit and outfit are about 1 where answers follow the model, and higher where erratic."
        )
        yield ABILITIES.section("Abilities (logits)", _shown(abilities, "person"), note)
        best = abilities.filter(~pl.col("extreme"))["person"][0]
        pairs, which = pairs_to_show(self.differences, "person", best)
        note = "Person minus reference. The Holm p allows for every pair."
        yield DIFFERENCES.section(f"Differences in ability{which}", pairs.drop("se"), note)
        yield DIFFICULTIES.section("Hardest items (logits)", _shown(self.hardest, "item"))

    def _of_study(self) -> Iterator[Section]:
        yield READERS.section(
            "Abilities (logits)",
            self.readers,
            "Each ability alone reflects the reader's threshold, so read them together. Skill is "
            "their sum, and leaning is half their difference: above 0, the reader says positive "
            "more readily. Both are measured from the average reading.",
        )
        if 1 < self.readers["modality"].n_unique() < self.readers.height:
            means = self.readers.drop("reader", "^.*_se$").group_by("modality", maintain_order=True)
            note = "These describe the readers at hand. To test modalities, use `rocular analyze`."
            yield READERS.section("Means over readers", means.mean(), note)
        note = ""
        if self.hardest["extreme"].any():
            note = "An extreme case was read wrongly by all. Such a case may have a wrong truth."
        hardest = _shown(self.hardest, "item")
        yield DIFFICULTIES.section("Hardest cases (logits)", hardest, note, item="Case")


def _shown(measures: pl.DataFrame, label: str) -> pl.DataFrame:
    extreme = ["extreme"] if measures["extreme"].any() else []
    return measures.select(
        "^truth$", label, "value", "se", "correct", "tried", "infit", "outfit", *extreme
    )
