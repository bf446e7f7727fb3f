"""The package as users install it, used from outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from tests.conftest import ROOT


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    package = (path for path in (ROOT / "conceptx_hub").rglob("*") if path.is_file() and path.suffix != ".pyc")
    assert {path.relative_to(ROOT).as_posix() for path in package} <= set(zipfile.ZipFile(wheel).namelist())


@pytest.mark.slow
def test_a_wheel_and_a_git_url_each_give_a_working_command(tmp_path):
    def run(*command):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True, text=True)

    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", "clean")
    pip, conceptx = tmp_path / "clean/bin/pip", tmp_path / "clean/bin/conceptx"
    for source in (next(tmp_path.glob("*.whl")), f"git+{ROOT.as_uri()}"):
        run(pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", source)
        assert json.loads(run(conceptx, "toxicity", "You are an idiot.", "--json").stdout)["toxic"]
        explained = run(conceptx, "explain", "Describe a cat.", "--max-new-tokens", "8", "--json")
        assert "cat" in [concept["text"] for concept in json.loads(explained.stdout)["concepts"]]
        assert "spacy download en_core_web_sm" in explained.stderr
        run(pip, "uninstall", "--yes", "conceptx-hub")
