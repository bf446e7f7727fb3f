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


def test_links_lead_to_files():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
