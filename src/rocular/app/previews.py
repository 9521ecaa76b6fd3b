"""What the page shows of the data before anything is tested. This runs in a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import rocular
from rocular.app.tasks import refuse_other_paths
from rocular.app.uploads import WORKBOOKS
from rocular.app.wording import role_label
from rocular.commands.catalogue import spec_of
from rocular.data.design import recognise_design
from rocular.data.study import Study
from rocular.empirical.metrics import Metric
from rocular.errors import RocularError
from rocular.io.columns import READER_HEADING, Column
from rocular.io.containers.opening import open_grids
from rocular.io.foreign.coco import is_coco
from rocular.io.foreign.masks import is_image_set
from rocular.io.plausibility.columns import NOT_A_RATING
from rocular.io.preview import MOST_VALUES, ColumnPreview, preview
from rocular.io.registry import FORMATS, open_responses_or_study, open_study, open_study_or_counts
from rocular.io.schemas.cases import CASE_LIST_COLUMNS
from rocular.io.schemas.lesions import LESIONS_COLUMNS
from rocular.io.schemas.located import LOCATED_MARKS_COLUMNS
from rocular.io.schemas.panel import PANEL_COLUMNS, read_panel
from rocular.io.schemas.ratings import RATINGS_COLUMNS
from rocular.io.schemas.responses import RESPONSES_COLUMNS
from rocular.mrmc.metrics import CATALOGUE
from rocular.options.endpoint import is_plan
from rocular.options.reading import RatingOptions, ReadOptions, TableOptions
from rocular.options.spec import options_of
from rocular.words import capitalised, listing

_WIDE = ("reader_columns", "modality_columns")
_NOT_OFFERED = ("lower_is_positive",)
_MOST_COLUMNS = 60


@dataclass
class Table:
    """One table's first rows, and the roles that its columns can be given."""

    name: str
    rows: int
    columns: list[ColumnPreview]
    roles: dict[str, str]
    hidden: int


@dataclass
class Preview:
    """The tables, what was counted in them or why nothing could be, and the choices for options."""

    tables: list[Table] = field(default_factory=list)
    counts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: RocularError | None = None
    may_have_marks: bool = True
    values: dict[str, list[str]] = field(default_factory=dict)
    choices: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def headings(self) -> set[str]:
        """The headings that the page shows."""
        return {column.heading for table in self.tables for column in table.columns}

    def offer(self, options: Sequence[str], values: Sequence[str]) -> None:
        """Make these the choices of some options."""
        self.choices |= {name: {each: each for each in values if each} for name in options}


def look_at(command: str, files: dict[str, Any], options: dict[str, Any]) -> Preview:
    """Read the files as the command would, and stop before its analysis."""
    found, spec = Preview(), spec_of("analyze" if command == "run" else command)
    kind = next(
        (each for each in (ReadOptions, RatingOptions) if issubclass(spec, each)), TableOptions
    )
    try:
        refuse_other_paths(files)
        if files and not any(map(is_plan, files.values())):
            reading = kind(**{n: v for n, v in (options | files).items() if n in options_of(kind)})
            _show_tables(found, command, files, reading)
            _count(found, command, files, options, reading)
    except RocularError as error:
        found.error = error
    found.choices["metric"] = {
        name: _metric_label(each)
        for name, each in CATALOGUE.items()
        if found.may_have_marks or not each.needs_marks
    }
    return found


def _metric_label(metric: Metric) -> str:
    label = metric.label.replace("{at:g}", "…").replace("{of}", "a column")
    return capitalised(f"partial {label}" if "max_fpf" in metric.required else label)


def _columns_of(use: str) -> Sequence[Column]:
    if use in ("study", "pilot"):
        return RATINGS_COLUMNS
    known = {
        "panel": PANEL_COLUMNS,
        "responses": (*RATINGS_COLUMNS, *RESPONSES_COLUMNS),
        "marks": LOCATED_MARKS_COLUMNS,
        "lesions": LESIONS_COLUMNS,
        "cases": CASE_LIST_COLUMNS,
    }
    return known.get(use, ())


def _show_tables(
    found: Preview, command: str, files: Mapping[str, Any], reading: TableOptions
) -> None:
    listed = [each for own in files.values() for each in (own if isinstance(own, list) else [own])]
    found.offer(["join_sheets"], [sheet for each in listed for sheet in _sheets_of(each, reading)])
    for use, source in files.items():
        sources = source if isinstance(source, list) else [source]
        columns = _columns_of(use)
        if not columns or not all(map(_is_plain_table, sources)):
            continue
        names = [c.name for c in columns if c.name not in _NOT_OFFERED]
        names += _WIDE if isinstance(reading, ReadOptions) else ()
        roles = {name: role_label(name) for name in names + ["corners"] * ("xmin" in names)}
        for each in sources if command == "score" else [source]:
            shown, rows = _preview(
                each, columns, replace(reading, join=()) if command == "score" else reading
            )
            has_rating = reading.renamed.get("rating") or any(c.role == "rating" for c in shown)
            if not has_rating and "reader_columns" in roles:
                shown = [replace(c, role="reader_columns") if _of_a_reader(c) else c for c in shown]
            shown = [replace(c, role="") if _is_displaced(c, reading) else c for c in shown]
            name = each if isinstance(each, str) else listing(each, most=3)
            found.tables.append(
                Table(name, rows, shown[:_MOST_COLUMNS], roles, max(len(shown) - _MOST_COLUMNS, 0))
            )
            found.values |= {column.heading: column.values for column in shown}
    found.offer(("of", "unit", "findings", "factors", "by", "items"), list(found.values))
    further = [c.heading for table in found.tables for c in table.columns if not c.role]
    found.offer(["match_on"], ["none", *(each for each in further if further.count(each) > 1)])
    truths = [
        c.values
        for t in found.tables
        for c in t.columns
        if c.heading == reading.renamed.get("truth") or c.role == "truth"
    ]
    found.offer(["positive"], truths[0] if truths else [])


def _sheets_of(name: str, reading: TableOptions) -> list[str]:
    is_workbook = Path(name).suffix.casefold() in WORKBOOKS
    sheets = [each.sheet or "" for each in open_grids(name, reading)] if is_workbook else []
    return sheets if len(sheets) > 1 else []


def _of_a_reader(column: ColumnPreview) -> bool:
    return bool(READER_HEADING.search(column.heading)) and not NOT_A_RATING.search(column.heading)


def _is_displaced(column: ColumnPreview, reading: TableOptions) -> bool:
    """Whether the user gave this column's role to another."""
    return bool(reading.renamed.get(column.role))


def _preview(
    source: Any, columns: Sequence[Column], reading: TableOptions
) -> tuple[list[ColumnPreview], int]:
    try:
        return preview(source, columns, reading)
    except RocularError:
        # A join that fails is reported with the counts. The table itself may show why.
        return preview(source, columns, replace(reading, join=(), join_sheets=(), columns=None))


def _is_plain_table(name: str) -> bool:
    if Path(name).is_dir() or is_coco(name) or is_image_set(name):
        return False
    grids = open_grids(name, TableOptions())
    return not any(each.recognises(grids) for each in FORMATS.values())


def _count(
    found: Preview, command: str, files: Mapping[str, Any], options: Mapping[str, Any], reading: Any
) -> None:
    main = next(
        (files[use] for use in ("study", "pilot", "panel", "responses", "marks") if use in files),
        None,
    )
    if main is None:
        return
    data: Any
    if command == "score":
        if "lesions" in files:
            scoring = rocular.score(**{**files, **options, "draws": 0})
            found.counts, found.warnings = list(scoring.counts), list(scoring.warnings)
        return
    if command == "devices":
        data = read_panel(main, reading, options.get("by", ()))
        found.offer(["reference"], data.devices)
    elif command == "rasch":
        data = open_responses_or_study(
            main, spec_of(command)(**files, **options), rated="threshold" in options
        )
    elif command in ("fit", "curve", "thresholds"):
        data = open_study_or_counts(main, reading, "neither")
    else:
        data = open_study(main, reading, "neither", truth=command != "agreement")
    found.counts += [data.describe()] if hasattr(data, "describe") else []
    found.counts += data.provenance.notes
    found.warnings += data.provenance.warnings
    if isinstance(data, Study):
        _describe_study(found, command, data)


def _describe_study(found: Preview, command: str, study: Study) -> None:
    if command == "agreement":
        found.counts[0] = f"{study.describe_size()}."
    found.counts.append(recognise_design(study.readings).describe(assumed=study.readings_assumed))
    found.warnings += [
        f"The {what} cannot be used yet. {error}" for what, error in study.unreadable.items()
    ]
    attributes = [study.truth.cases, study.truth.lesions, study.reader_attributes]
    groups = {c.name: c for table in attributes if table is not None for c in table[:, 1:]}
    found.offer(["by", "unit"], list(groups))
    found.offer(["modalities", "reference"], study.modalities)
    found.offer(
        [
            "readers",
            "standalone",
            *(["reference"] if command == "agreement" and study.has_readers else []),
        ],
        study.readers,
    )
    found.may_have_marks = study.paradigm != "roc"
    if not found.tables:
        found.offer(["of"], study.reading_columns)
        found.values = {"reader": list(study.readers), "modality": list(study.modalities)}
        found.values |= {
            n: sorted(c.drop_nulls().unique()) if c.n_unique() <= MOST_VALUES else []
            for n, c in groups.items()
        }
