"""What an operator can choose."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    workers: int = 1
    max_body: int = 2**20  # In bytes.
    max_batch: int = 1000  # Texts in one request.
    max_queue: int = 256  # Small requests in hand at once, and as many large ones.
    max_connections: int = 512  # With those still being accepted, it fits the usual limit of 1,024 open files.
    header_seconds: float = 10  # For a new connection's first headers to arrive.
    body_seconds: float = 30  # For a body to arrive.
    grace_seconds: int = 20  # For requests to finish at a shutdown. Kubernetes allows 30.
    public_url: str | None = None
    access_log: bool = False
    drop_unsupported: bool = False
    feedback: Path | None = None  # Without it, nothing is stored.
    max_feedback: int = 2**26  # In bytes.
