"""Which package is installed, the full or the slim one, and what to install for more."""

from importlib.util import find_spec

from conceptx_hub.errors import ConceptXError

FULL = "conceptx-hub"
SLIM = "conceptx-hub-slim"


def _is_installed(package: str) -> bool:
    from importlib.metadata import distributions

    return any(distributions(name=package))


class MissingLibraryError(ConceptXError, ImportError):
    """A library is not installed. The message says how to get it."""


def missing_library(module: str) -> MissingLibraryError:
    """Return the error for a module that cannot be imported. Neither package is on PyPI, so none is asked of it."""
    library = module.partition(".")[0]
    if library == "ray":
        return MissingLibraryError('This needs Ray. Install it with `pip install "ray[data]"`.')
    if _is_installed(SLIM) and not _is_installed(FULL):
        return MissingLibraryError(
            f"This needs {library}, which the slim package leaves out. To get the full package, "
            f"run `pip uninstall {SLIM}`, and then `pip install .` in a clone of the project."
        )
    return MissingLibraryError(
        f"This needs {library}, which is missing. Run `pip install .` in a clone of the project."
    )


def require(*modules: str) -> None:
    """Say what to install if one of these is missing, without importing any."""
    for module in modules:
        if not find_spec(module):
            raise missing_library(module)


def overlap_warning() -> str | None:
    """Say if both packages are installed. pip allows that, though they own the same files."""
    if not (_is_installed(SLIM) and _is_installed(FULL)):
        return None
    return (
        f"Warning: {FULL} and {SLIM} are both installed, and removing or upgrading one breaks the other. "
        f"Run `pip uninstall {FULL} {SLIM}`, and then install one of them again."
    )
