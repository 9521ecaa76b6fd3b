"""A form's fields from a command's spec, and its options from what was entered."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from rocular.app.questions import Question, Values
from rocular.app.wording import BLANK, choice_label, hint_of, label_of
from rocular.errors import RocularError
from rocular.options.endpoint import EndpointOptions
from rocular.options.reading import ReadOptions
from rocular.options.shared import Selection
from rocular.options.spec import Option, options_of

# These have a part of the page to themselves.
PREPARING = ("columns", "reader_columns", "modality_columns", "where", "recode")
PLACES = {
    "next": "Test after those above",
    "together": "Co-primary with the one above",
    "exploratory": "Exploratory",
}
_ENDPOINT_MAIN = ("name", "metric", "margin", "goal", "by", "of", "better")
_OF_THE_TRIAL = {*options_of(ReadOptions), *options_of(Selection), "reference", "standalone"}
_MOST_BOXES = 14


@dataclass(frozen=True)
class Field:
    """One control of a form.

    Attributes:
        name: Its name in the form.
        label: Its label.
        help: What it does.
        control: Its kind.
        entered: What it holds.
        choices: The values to choose from or to suggest, each with its label.
        default: What an empty one means.
    """

    name: str
    label: str
    help: str
    control: Literal["checkbox", "select", "checkboxes", "text"]
    entered: list[str]
    choices: Mapping[str, str]
    default: str


def offered(question: Question) -> dict[str, Option]:
    """The options that have a plain field. None of them names a path or another computer."""
    plain = {
        name: each
        for name, each in options_of(question.spec).items()
        if each.role == "option" and name not in PREPARING
    }
    return {n: each for n, each in plain.items() if question.command != "run" or n in _OF_THE_TRIAL}


def endpoint_options(question: Question) -> dict[str, Option]:
    """The options of each endpoint of a trial, the usual ones first."""
    own = options_of(EndpointOptions) | options_of(question.spec)
    names = [
        n for n, each in own.items() if each.role == "option" and n not in {*_OF_THE_TRIAL, "step"}
    ]
    return {name: own[name] for name in (*_ENDPOINT_MAIN, *names)}


def fields_of(
    options: Mapping[str, Option],
    main: Sequence[str],
    values: Values,
    choices: Mapping[str, Mapping[str, str]],
    prefix: str = "",
) -> tuple[list[Field], list[Field]]:
    """Make the fields that show at once, and those under "More". `choices` come from the data."""
    made = {
        name: _field(each, prefix, values.get(prefix + name, []), choices.get(name, {}))
        for name, each in options.items()
    }
    return [made[name] for name in main if name in made], [
        f for name, f in made.items() if name not in main
    ]


def endpoint_fields(
    question: Question, number: str, values: Values, choices: Mapping[str, Mapping[str, str]]
) -> tuple[list[Field], list[Field]]:
    """The fields of one endpoint. A column to average shows only for a metric that needs one."""
    prefix = f"endpoint{number}."
    averages = "mean" in one(values, prefix + "metric")
    main = _ENDPOINT_MAIN if averages else _ENDPOINT_MAIN[:-2]
    return fields_of(endpoint_options(question), main, values, choices, prefix)


def _field(option: Option, prefix: str, entered: list[str], found: Mapping[str, str]) -> Field:
    choices = {each: choice_label(each) for each in option.choices}
    choices = choices or (dict(found) if option.kind is str else {})
    entered = [each for each in entered if each.strip()]
    control: Literal["checkbox", "select", "checkboxes", "text"] = "text"
    if option.kind is bool:
        control = "checkbox"
    elif choices and (not option.many or len(choices) <= _MOST_BOXES):
        # What was chosen stays on the page, though the data may no longer have it.
        choices |= {each: each for each in entered if each not in choices}
        control = "checkboxes" if option.many else "select"
    defaults = option.default if isinstance(option.default, tuple) else [option.default]
    default = "" if option.default is None else ", ".join(map(str, defaults))
    default = choice_label(default) if option.choices else default
    help = hint_of(option)
    if control == "text" and (option.many or option.parse) and not option.commas:
        help += " Separate several with semicolons."
    return Field(
        prefix + option.name, label_of(option.name), help, control, entered, choices, default
    )


def one(values: Values, name: str) -> str:
    """The text of a field that holds one."""
    return next(iter(values.get(name, [])), "").strip()


def options_from(options: Mapping[str, Option], values: Values, prefix: str = "") -> dict[str, Any]:
    """Turn the texts of some fields into keywords. Empty fields leave their defaults."""
    given = {}
    for name, option in options.items():
        texts = [each.strip() for each in values.get(prefix + name, []) if each.strip()]
        if option.many or option.parse:
            separator = "," if option.commas and ";" not in "".join(texts) else ";"
            texts = [
                part.strip() for text in texts for part in text.split(separator) if part.strip()
            ]
        if option.kind is float and not option.commas:
            texts = [_with_point(name, text) for text in texts]
        if texts:
            value = option.checked(texts if option.many or option.parse else texts[0])
            given[name] = list(value) if isinstance(value, tuple) else value
    return given


def _with_point(name: str, text: str) -> str:
    whole, comma, rest = text.rpartition(",")
    if comma and len(rest) == 3 and whole.strip("-0"):
        raise RocularError(f"`{name}=` is {text}. Write it without a comma, or with a point.")
    return text.replace(",", ".")


def files_from(question: Question, values: Values, present: Iterable[str]) -> dict[str, Any]:
    """Give each input the uploads that were chosen for it. No other path can get in."""
    chosen: dict[str, list[str]] = {}
    for name in present:
        if (use := one(values, f"use:{name}")) in question.inputs:
            chosen.setdefault(use, []).append(name)
    declared = options_of(question.spec)
    for use, names in chosen.items():
        if len(names) > 1 and not (use in declared and declared[use].many):
            raise RocularError(
                f"Only one file can be “{question.inputs[use]}”. Change that under `join=`."
            )
    return {
        use: names if len(names) > 1 or use == "join" else names[0] for use, names in chosen.items()
    }


def chosen_roles(values: Values) -> dict[str, str]:
    """The role that the user gave each heading. "not:cluster" denies the one that was found."""
    return {
        name.removeprefix("role:"): role
        for name in values
        if name.startswith("role:") and (role := one(values, name))
    }


def preparing_from(values: Values) -> dict[str, Any]:
    """The columns' roles, the conditions and the recodes, as keywords."""
    roles: dict[str, list[str]] = {}
    for heading, role in chosen_roles(values).items():
        roles.setdefault(role, []).append(heading)
    # One choice among the readers' columns makes a list, which must hold those that were found.
    if roles.pop("not:reader_columns", None) or {"reader_columns", "modality_columns"} & {*roles}:
        found = [each for each in values.get("found", []) if not one(values, f"role:{each}")]
        roles["reader_columns"] = [*found, *roles.get("reader_columns", [])]
    given: dict[str, Any] = {
        name: roles.pop(name, []) for name in ("reader_columns", "modality_columns")
    }
    absent = {role.removeprefix("not:"): "" for role in roles if role.startswith("not:")}
    absent |= dict.fromkeys(values.get("absent", []), "")
    given["columns"] = absent | {
        role: "+".join(own) for role, own in roles.items() if not role.startswith("not:")
    }
    given["where"] = list(
        filter(None, (_condition(values, f"filter{n}.") for n in values.get("filters", [])))
    )
    given["recode"] = {}
    for prefix in (f"recode{number}." for number in values.get("recodes", [])):
        pairs = zip(values.get(prefix + "old", []), values.get(prefix + "new", []), strict=False)
        changes = {_text(old): _pointed(_text(new)) for old, new in pairs if new.strip()}
        if changes and (column := one(values, prefix + "column")):
            given["recode"].setdefault(column, {}).update(changes)
    return {name: value for name, value in given.items() if value}


def _text(entered: str) -> str:
    return "" if entered.strip() == BLANK else entered.strip()


def _pointed(text: str) -> str:
    return re.sub("^(-?[0-9]+),([0-9]{1,2})$", r"\1.\2", text)


def _condition(values: Values, prefix: str) -> str:
    column, wanted = (
        one(values, prefix + "column"),
        [each for each in values.get(prefix + "values", []) if each.strip()],
    )
    operator = one(values, prefix + "operator") or "="
    column = f'"{column}"' if re.search("[<>=!≤≥]", column) else column
    # With a point in a number, and a space between two, 2,5 cannot be taken for 2 and 5.
    if one(values, prefix + "typed"):
        texts = [_text(part) for each in wanted for part in each.split(";") if part.strip()]
    else:
        texts = [_pointed(_text(each)) for each in wanted]
    separator = ", " if sum(map(str.isdigit, texts)) > 1 else ","
    return f"{column}{operator}{separator.join(texts)}" if column and wanted else ""


def refuse_unfinished_conditions(values: Values) -> None:
    """A condition without a value would keep every row, which is not what it was added for."""
    for prefix in (f"filter{number}." for number in values.get("filters", [])):
        if not _condition(values, prefix):
            raise RocularError("A condition under `where=` is unfinished. Finish or remove it.")


def endpoints_from(question: Question, values: Values) -> list[dict[str, Any]]:
    """The endpoints in their order, with the steps that follow from it."""
    endpoints, step = [], 0
    for position, number in enumerate(values.get("endpoints", []), 1):
        prefix = f"endpoint{number}."
        try:
            endpoint = options_from(endpoint_options(question), values, prefix)
        except RocularError as error:
            raise RocularError(
                error.cause, f"endpoint {endpoint_name(values, number, position)}"
            ) from None
        place = one(values, prefix + "place") or "next"
        if place != "exploratory":
            step += place == "next" or not step
            endpoint["step"] = step
        endpoints.append(endpoint)
    return endpoints


def lacking_effect(values: Values) -> RocularError | None:
    """Ask for the true difference of the first endpoint that cannot be planned without one."""
    for position, number in enumerate(values.get("endpoints", []), 1):
        place, *given = (
            one(values, f"endpoint{number}.{n}") for n in ("place", "effect", "margin")
        )
        if place != "exploratory" and not any(given):
            return RocularError(
                "To plan the next trial, give `effect=` of each endpoint: the smallest that is "
                "worth finding. Then get the result again.",
                f"endpoint {endpoint_name(values, number, position)}",
            )
    return None


def endpoint_name(values: Values, number: str, position: int) -> str:
    """What messages call an endpoint."""
    return one(values, f"endpoint{number}.name") or str(position)
