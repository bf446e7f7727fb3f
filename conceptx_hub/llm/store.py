"""Finished responses, written down as they arrive so that an interrupted run loses none."""

import hashlib
import json
import os
import threading
from contextlib import suppress
from pathlib import Path

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.responses import Response, ending_of

HEADER = {"format": "conceptx-responses", "format_version": 2}
READABLE = (HEADER, HEADER | {"format_version": 1})


def fingerprint(*request: object) -> str:
    """Return a key for everything that decides a response. The prompt itself is not stored."""
    return hashlib.sha256(json.dumps(request).encode()).hexdigest()[:32]


class ResponseStore:
    """An append-only JSON Lines file: a header, then one `[key, response, ending]` a line.

    Version 1 had no endings. A file of that version takes new lines too, which its own release passes over.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.responses: dict[str, str] = {}
        self._lock = threading.Lock()
        if self.path.exists() and self.path.stat().st_size:
            self._read()

    def _read(self) -> None:
        with self.path.open("rb") as lines:
            try:
                header = json.loads(lines.readline(1000))
            except ValueError:
                header = None
            if header not in READABLE:
                raise ConceptXError(f"'{self.path}' is not a response cache that this release reads; name a new file.")
            for line in lines:
                # A line that a crash cut short is asked for again.
                with suppress(ValueError, TypeError):
                    key, text, *ending = json.loads(line)
                    self.responses[key] = Response(text, *ending) if any(ending) else text

    def add(self, key: str, response: str) -> None:
        """Keep one response. Safe to call from several threads."""
        with self._lock:
            self.responses[key] = response
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with open(self.path, "a", encoding="ascii", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                header = "" if file.tell() else json.dumps(HEADER)
                # The line break comes first, so that a torn line cannot swallow the next one.
                file.write(f"{header}\n{json.dumps([key, response, ending_of(response)])}")
