"""How `rocular.rasch` shows its tables: as sections, as figures and in a methods paragraph."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from rocular.commands.citations import PENDRILL_2023, WARM_1989
from rocular.commands.rasch.tables import pairs_to_show
from rocular.data.arrays import Floats
from rocular.options.choices import RaschEstimator
from rocular.rasch_roc.uncertain import COVERAGE_FACTOR
from rocular.report.document import Chart, Methods, Section
from rocular.report.panes import Pane, Points, Trace, pane_chart
from rocular.report.rasch_plots import MOST_NAMED, MapPane, alley_pane, map_chart
from rocular.words import capitalised, named

Tables = Mapping[str, pl.DataFrame]

_TWO_PLACES = dict.fromkeys(("infit", "outfit", "separation"), 2) | {"se": 3}
_BARS = "Bars are two standard errors."
_ALLEY = "The construct alley. Answers to the right of +2 are more erratic than the model expects."


def _measures(title: str, rows: pl.DataFrame, label: str, noun: str, note: str = "") -> Section:
    shown = [label, "value", "se", "correct", "tried", "infit", "outfit"]
    shown = ["truth"] * ("truth" in rows) + shown + ["extreme"] * rows["extreme"].any()
    headings = {"value": "Ability" if label == "person" else "Difficulty", label: noun}
    return Section(title, rows.select(shown), note, headings, _TWO_PLACES)


def _reliability(rows: pl.DataFrame) -> Section:
    note = "Reliability is the share of the measures' variance that is not error."
    return Section("Separation and reliability", rows, note, {"of": "Measures of"}, _TWO_PLACES)


def response_sections(tables: Tables) -> Iterator[Section]:
    """The abilities from the highest down, the gaps to the highest, and the hardest items."""
    rounded = pl.col("value").round(6)
    abilities = tables["abilities"].sort(
        rounded, descending=True, nulls_last=True, maintain_order=True
    )
    note = "Infit and outfit are about 1 where answers follow the model, and higher where erratic."
    yield _measures("Abilities (logits)", abilities, "person", "Person", note)
    best = abilities.filter(~pl.col("extreme"))["person"][0]
    pairs, which = pairs_to_show(tables["differences"], "person", best)
    headings = {"value": "Difference", "lower": "95% interval", "p_holm": "Holm p"}
    note = "Person minus reference. The Holm p allows for every pair."
    yield Section(f"Differences in ability{which}", pairs.drop("se"), note, headings)
    yield _measures("Hardest items (logits)", tables["hardest"], "item", "Item")
    yield _reliability(tables["reliability"])


def study_sections(tables: Tables) -> Iterator[Section]:
    """Both abilities of each reading, their means by modality, and the hardest cases."""
    readers = tables["readers"]
    headings = {"diseased": "On diseased", "non_diseased": "On non-diseased"}
    headings |= {name: "SE" for name in readers.columns if name.endswith("_se")}
    places = dict.fromkeys(set(readers.columns) - {"sensitivity", "specificity"}, 2)
    yield Section(
        "Abilities (logits)",
        readers,
        "Each ability alone reflects the reader's threshold, so read them together. Skill is their "
        "sum, and leaning is half their difference: above 0, the reader says positive more "
        "readily. Both are measured from the average reading.",
        headings,
        places,
    )
    if 1 < readers["modality"].n_unique() < readers.height:
        figures = pl.exclude("reader", "^.*_se$")
        yield Section(
            "Means over readers",
            readers.select(figures).group_by("modality", maintain_order=True).mean(),
            "These describe the readers at hand. To test modalities, use `rocular analyze`.",
            headings,
            places,
        )
    note = "An extreme case was read wrongly by all. Such a case may have a wrong truth."
    hardest = tables["hardest"]
    yield _measures(
        "Hardest cases (logits)", hardest, "item", "Case", note * hardest["extreme"].any()
    )
    yield _reliability(tables["reliability"])


def _column(table: pl.DataFrame, name: str) -> Floats:
    return table[name].to_numpy()


def _map_pane(title: str, abilities: pl.DataFrame, difficulties: pl.DataFrame) -> MapPane:
    reach = COVERAGE_FACTOR * _column(abilities, "se")
    return MapPane(title, _column(abilities, "value"), reach, _column(difficulties, "value"))


def _alley(title: str, difficulties: pl.DataFrame) -> Pane:
    rows = difficulties.drop_nulls("infit_z")
    labels = rows["item"].to_list()
    return alley_pane(title, _column(rows, "infit_z"), _column(rows, "value"), labels)


def response_charts(tables: Tables) -> Iterator[Chart]:
    """The person-item map and the construct alley."""
    abilities = tables["abilities"].sort(
        "value", descending=True, nulls_last=True, maintain_order=True
    )
    caption = "The persons' abilities above a histogram of the items' difficulties."
    caption += f" {_BARS}" * (abilities.height <= MOST_NAMED)
    pane = _map_pane("", abilities, tables["difficulties"])
    yield map_chart(caption, [pane], abilities["person"].to_list(), ("Persons", "Items"))
    yield pane_chart("alley", _ALLEY, [_alley("", tables["difficulties"])])


def study_charts(tables: Tables) -> Iterator[Chart]:
    """The two abilities against each other, then the map and the alley of each class of cases."""
    if (both := tables["readers"].drop_nulls("skill")).height:
        yield _both_abilities(both)
    abilities, cases = (
        tables[name].partition_by("truth", as_dict=True) for name in ("abilities", "difficulties")
    )
    titles = {key: f"{capitalised(str(key[0]))} cases" for key in abilities}
    panes = [_map_pane(title, abilities[key], cases[key]) for key, title in titles.items()]
    persons = next(iter(abilities.values()))["person"].to_list()
    caption = "The readers' abilities above a histogram of the cases' difficulties."
    caption += f" {_BARS}" * (len(persons) <= MOST_NAMED)
    yield map_chart(caption, panes, persons, ("Readings", "Cases"))
    yield pane_chart("alley", _ALLEY, [_alley(title, cases[key]) for key, title in titles.items()])


def _both_abilities(readers: pl.DataFrame) -> Chart:
    marks: list[Points | Trace] = []
    for rows in readers.partition_by("reader"):
        marks.append(Trace(None, _column(rows, "non_diseased"), _column(rows, "diseased")))
    modalities = readers.partition_by("modality")
    for series, rows in enumerate(modalities):
        x, y = _column(rows, "non_diseased"), _column(rows, "diseased")
        x_se, y_se = _column(rows, "non_diseased_se"), _column(rows, "diseased_se")
        labels = rows["reader"].to_list() if readers["reader"].n_unique() > 1 else []
        marks.append(Points(series, x, y, (x - x_se, x + x_se), (y - y_se, y + y_se), labels))
    x, y = _column(readers, "non_diseased"), _column(readers, "diseased")
    along = np.array([-1, 1]) * (np.abs(_column(readers, "leaning")).max() + 0.3)
    marks.append(Trace(None, x.mean() + along, y.mean() - along, dashed=True))
    pane = Pane(
        "Ability on non-diseased cases (logits)", "Ability on diseased cases (logits)", marks
    )
    caption = (
        "Each reading's two abilities, with one standard error. A change of threshold moves a "
        "reader along the dashed line, and skill moves them up and to the right of it."
    )
    if readers["reader"].is_duplicated().any():
        caption += " Grey lines join one reader's modalities."
    names = [named("modality", rows["modality"][0]) for rows in modalities]
    return pane_chart("abilities", caption, [pane], names)


def methods(estimator: RaschEstimator, rule: str) -> Methods:
    """Describe the fit for a paper. `rule` says how a study's cases were called positive."""
    study = (
        f"A case was called positive if {rule}, and each reading of it was marked right or wrong. "
        "Diseased and non-diseased cases were analysed apart, with each reader in each modality as "
        "a person and each case as an item. "
    )
    fit = {
        "cmle": "conditional maximum likelihood, given the totals of the more numerous of persons "
        "and items, which were then measured by weighted likelihood (Warm). Infit and outfit used "
        "the expected scores given those totals",
        "jmle": "joint maximum likelihood, without a correction for bias. Extreme totals were "
        "moved 0.3 inwards to give them a measure",
    }
    text = (
        f"{study * bool(rule)}The dichotomous Rasch model was fitted by {fit[estimator]}. Persons "
        "and items with only right or only wrong answers were left out of the fit, and the "
        "difficulties of the other items were centred on 0."
    )
    return Methods(text, [PENDRILL_2023] * bool(rule) + [WARM_1989] * (estimator == "cmle"))
