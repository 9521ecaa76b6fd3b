"""Write keys.md, the reference of JSON keys, from the declarations in each result's class."""

from dataclasses import fields
from pathlib import Path
from typing import get_args, get_type_hints

import rocular
from rocular.commands.keys import Keys

PAGE = Path(__file__).with_name("keys.md")
OPENING = """# JSON keys

The keys of `--json` and `to_dict()`, which are also each result's attributes. A table is a list of
rows. A column marked * is there only when it applies. `python docs/make_keys.py` writes this page.
"""


def describe(meaning):
    """A key's meaning, and for a table that of each column."""
    if not isinstance(meaning, Keys):
        return meaning
    columns = (
        f"`{key.name}`{'*' if key.optional else ''}: {key.meaning}" for key in meaning.keys.values()
    )
    return f"{meaning.meaning}:<br>{'<br>'.join(columns)}"


def section(title, result, shown_before=()):
    """The keys of one result, as a table under a heading."""
    hints = get_type_hints(result, include_extras=True)
    rows = [
        f"| `{field.name}` | {describe(get_args(hints[field.name])[1])} |\n"
        for field in fields(result)
        if not field.name.startswith("_") and field.name not in shown_before
    ]
    return f"## {title}\n\n| Key | Holds |\n|---|---|\n{''.join(rows)}"


def render():
    """The whole page."""
    public = (getattr(rocular, name) for name in rocular.__all__)
    results = [each for each in public if rocular.Result in getattr(each, "__mro__", ())[1:]]
    common = [field.name for field in fields(rocular.Result)]
    own = (section(f"{each.title} (`{each.__name__}`)", each, common) for each in results)
    return "\n".join([OPENING, section("Every result", rocular.Result), *own])


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
