"""What a user can ask, in their own words, and the command that answers each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rocular.commands.catalogue import spec_of

# A form's fields by name, each with all the texts that it holds.
Values = dict[str, list[str]]


@dataclass(frozen=True)
class Question:
    """One job of the page.

    Attributes:
        command: The Python function that answers it.
        title: The question.
        needs: What the user must have.
        inputs: For each option that takes an uploaded file, what the page calls it. The first is
            the main one.
        main: The few options that the form shows at once. The others are under "More".
        examples: The bundled, simulated files that show it, each with the option that takes it.
        demo: The settings that go with those.
        next_steps: The questions that its result leads on to, each with the words on its button.
    """

    command: str
    title: str
    needs: str
    inputs: Mapping[str, str]
    main: tuple[str, ...]
    examples: Mapping[str, str] = field(default_factory=dict)
    demo: Values = field(default_factory=dict)
    next_steps: Mapping[str, str] = field(default_factory=dict)

    @property
    def spec(self) -> Any:
        """The options that the form offers. Those of a trial are those of its analyses."""
        return spec_of("analyze" if self.command == "run" else self.command)


_JOIN = {"join": "To join: truth, or facts about cases or readers"}
_STUDY = {"study": "The readings"} | _JOIN
_READINGS = "A table with a row for each reading, or a JAFROC or iMRMC file."
_TRIAL = {"trial/readings.csv": "study", "trial/truth.csv": "join", "trial/readers.csv": "join"}
_PREPARED: Values = {
    "role:POM (0-100)": ["rating"],
    "recodes": ["1"],
    "recode1.column": ["Recall"],
    "recode1.old": ["1", "2"],
    "recode1.new": ["yes", "no"],
}
_ENDPOINTS = (
    {"name": "AUC", "metric": "auc", "place": "next", "by": "Specialty", "effect": "0.05"},
    {"name": "Sensitivity", "metric": "sensitivity", "place": "next", "effect": "0.08"},
    {"name": "Specificity", "metric": "specificity", "place": "together", "margin": "0.05"},
    {"name": "Reading time", "metric": "geometric-mean", "place": "next", "effect": "-0.15"}
    | {"of": "Seconds", "better": "lower"},
)
_PLAN: Values = {"endpoints": [str(number) for number in range(1, len(_ENDPOINTS) + 1)]} | {
    f"endpoint{number}.{name}": [value]
    for number, endpoint in enumerate(_ENDPOINTS, 1)
    for name, value in endpoint.items()
}
_UNAIDED: Values = _PREPARED | {"reference": ["Unaided"]}
_TEST = "Test the differences"

QUESTIONS: dict[str, Question] = {
    "compare": Question(
        "analyze", "Compare modalities, or an AI with readers", _READINGS, _STUDY,
        ("metric", "reference", "standalone", "margin", "by"), _TRIAL, _UNAIDED,
        {"power": "Plan a study from this pilot", "thresholds": "See each threshold", "agreement": "Measure agreement"},
    ),
    "trial": Question(
        "run", "Analyse a whole trial", "The readings, and the endpoints of your protocol in their order.",
        _STUDY | {"plan": "A plan (.toml), in place of the form"}, ("reference", "standalone"), _TRIAL, _UNAIDED | _PLAN,
        {"power": "Plan the next trial from this one", "agreement": "Measure agreement"},
    ),
    "score": Question(
        "score", "Score a detector against lesions", "Marks with coordinates, the lesions, and a list of all cases.",
        {"marks": "Marks", "lesions": "Lesions", "cases": "All the cases", "ignore": "Regions to ignore", "readings": "Who read what"} | _JOIN,
        ("rule", "distance", "overlap"),
        {f"detection/{name}.csv": name for name in ("marks", "lesions", "cases", "readings")},
        next_steps={"compare": _TEST, "fit": "Fit the search model"},
    ),
    "devices": Question(
        "devices", "Rate test kits, or find a detection limit", "Positive and negative results at several concentrations.",
        {"panel": "The results", "population": "Concentrations of routine samples", "join": "To join: facts about kits or samples"},
        ("limit", "negative_up_to", "by", "pool"), {"panel.csv": "panel"}, {"limit": ["25"]},
    ),
    "power": Question(
        "power", "Plan a study: how many readers and cases?", "A pilot study, and the smallest difference worth finding.",
        {"pilot": "The pilot, or a plan (.toml) that names it"} | _JOIN, ("metric", "effect", "margin", "readers", "cases", "target"),
        _TRIAL | {"trial/readings.csv": "pilot"}, _PREPARED | {"effect": ["0.05"], "readers": ["8"]},
    ),
    "agreement": Question(
        "agreement", "See how well readers agree", "Ratings or calls of the same cases. No truth is needed.",
        _STUDY, ("reference", "threshold"), {"trial/readings.csv": "study"}, _PREPARED,
    ),
    "thresholds": Question(
        "thresholds", "Tabulate sensitivity and specificity", _READINGS, _STUDY, ("threshold", "prevalence"), _TRIAL,
        _PREPARED | {"threshold": ["25; 50"]}, {"compare": _TEST},
    ),
    "curve": Question(
        "curve", "Draw ROC or FROC curves", _READINGS, _STUDY, ("kind", "bands"), {"study": "study"}, next_steps={"compare": _TEST}
    ),
    "fit": Question(
        "fit", "Fit smooth curves, or the search model", _READINGS, _STUDY, ("model",), {"study": "study"}, next_steps={"compare": _TEST}
    ),
    "rasch": Question(
        "rasch", "Measure abilities, and find the hardest cases", "Right and wrong answers, or a reader study.",
        {"responses": "The answers", "anchors": "Items of known difficulty"} | _JOIN, ("model", "threshold", "items"),
        _TRIAL | {"trial/readings.csv": "responses"}, _PREPARED,
    ),
    "convert": Question(
        "convert", "Convert a study for another program", _READINGS, _STUDY, ("to", "allow_loss"), {"study": "study"}, {"to": ["jafroc"]}
    ),
    "simulate": Question(
        "simulate", "Simulate a study", "No data: you choose the readers' true performance.", {},
        ("model", "readers", "cases", "effect"), demo={"effect": ["0.05"]}, next_steps={"compare": _TEST},
    ),
    "monte-carlo": Question(
        "monte_carlo", "Check a design by simulation", "No data: the test is tried on many simulated studies.", {},
        ("model", "readers", "cases", "effect", "studies"), demo={"effect": ["0.05"], "studies": ["200"]},
    ),
}  # fmt: skip

# The words on the page, where an option's own name would not be clear.
LABELS = {
    "metric": "Measure", "reference": "Compare against", "standalone": "Standalone AI",
    "margin": "Non-inferiority margin", "by": "Subgroups", "effect": "True difference",
    "target": "Power to reach", "of": "Column to average", "better": "Better when", "rng": "Seed",
    "columns": "What each column is", "where": "Keep only some rows", "recode": "Change values",
    "join": "Files", "sheets_as": "Stack the files or sheets as", "to": "Format", "lam": "Lambda",
    "max_fpf": "Highest false-positive fraction", "min_fpf": "Lowest false-positive fraction",
    "at": "Read the curve at", "positive": "Label that means diseased", "dbm": "DBM table",
    "reader_columns": "What each column is", "modality_columns": "What each column is",
    "limit": "Claimed limit", "kind": "Curve", "classic": "Classic analysis",
}  # fmt: skip


def label_of(option: str) -> str:
    """What the page calls an option."""
    return LABELS.get(option, option.replace("_", " ").capitalize())
