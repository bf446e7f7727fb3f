import re
import runpy

import pytest
from typer.testing import CliRunner

from conceptx_hub import installation
from conceptx_hub.installation import FULL, SLIM


def installed_as(package, monkeypatch):
    monkeypatch.setattr(installation, "_is_installed", package.__eq__)
    return runpy.run_path(installation.__file__.replace("installation.py", "cli/main.py"))


def help_of(package, monkeypatch):
    """Return the text of `--help`, and the commands that it lists."""
    text = CliRunner().invoke(installed_as(package, monkeypatch)["app"], ["--help"]).stdout
    text = re.sub(r"\x1b\[[\d;]*m", "", text)
    return " ".join(text.split()), set(re.findall(r"^│ (\w[\w-]*) ", text, re.MULTILINE))


def test_a_slim_install_lists_what_it_can_run_and_says_what_the_full_package_adds(monkeypatch):
    text, commands = help_of(SLIM, monkeypatch)
    assert commands == {"toxicity", "score-dataset", "calibrate", "learn", "compare", "api"}
    assert "The full package adds" in text
    assert "Explain an LLM" not in text


def test_a_full_install_lists_every_command_and_both_meanings_of_concept_and_target(monkeypatch):
    text, commands = help_of(FULL, monkeypatch)
    assert {"toxicity", "explain", "serve", "train", "publish"} <= commands
    assert (text.count("a concept is"), text.count("the target is"), "The full package" in text) == (2, 2, False)


def test_a_command_that_a_slim_install_hides_still_says_what_to_install(monkeypatch):
    app = installed_as(SLIM, monkeypatch)["app"]
    monkeypatch.setattr(installation, "find_spec", lambda module: None)
    with pytest.raises(installation.MissingLibraryError, match="slim package leaves out"):
        CliRunner().invoke(app, ["audit", "rows.csv", "--output", "new"], catch_exceptions=False)
