"""The manual: its examples run, its links lead somewhere, and it names everything."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from invoke import run

import rocular
from rocular.mrmc.metrics import CATALOGUE

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


def _text(page):
    return page.read_text(encoding="utf-8")


def _squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search("^```python|^rocular ", _text(page), re.M)],
    ids=lambda page: page.stem,
)
def test_a_page_runs_and_prints_what_it_shows(page, capsys):
    names, printed, ran = {}, "", 0
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", _text(page), re.S | re.M):
        if language == "python":
            exec(block, names)
            printed, ran = capsys.readouterr().out, ran + 1
        elif language == "sh":
            printed = ""
            commands = "(?:^|python -m )rocular (?!app)(.*)"
            for line in re.findall(commands, block.replace("\\\n", ""), re.M):
                done = run(*shlex.split(line, comments=True))
                assert done.exit_code == 0, f"{line}: {done.stderr}"
                printed, ran = printed + done.output, ran + 1
        # On the other pages, such a block is an equation.
        elif language == "text" and page.stem.startswith(("README", "tutorial")):
            for excerpt in re.split(r"\n\n|\.\.\.", block):
                assert _squeezed(excerpt) in _squeezed(printed)
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", _text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", _text(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    assert [p.name for p in DOCS.glob("*.md") if p.name not in _text(ROOT / "README.md")] == []


def test_the_references_name_every_public_name_and_metric():
    assert [name for name in rocular.__all__ if f"`{name}" not in _text(DOCS / "python.md")] == []
    page = _text(DOCS / "reader-studies.md")
    assert [name for name in CATALOGUE if f"`{name}`" not in page] == []


def test_the_reference_of_keys_is_current():
    assert runpy.run_path(DOCS / "make_keys.py")["render"]() == _text(DOCS / "keys.md")
