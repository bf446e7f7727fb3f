"""Our two servers, each in a process of its own on loopback."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from conceptx_hub.service.keys import KEYS_VARIABLE


@contextmanager
def serving(command: str, model: str | None) -> Iterator[tuple[str, psutil.Process]]:
    """Run `conceptx api` or `conceptx serve` on a free port, and yield its address and its process."""
    options = [*(["--port", "0"] if command == "api" else []), *(["--model", model] if model else [])]
    environment = {name: value for name, value in os.environ.items() if name != KEYS_VARIABLE}
    arguments = [sys.executable, "-m", "conceptx_hub", command, *options]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            address = next(word for line in server.stdout for word in line.split() if word.startswith("http"))
            yield address, psutil.Process(server.pid)
        finally:
            server.terminate()
