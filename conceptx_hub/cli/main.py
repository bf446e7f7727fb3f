"""The `conceptx` command. Each command imports its heavy libraries only when it runs."""

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from conceptx_hub import __version__
from conceptx_hub.cli.add_concept import add_concept
from conceptx_hub.cli.api import api
from conceptx_hub.cli.audit import audit
from conceptx_hub.cli.calibrate import calibrate
from conceptx_hub.cli.compare import compare
from conceptx_hub.cli.dataset import dataset
from conceptx_hub.cli.evaluate import behaviour, evaluate
from conceptx_hub.cli.evaluate_prompts import evaluate_prompts
from conceptx_hub.cli.explain import explain, steer
from conceptx_hub.cli.export import export
from conceptx_hub.cli.learn import learn
from conceptx_hub.cli.options import with_groups_opened
from conceptx_hub.cli.publish import publish
from conceptx_hub.cli.repair import repair
from conceptx_hub.cli.score_dataset import score_dataset
from conceptx_hub.cli.serve import serve
from conceptx_hub.cli.toxicity import toxicity
from conceptx_hub.cli.trace import trace
from conceptx_hub.cli.train import train
from conceptx_hub.errors import ConceptXError
from conceptx_hub.installation import is_slim, missing_library, overlap_warning

_GROUPS: dict[str, list[Callable[..., None]]] = {
    "Score comments": [toxicity, score_dataset],
    "Fit a model to your forum": [calibrate, learn, compare],
    "Explain an LLM": [explain, steer, trace, evaluate_prompts],
    "Serve": [serve, api],
    "Train and check a classifier": [train, evaluate, behaviour, audit, add_concept, repair, export],
    "Share": [dataset, publish],
}
_IN_SLIM = {toxicity, score_dataset, calibrate, learn, compare, api}
_SLIM_HELP = """Explain toxicity verdicts in concepts that people understand: kinds of abuse, such as an insult.

The full package adds training, audits, LLM explanations and the web page."""
_FULL_HELP = """Explain toxicity verdicts and LLM responses in concepts that people understand.

For comments, a concept is a kind of abuse, such as an insult, and the target is the classifier that is explained. \
For an LLM, a concept is a word of the prompt, and the target is the text that responses are compared with."""


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Take the options that come before a command."""


app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
slim = is_slim()
app.callback(help=_SLIM_HELP if slim else _FULL_HELP)(_options)
for group, commands in _GROUPS.items():
    for command in commands:
        # One that is hidden can still be called, and then says what to install.
        app.command(rich_help_panel=group, hidden=slim and command not in _IN_SLIM)(with_groups_opened(command))


def main() -> None:
    """Run a command, and report a problem that the user can fix as one line."""
    atexit.register(gc.freeze)  # Or Python would search every library for garbage before it left.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("conceptx_hub")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    if warning := overlap_warning():
        logger.warning(warning)
    try:
        app()
    except ModuleNotFoundError as error:
        if not error.name or error.name.startswith("conceptx_hub"):
            raise
        sys.exit(f"Error: {missing_library(error.name)}")
    except (ConceptXError, OSError) as error:
        sys.exit(f"Error: {error}")
