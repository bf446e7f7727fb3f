"""Which package is installed, the full or the slim one, and what to install for more."""

import shlex
from importlib.util import find_spec
from pathlib import Path

from conceptx_hub.errors import ConceptXError

FULL = "conceptx-hub"
SLIM = "conceptx-hub-slim"
_GET_FULL = f"To get the full package, run `pip uninstall {SLIM}`, and then `pip install .` in a clone of the project."


def _is_installed(package: str) -> bool:
    from importlib.metadata import distributions

    return any(distributions(name=package))


def is_slim() -> bool:
    return _is_installed(SLIM) and not _is_installed(FULL)


class MissingLibraryError(ConceptXError, ImportError):
    """A library is not installed. The message says how to get it."""


def missing_library(module: str) -> MissingLibraryError:
    """Return the error for a module that cannot be imported. Neither package is on PyPI, so none is asked of it."""
    library = module.partition(".")[0]
    if library == "ray":
        return MissingLibraryError('This needs Ray. Install it with `pip install "ray[data]"`.')
    if is_slim():
        return MissingLibraryError(f"This needs {library}, which the slim package leaves out. {_GET_FULL}")
    return MissingLibraryError(
        f"This needs {library}, which is missing. Run `pip install .` in a clone of the project."
    )


def require(*modules: str) -> None:
    """Say what to install if one of these is missing, without importing any."""
    for module in modules:
        if not find_spec(module):
            raise missing_library(module)


def require_for_pair(folder: Path) -> None:
    """Require what runs a pair. The slim package can run its export, so there the remedy is to make one."""
    if not (find_spec("torch") and find_spec("transformers")) and is_slim():
        raise MissingLibraryError(
            f"'{folder}' is a pair, and the slim package runs only exports. Where the full package is installed, "
            f"run `conceptx export --model {shlex.quote(str(folder))} --output DIR`, and use DIR as the model here. "
            + _GET_FULL
        )
    require("torch", "transformers")


def overlap_warning() -> str | None:
    """Say if both packages are installed. pip allows that, though they own the same files."""
    if not (_is_installed(SLIM) and _is_installed(FULL)):
        return None
    return (
        f"Warning: {FULL} and {SLIM} are both installed, and removing or upgrading one breaks the other. "
        f"Run `pip uninstall {FULL} {SLIM}`, and then install one of them again."
    )
