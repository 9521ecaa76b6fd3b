"""What the form's buttons do to it, and saving and loading it."""

import json
from typing import IO

from rocular.app import forms
from rocular.app.questions import QUESTIONS, Question, Values
from rocular.errors import RocularError

SETTINGS_VERSION = 1
_LISTS = {"filter": "filters", "recode": "recodes", "endpoint": "endpoints"}
_MOST_BYTES = 1_000_000


def edited(values: Values, action: str) -> tuple[Values, str]:
    """Add, move or remove a row of one of the form's lists, and name the place to show next."""
    verb, _, rest = action.partition(":")
    kind, _, number = rest.partition(":")
    if kind not in _LISTS:
        return values, ""
    rows = [each for each in values.get(_LISTS[kind], []) if each.isdecimal()]
    if verb == "add":
        rows.append(number := str(max(map(int, rows), default=0) + 1))
    elif number in rows:
        at = rows.index(number)
        upper = at - 1 if verb == "up" else at
        if 0 <= upper < len(rows) - 1:
            values = _with_step_kept(values, *(f"{kind}{n}.place" for n in rows[upper : upper + 2]))
        rows.remove(number)
        if verb == "remove":
            values = {
                name: own for name, own in values.items() if not name.startswith(f"{kind}{number}.")
            }
            return values | {_LISTS[kind]: rows}, _LISTS[kind]
        rows.insert(max(at - 1, 0) if verb == "up" else at + 1, number)
    return values | {_LISTS[kind]: rows}, f"{kind}{number}"


def _with_step_kept(values: Values, upper: str, lower: str) -> Values:
    """Co-primary endpoints stay so when the second of them becomes the first."""
    if values.get(lower) != ["together"]:
        return values
    return values | {lower: values.get(upper, ["next"]), upper: ["together"]}


def carried_over(before: Question, following: Question, values: Values) -> Values:
    """What the next question keeps of a form: the preparation, and the options that both have."""
    ours, theirs = forms.offered(before), forms.offered(following)
    same = {name for name in ours.keys() & theirs.keys() if ours[name].kind is theirs[name].kind}
    # In `agreement` the reference is a reader, and elsewhere a modality.
    same -= {"reference"} if following.command == "agreement" else set()
    prepared = ("role:", "filter", "recode", "absent", "found")
    kept = {name: own for name, own in values.items() if name in same or name.startswith(prepared)}
    if "readers" not in same and any(readers := values.get("readers", [])):
        # In `power` that option is the planned number, so a condition keeps the pilot's readers.
        named = [part.strip() for each in readers for part in each.split(";")]
        kept, row = edited(kept, "add:filter")
        kept[f"{row}.column"] = ["reader"]
        kept[f"{row}.values"] = [*named, *filter(None, values.get("standalone", []))]
    if "standalone" not in theirs and (system := forms.one(values, "standalone")):
        # It would be averaged with the people.
        if following.command == "agreement":
            return kept | {"reference": [system]}
        kept, row = edited(kept, "add:filter")
        kept |= {f"{row}.column": ["reader"], f"{row}.operator": ["!="], f"{row}.values": [system]}
    return kept


def as_settings(key: str, values: Values) -> str:
    """Write a form as JSON. It holds headings and chosen values, but no row of data."""
    entered = {name: own for name, own in values.items() if any(own) or name.startswith("use:")}
    return json.dumps(
        {"format_version": SETTINGS_VERSION, "question": key, "form": entered}, indent=1
    )


def from_settings(stream: IO[bytes]) -> tuple[str, Values]:
    """Read what `as_settings` wrote."""
    import msgspec

    try:
        saved = json.loads(stream.read(_MOST_BYTES))
        key, values = saved["question"], msgspec.convert(saved["form"], Values)
        if key in QUESTIONS and saved["format_version"] == SETTINGS_VERSION:
            return key, values
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    raise RocularError("That is not a file of settings that this page saved.")
