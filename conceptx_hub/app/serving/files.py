"""Visitors' files: reading uploads within the limits, and offering downloads that are soon deleted."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Semaphore
from typing import Any

import gradio as gr

from conceptx_hub.app.serving import limits, upload_probe
from conceptx_hub.data.cells import text_only
from conceptx_hub.data.tables import Table, open_table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.toxicity.scoring.texts import text_problem

_PROBES_AT_ONCE = Semaphore(4)
_PROBE_SECONDS = 30
# Thread pools and Arrow's own allocator reserve more memory than a probe is allowed.
_PROBE_SETTINGS = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_FIELDS = {"--column": "Text column", "--label": "Label column", "--toxic-values": "Toxic values"}


def uploaded_path(file: dict[str, Any] | None) -> Path:
    if not file:
        raise ConceptXError(f"Upload a file first. Uploads are deleted after {limits.FILE_MINUTES} minutes.")
    return Path(file["path"])


def read_upload(path: Path, column: str | None) -> tuple[Table, list[str]]:
    """Return a table that is within the limits, held in memory and never logged, and the text of each row."""
    _probe(path, column)
    table = open_table(path, column=column, quiet=True)
    text_column, rows = table.text_column(column), list(table.rows())
    texts = [text_only(row[text_column]) for row in rows]
    for number, text in enumerate(texts, 1):
        if text.strip() and (problem := text_problem(text, limits.MAX_TEXT_CHARACTERS)):
            raise ConceptXError(f"The text in data row {number:,} {problem}.")
    if not any(text.strip() for text in texts):
        raise ConceptXError("Every text in the file is blank.")
    return replace(table, rows=lambda: iter(rows)), texts


def _probe(path: Path, column: str | None) -> None:
    if column and not column.isprintable():
        raise ConceptXError("A column's name cannot hold control characters.")
    with _PROBES_AT_ONCE:
        try:
            problem = subprocess.run(
                [sys.executable, "-m", upload_probe.__name__, path.resolve(), column or ""],
                cwd=Path(__file__).parents[3],
                env=os.environ | _PROBE_SETTINGS | {"PYTHONIOENCODING": "utf-8:replace"},
                capture_output=True,
                encoding="utf-8",
                timeout=_PROBE_SECONDS,
                check=True,
            ).stdout.strip()
        except subprocess.SubprocessError:
            problem = upload_probe.TOO_LARGE
    if problem:
        raise ConceptXError(problem)


@contextmanager
def naming_fields() -> Iterator[None]:
    """Point to the page's fields where the library's message names a command's option."""
    try:
        yield
    except ConceptXError as error:
        message = str(error)
        for option, name in _FIELDS.items():
            message = message.replace(f"with {option}", f"under {name}")
        raise ConceptXError(message) from None


def download(button: gr.DownloadButton, name: str, write: Callable[[Path], object]) -> dict[str, Any]:
    """Return the update that puts a new file behind a button. Only Gradio's copy stays, which it deletes in time."""
    with TemporaryDirectory() as folder:
        write(Path(folder, name))
        return gr.update(value=button.move_resource_to_block_cache(Path(folder, name)), visible=True)
