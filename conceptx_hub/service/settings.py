"""What an operator can choose. Each is an option of `conceptx api`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option


@dataclass(frozen=True)
class Settings:
    workers: Annotated[int | None, Option(min=1, help="Batches scored at once. Default: one a core.")] = None
    max_body: Annotated[int, Option(min=1, help="Bytes in a request's body.")] = 2**20
    max_batch: Annotated[int, Option(min=1, help="Texts in a request.")] = 1000
    max_queue: Annotated[int, Option(min=1, help="Requests in hand; more get a 429.")] = 256
    # With those still being accepted, the default fits the usual limit of 1,024 open files.
    max_connections: Annotated[int, Option(min=1, help="Open connections; more close the longest idle.")] = 512
    public_url: Annotated[str | None, Option(help="For discovery: the clients' address, if a proxy changes it.")] = None
    access_log: Annotated[bool, Option("--access-log", help="Log each request's route, status and time.")] = False
    drop_unsupported: Annotated[
        bool, Option("--drop-unsupported", help="Leave out Perspective attributes that it lacks, and say so.")
    ] = False
    feedback: Annotated[
        Path | None, Option(help="Append clients' verdicts, with their texts, to this .jsonl file for `learn`.")
    ] = None
    max_feedback: Annotated[int, Option(min=1, help="Bytes in that file; more get a 507.")] = 2**26
