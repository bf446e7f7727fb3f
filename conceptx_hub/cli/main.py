"""The `conceptx` command. Each command imports its heavy libraries only when it runs."""

import io
import logging
import os
import sys
from typing import Annotated

import typer

from conceptx_hub import __version__
from conceptx_hub.cli.api import api
from conceptx_hub.cli.audit import audit
from conceptx_hub.cli.calibrate import calibrate
from conceptx_hub.cli.dataset import dataset
from conceptx_hub.cli.evaluate import behaviour, evaluate
from conceptx_hub.cli.evaluate_prompts import evaluate_prompts
from conceptx_hub.cli.explain import explain
from conceptx_hub.cli.export import export
from conceptx_hub.cli.publish import publish
from conceptx_hub.cli.repair import repair
from conceptx_hub.cli.score_dataset import score_dataset
from conceptx_hub.cli.serve import serve
from conceptx_hub.cli.steer import steer
from conceptx_hub.cli.toxicity import toxicity
from conceptx_hub.cli.trace import trace
from conceptx_hub.cli.train import train
from conceptx_hub.errors import ConceptXError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(serve)
app.command()(api)
app.command()(toxicity)
app.command()(calibrate)
app.command()(score_dataset)
app.command()(explain)
app.command()(steer)
app.command()(trace)
app.command()(evaluate_prompts)
app.command()(train)
app.command()(evaluate)
app.command()(behaviour)
app.command()(export)
app.command()(audit)
app.command()(repair)
app.command()(dataset)
app.command()(publish)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Explain toxicity verdicts and LLM responses in concepts that people understand."""


def main() -> None:
    """Run a command, and report a problem that the user can fix as one line."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("conceptx_hub")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    try:
        app()
    except (ConceptXError, OSError) as error:
        sys.exit(f"Error: {error}")
