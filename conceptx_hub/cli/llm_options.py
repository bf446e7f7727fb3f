"""The options that choose an LLM, shared by every command that uses one."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm import ChatAPI, ChatModel, LocalLLM


def llm_option(help: str, **limits: Any) -> Any:
    return typer.Option(help=help, rich_help_panel="LLM", **limits)


@dataclass
class LlmOptions:
    llm: Annotated[str | None, llm_option("A Hub id or folder, or the API's model. Where one is needed: SmolLM2.")] = (
        None
    )
    api_url: Annotated[
        str | None,
        llm_option("An OpenAI-compatible API, such as http://localhost:8000/v1. Its key is CONCEPTX_API_KEY."),
    ] = None
    reasoning_effort: Annotated[str | None, llm_option("For an API's reasoning model, such as low.")] = None
    extra_body: Annotated[str | None, llm_option("More fields for each API request.", metavar="JSON")] = None

    @property
    def named(self) -> bool:
        return bool(self.llm or self.api_url)

    def open(self) -> ChatModel:
        return open_llm(**vars(self))


@dataclass
class BusyLlmOptions(LlmOptions):
    precision: Annotated[str, llm_option("For a local model: auto, fp32 or bf16.")] = "auto"
    concurrency: Annotated[int, llm_option("API requests in flight.", min=1, max=64)] = 4


@dataclass
class CachedLlmOptions(BusyLlmOptions):
    cache: Annotated[Path | None, llm_option("A file that keeps API responses for later runs.")] = None


def open_llm(llm: str | None, api_url: str | None, precision: str = "auto", **for_an_api: Any) -> ChatModel:
    if api_url is not None:
        if not llm:
            raise ConceptXError("--api-url needs --llm, the name of the API's model.")
        return ChatAPI(llm, base_url=api_url, **for_an_api | {"extra_body": _parsed(for_an_api.get("extra_body"))})
    if llm and "://" in llm:
        raise ConceptXError("--llm takes a model's name; give the server's address to --api-url.")
    for name in filter(for_an_api.get, ("cache", "reasoning_effort", "extra_body")):
        raise ConceptXError(f"--{name.replace('_', '-')} is for a chat API, so it needs --api-url.")
    return LocalLLM(llm, precision=precision)


def _parsed(extra_body: str | None) -> Any:
    try:
        return None if extra_body is None else json.loads(extra_body)
    except ValueError as error:
        raise ConceptXError(f"""--extra-body must be JSON, such as '{{"seed": 1}}': {error}.""") from None
