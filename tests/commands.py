"""Run `conceptx` in this process, or in a new one as a user would."""

import os
import subprocess
import sys

from typer.testing import CliRunner

from conceptx_hub.cli.main import app


def run(*arguments):
    """Return the standard output of a command that succeeds. A refusal raises ConceptXError."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def run_process(*arguments, **environment):
    command = [sys.executable, "-m", "conceptx_hub", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=300)
