"""The options that choose an LLM, shared by every command that uses one."""

from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm import ChatAPI, ChatModel, LocalLLM

PANEL = "LLM"

LLMName = Annotated[
    str | None,
    typer.Option(
        "--llm", help="A Hub id or folder, or with --api-url the API's model. Default: SmolLM2.", rich_help_panel=PANEL
    ),
]
ApiUrl = Annotated[
    str | None,
    typer.Option(
        "--api-url",
        help="An OpenAI-compatible API, such as http://localhost:8000/v1. Its key is read from CONCEPTX_API_KEY.",
        rich_help_panel=PANEL,
    ),
]
Concurrency = Annotated[
    int, typer.Option("--concurrency", min=1, max=64, help="API requests in flight.", rich_help_panel=PANEL)
]
Cache = Annotated[
    Path | None, typer.Option("--cache", help="A file that keeps API responses for later runs.", rich_help_panel=PANEL)
]
ReasoningEffort = Annotated[
    str | None,
    typer.Option("--reasoning-effort", help="For an API's reasoning model, such as low.", rich_help_panel=PANEL),
]
Precision = Annotated[
    str, typer.Option("--precision", help="For a local model: auto, fp32 or bf16.", rich_help_panel=PANEL)
]


def open_llm(
    llm: str | None = None,
    *,
    api_url: str | None = None,
    concurrency: int = 4,
    cache: Path | None = None,
    precision: str = "auto",
    reasoning_effort: str | None = None,
) -> ChatModel:
    """Return the model that the options name."""
    if api_url is not None:
        if not llm:
            raise ConceptXError("--api-url needs --llm, the name of the API's model.")
        return ChatAPI(llm, base_url=api_url, concurrency=concurrency, cache=cache, reasoning_effort=reasoning_effort)
    if llm and "://" in llm:
        raise ConceptXError("--llm takes a model's name; give the server's address to --api-url.")
    if cache:
        raise ConceptXError("--cache keeps the responses of a chat API, so it needs --api-url.")
    if reasoning_effort:
        raise ConceptXError("--reasoning-effort is passed to a chat API, so it needs --api-url.")
    return LocalLLM(llm, precision=precision)
