import re
import subprocess
import sys
from html import unescape

import pytest

from conceptx_hub.app.tabs.widgets import render
from conceptx_hub.source import Source
from tests.conftest import ROOT


def test_the_install_lines_follow_the_sources_address(monkeypatch):
    monkeypatch.setenv("CONCEPTX_SOURCE_URL", "https://git.example/a/b")
    named, unnamed = (
        unescape(render("use_it", snippets={}, source=one)) for one in (Source.from_environment(), Source())
    )
    assert 'href="https://git.example/a/b"' in named
    assert 'pip install "git+https://git.example/a/b#subdirectory=slim"' in named
    assert "pip install ." not in named
    assert "pip install ./slim" in unnamed


def snippet(label):
    """Return a snippet as a visitor would copy it, less the line that installs the package."""
    page = render("use_it", snippets={}, source=Source("https://git.example/a/b"))
    code = unescape(re.search(rf'aria-label="{label}".*?<code>(.*?)</code>', page, re.DOTALL)[1])
    return re.sub(r"^pip install .*\n", "", code)


def test_the_python_runs(capsys):
    exec(snippet("The library"), {})
    assert re.match(r"True .*idiot", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("The slim package", "Wrote 3 rows"),
        pytest.param("Tracing", "The door code is 7431.", marks=pytest.mark.slow),
        pytest.param("The audit", "Read the report", marks=pytest.mark.slow),
    ],
)
def test_the_commands_run_in_an_empty_folder(tmp_path, label, expected):
    installed = f'conceptx() {{ PYTHONPATH="{ROOT}" "{sys.executable}" -m conceptx_hub "$@"; }}\n'
    done = subprocess.run(["sh", "-ec", installed + snippet(label)], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert expected in done.stdout + done.stderr
