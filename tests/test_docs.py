"""The manual's Python runs, its commands exist, and its links lead somewhere."""

import re
import runpy
import shlex

import pytest
from typer.main import get_command

from conceptx_hub.cli.main import app
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"(<!-- not run.*?-->\n)?```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    return [code for excuse, code in found if not excuse]


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pages_with("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "labelled.csv").write_text("text,toxic\nYou idiot,1\nThank you,0\n")
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")))
    runpy.run_path("example.py")


def test_commands_and_their_options_exist():
    commands = get_command(app).commands
    lines = [
        line for page in PAGES for code in blocks(page, "(?:sh|bash)") for line in code.replace("\\\n", "").splitlines()
    ]
    examples = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("conceptx ")]
    assert {name for name, *_ in examples} == set(commands)
    for name, *arguments in examples:
        known = {option for parameter in commands[name].params for option in parameter.opts + parameter.secondary_opts}
        assert {argument for argument in arguments if argument.startswith("--")} <= known


def anchors(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.+)", prose, re.M)}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "exports/README.md"], ids=lambda page: page.name
)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    assert links or page.name == "rubric.md"  # The one page that links nowhere.
    for path, anchor in links:
        linked = page.parent / path if path else page
        assert linked.exists(), path
        assert not anchor or anchor in anchors(linked), f"{path}#{anchor}"


def test_the_front_page_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []
