"""`rocular.score`: from marks with coordinates to hits, false marks and a study."""

from collections.abc import Sequence
from typing import Any, Unpack

from rocular.commands.score import text
from rocular.commands.score.inputs import Inputs, read_inputs
from rocular.commands.score.outputs import check_outputs, protect_inputs, write_outputs
from rocular.commands.score.request import Request
from rocular.commands.score.result import Scoring as Scoring
from rocular.commands.score.tables import curve_groups, sensitivity_table, summary_table
from rocular.data.study import Study
from rocular.data.subsets import label_list
from rocular.errors import announce
from rocular.io.atomic import PathLike
from rocular.io.prepare.tables import TableLike
from rocular.io.scoring_sources import open_sources
from rocular.options.checks import check_confidence_level
from rocular.options.choices import Anchor, MaskUnit, MatchName, RuleName, Space
from rocular.options.reading import ReadOptions
from rocular.scoring.outcome import Outcome, score_marks
from rocular.scoring.performance import Sensitivities, bootstrap
from rocular.scoring.rules import RULES
from rocular.stats.resampling import DEFAULT_SEED, Resampler, Seed, check_draws, seed_of


def score(
    marks: Any,
    *,
    lesions: Any,
    cases: TableLike | None = None,
    ignore: Any = None,
    readings: TableLike | None = None,
    rule: RuleName = "nearest",
    match: MatchName | None = None,
    distance: float | None = None,
    overlap: float | None = None,
    duplicates_are_false: bool = False,
    anchor: Anchor | None = None,
    category: str | int | None = None,
    match_on: str | Sequence[str] | None = None,
    space: Space | None = None,
    mask_scale: float | None = None,
    mask_value: int | None = None,
    mask_unit: MaskUnit | None = None,
    pixel_size: float | None = None,
    cut: float | None = None,
    draws: int = 1000,
    rng: Seed = DEFAULT_SEED,
    confidence_level: float = 0.95,
    classic: bool = False,
    out: PathLike | None = None,
    fates: PathLike | None = None,
    overwrite: bool = False,
    **reading: Unpack[ReadOptions],
) -> Scoring:
    """Decide which marks hit which lesions, and summarise each reader's or detector's FROC curve.

    By default, in descending order of rating, each mark takes the nearest unclaimed lesion that
    it hits. A mark that hits only claimed lesions is a duplicate, neither true nor false. With
    S(r) the share of lesions hit at r false marks per case, interpolated linearly,

        CPM = [S(1/8) + S(1/4) + S(1/2) + S(1) + S(2) + S(4) + S(8)] / 7

    is the competition performance metric of LUNA16 (Setio et al. 2017).

    Args:
        marks: A table of points or boxes with ratings, a COCO file, or detection maps (a folder,
            or a mapping from cases to arrays). Give several as a list, or as a mapping from names.
        lesions: A table of discs, spheres or boxes, a COCO file, or masks.
        cases: Every case: a table, or a list of labels. COCO files and masks bring their own.
        ignore: Regions in which a mark that hits no lesion is neither true nor false.
        readings: Who read what: modality, reader, case.
        rule: "nearest", or the rule of a challenge: "luna16", "camelyon16" or "picai".
        match: Whether a box hits a box by "overlap", the default, or by its "centre".
        distance: A mark hits within this distance of a lesion's centre, whatever its size.
        overlap: The least intersection over union: 0.5 for boxes, and 0.1 for maps or "picai".
        duplicates_are_false: Whether duplicates count as false marks, as in COCO.
        anchor: Whether x and y beside a width and a height are a box's "corner" or "centre".
        category: The one COCO category to score, by name or id.
        match_on: The columns in which a mark and its lesion must agree, or "none". By default, any
            class, view, side or series column that both tables have.
        space: What marks on masks measure: "voxel", or NIfTI's millimetres in "ras" or "lps".
        mask_scale: The marks' units in one voxel of a mask: 1, or 32 for "camelyon16".
        mask_value: The one value that means a lesion, in masks that also show organs.
        mask_unit: Whether a lesion in a mask is a "label" or a connected "piece" of one.
        pixel_size: Micrometres in one of the marks' pixels, for "camelyon16": 0.243.
        cut: The lowest value that belongs to a candidate, in maps of probabilities.
        draws: The number of bootstrap draws; 0 for no intervals.
        rng: The seed of the bootstrap.
        confidence_level: The coverage of the intervals.
        classic: Whether to give percentile intervals, as LUNA16 does, and not Wilson's.
        out: A marks folder to write, for `analyze` and `fit`, with a record of the rule.
        fates: A CSV file to write, with what became of each mark.
        overwrite: Whether to replace files of those names.
        **reading: How to read the tables, as for `read`.

    Example:
        >>> import rocular
        >>> lesions = {"case": ["a", "b"], "x": [10, 40], "y": [10, 40], "diameter": [6, 6]}
        >>> marks = {"case": ["a", "c"], "x": [10, 5], "y": [11, 5], "rating": [0.9, 0.2]}
        >>> result = rocular.score(marks, lesions=lesions, cases=["a", "b", "c"])
        >>> result.summary.select("hits", "false_marks", "cpm").row(0)
        (1, 1, 0.5)
        >>> result.fates["fate"].to_list()
        ['hit', 'false']
    """
    request = Request(
        rule=rule,
        match=match,
        distance=distance,
        overlap=overlap,
        duplicates_are_false=duplicates_are_false,
        anchor=anchor,
        category=None if category is None else str(category),
        match_on=tuple(each for each in label_list(match_on) if each != "none")
        if match_on
        else None,
        space=space,
        mask_scale=mask_scale,
        mask_value=mask_value,
        mask_unit=mask_unit,
        pixel_size=pixel_size,
        cut=cut,
    )
    check_confidence_level(confidence_level)
    if draws:
        check_draws(draws, rng)
    check_outputs(out, fates, overwrite=overwrite)
    sources = open_sources(marks, lesions, cases, ignore, readings, reading)
    inputs = read_inputs(sources, request, reading)
    del sources
    protect_inputs(out, fates, inputs)
    outcome = score_marks(
        inputs.marks,
        list(inputs.read),
        inputs.lesions.places,
        inputs.ignore,
        RULES[rule],
        duplicates_are_false=duplicates_are_false,
    )
    study = _make_study(inputs, outcome, reversed_scale=bool(reading.get("lower_is_positive")))
    result = _summarise(request, inputs, outcome, study, draws, rng, confidence_level, classic)
    write_outputs(result, out, fates, overwrite=overwrite)
    announce(result.warnings)
    return result


def _make_study(inputs: Inputs, outcome: Outcome, *, reversed_scale: bool) -> Study:
    truth = inputs.lesions.truth
    readings = [
        outcome.reading(truth, pair, read.cases, read.decisions)
        for pair, read in inputs.read.items()
    ]
    return Study(
        "froc", truth, tuple(readings), inputs.provenance, reversed_scale, inputs.unused_columns
    )


def _summarise(
    request: Request,
    inputs: Inputs,
    outcome: Outcome,
    study: Study,
    draws: int,
    rng: Seed,
    level: float,
    classic: bool,
) -> Scoring:
    unit, groups = study.truth.unit_of_case, curve_groups(study)
    curves = [Sensitivities(each, unit[each.cases]) for each in study.readings]
    batches = Resampler(study.truth, study.readings).weights(draws, rng) if draws else ()
    intervals = bootstrap(curves, list(groups.values()), batches, level, classic=classic)
    summary = summary_table(curves, outcome, intervals, request.rule)
    options = request.in_force([criterion for _, criterion in inputs.marks], inputs.lesions.places)
    options |= {
        "lower_is_positive": study.reversed_scale,
        "draws": draws,
        "seed": seed_of(rng) if draws else None,
        "confidence_level": level,
        "classic": classic,
    }
    criterion = text.state_rule(request, inputs)
    return Scoring(
        finding=text.state_finding(summary, request.rule, level),
        counts=(*text.state_counts(study, inputs), criterion),
        warnings=(*inputs.provenance.warnings, *text.warnings(summary, inputs)),
        options=options,
        sources=inputs.provenance.sources,
        rule=request.rule,
        criterion=criterion,
        summary=summary,
        sensitivities=sensitivity_table(summary, intervals),
        _study=study,
        _inputs=inputs,
        _outcome=outcome,
        _bands=intervals.bands,
    )
