"""`--encoding`, which commands share."""

import json

import pytest
from typer.main import get_command

from conceptx_hub import ConceptXError
from conceptx_hub.cli.main import app
from tests.commands import run

TEXTS = ["Dzień dobry, świetny pomysł", "Proszę o więcej zdjęć"]


@pytest.fixture
def polish(tmp_path):
    (tmp_path / "in.csv").write_text(f"komentarz;label\n{TEXTS[0]};1\n{TEXTS[1]};0\n", "cp1250")
    return tmp_path / "in.csv"


def test_every_command_that_reads_users_files_has_it():
    commands = get_command(app).commands
    without = {name for name, one in commands.items() if all(option.name != "encoding" for option in one.params)}
    assert without == {"serve", "api", "export", "dataset", "publish"}


def test_it_is_offered_and_holds_for_that_command_alone(polish, tiny_export):
    command = ("toxicity", "--file", polish, "--model", tiny_export, "--json")
    assert [json.loads(line)["text"] for line in run(*command, "--encoding", "Windows-1250").splitlines()] == TEXTS
    with pytest.raises(ConceptXError, match="or give --encoding cp1250"):
        run(*command)


def test_it_reaches_labelled_files(polish, tiny_export):
    with pytest.raises(ConceptXError, match="--encoding"):
        run("evaluate", polish, "--model", tiny_export)
    assert run("evaluate", polish, "--model", tiny_export, "--encoding", "cp1250")


@pytest.mark.parametrize(
    ("name", "cause"), [("polish", "Unknown encoding"), ("zip", "Unknown encoding"), ("utf8", "not text in UTF-8")]
)
def test_a_wrong_name_is_refused(polish, name, cause):
    with pytest.raises(ConceptXError, match=cause):
        run("toxicity", "--file", polish, "--encoding", name)
