"""Each release has its own version, and a run is bound to the very files that began it."""

import re
import shutil
import sys

import pytest

from conceptx_hub import __version__
from tests.commands import run
from tests.conftest import ROOT
from tests.installs import call

KILLED_RUN = """
import os, pathlib
from conceptx_hub.data.journal import journal_for
with journal_for(pathlib.Path("out.csv"), {"input": "the same"}) as journal:
    print(len(list(journal.entries())), flush=True)
    journal.add(["a row"])
    os._exit(0)
"""


def test_the_version_is_the_changelogs_newest():
    newest, *earlier = re.findall(r"^## (.+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)
    assert newest == __version__ == run("--version").strip()
    assert newest not in (*earlier, "0.1.0")


@pytest.mark.parametrize(
    ("changed", "resumes"),
    [
        ("toxicity/rules.py", False),
        ("toxicity/new.py", False),
        ("audit/sentences/rude.txt", False),
        ("toxicity/multilingual/tokenizer.json", False),
        ("toxicity/__pycache__/verdicts.pyc", True),
        ("hub/space_files/app.py", True),  # Only the full package's wheel has it.
    ],
)
def test_a_run_starts_again_after_any_change_to_the_package(changed, resumes, tmp_path):
    left_out = shutil.ignore_patterns("__pycache__", "*.onnx", "*.safetensors")
    package = shutil.copytree(ROOT / "conceptx_hub", tmp_path / "conceptx_hub", ignore=left_out)
    assert call(sys.executable, "-c", KILLED_RUN, cwd=tmp_path).stdout == "0\n"
    (package / changed).parent.mkdir(exist_ok=True)
    with (package / changed).open("a") as file:
        file.write("\n")
    done = call(sys.executable, "-c", KILLED_RUN, cwd=tmp_path)
    again = ("0\n", "Starting again, since the unfinished run had another release.\n")
    assert (done.stdout, done.stderr) == (("1\n", "") if resumes else again)
