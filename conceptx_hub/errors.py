"""The one error type that users see, and the wording of failed downloads."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class ConceptXError(ValueError):
    """A problem that the user can fix. The message is one line that names the cause."""


def first_line(error: BaseException) -> str:
    """Return the opening line of a library's message."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)


def causes_of(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error, then each one that led to it."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


@contextmanager
def loading(name: str | Path, kind: str = "model") -> Iterator[None]:
    """Turn a failure to find, download or read a model or dataset into one clear line."""
    import httpx2
    from huggingface_hub import errors as hub
    from safetensors import SafetensorError

    try:
        yield
    except ConceptXError:
        raise
    except (OSError, ValueError, httpx2.HTTPError, SafetensorError) as error:
        causes = list(causes_of(error))

        def caused_by(*types: type[BaseException]) -> bool:
            return any(isinstance(cause, types) for cause in causes)

        statuses = {cause.response.status_code for cause in causes if isinstance(cause, hub.HfHubHTTPError)}
        if Path(name).exists():
            message = f"Cannot read the {kind} in '{name}': {first_line(error)}"
        elif caused_by(hub.RevisionNotFoundError):
            message = f"The {kind} '{name}' has no such revision."
        elif caused_by(hub.HFValidationError) or statuses & {401, 403, 404}:
            message = (
                f"Unknown {kind} '{name}': there is no such path, and the Hugging Face Hub does not "
                "offer it. Check the name, or run `hf auth login` if it is private or gated."
            )
        elif statuses or caused_by(
            hub.LocalEntryNotFoundError, hub.OfflineModeIsEnabled, httpx2.TransportError, ConnectionError
        ):
            message = (
                f"Cannot download the {kind} '{name}': the Hugging Face Hub is out of reach and there is "
                "no cached copy. Check the connection, or name a local folder."
            )
        else:
            message = f"Cannot load the {kind} '{name}': {first_line(error)}"
        raise ConceptXError(message) from error
