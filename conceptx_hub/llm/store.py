"""Finished responses, written down as they arrive so that an interrupted run loses none."""

import hashlib
import json
import os
import threading
from contextlib import suppress
from pathlib import Path

from conceptx_hub.errors import ConceptXError
from conceptx_hub.line_files import append, encoded, locked, mend, value_of
from conceptx_hub.llm.responses import Response, ending_of

HEADER = {"format": "conceptx-responses", "format_version": 2}
READABLE = (HEADER, HEADER | {"format_version": 1})


def fingerprint(*request: object) -> str:
    """Return a key for everything that decides a response. The prompt itself is not stored."""
    return hashlib.sha256(json.dumps(request).encode()).hexdigest()[:32]


class ResponseStore:
    """An append-only JSON Lines file: a header, then one `[key, response, ending]` a line.

    Version 1 has no endings.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.responses: dict[str, str] = {}
        self._lock = threading.Lock()
        if self.path.exists() and self.path.stat().st_size:
            self._read()

    def _read(self) -> None:
        with self.path.open("rb") as lines:
            if value_of(lines.readline(1000)) not in READABLE:
                raise ConceptXError(f"'{self.path}' is not a response cache that this release reads; name a new file.")
            for line in lines:
                # A line that a crash cut short is asked for again.
                with suppress(ValueError, TypeError):
                    key, text, *ending = json.loads(line)
                    self.responses[key] = Response(text, *ending) if any(ending) else text

    def add(self, key: str, response: str) -> None:
        """Keep one response. Safe to call from several threads."""
        with self._lock, locked(self.path) as file:
            self.responses[key] = response
            mend(file)
            header = [] if file.seek(0, os.SEEK_END) else [HEADER]
            append(file, encoded([*header, [key, response, ending_of(response)]]))
