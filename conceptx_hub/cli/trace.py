"""`conceptx trace`."""

from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli import prompt_options as shared
from conceptx_hub.cli.llm_options import (
    PANEL,
    ApiUrl,
    Cache,
    Concurrency,
    LLMName,
    Precision,
    ReasoningEffort,
    open_llm,
)
from conceptx_hub.errors import ConceptXError


def trace(
    file: Annotated[Path, typer.Argument(help="Chats in OpenAI's format: JSON, or JSON lines with a chat on each.")],
    statement: Annotated[str | None, typer.Option(help="Trace this part of the reply. Default: all of it.")] = None,
    each_sentence: Annotated[bool, typer.Option("--each-sentence", help="Trace the sentences one by one.")] = False,
    source: Annotated[
        list[str] | None, typer.Option(help="Score this text of the chat, in place of sentences. Repeatable.")
    ] = None,
    sources_field: Annotated[
        str | None, typer.Option(help="The log's field that holds each chat's own sources, such as documents.")
    ] = None,
    question: Annotated[
        str | None, typer.Option(help='The text that stays in the chat unscored, or "" for none. Default: found.')
    ] = None,
    words: Annotated[
        int | None, typer.Option(min=1, metavar="RANK", help="Also score the words of the source with this rank.")
    ] = None,
    proof: Annotated[bool, typer.Option("--proof", help="Write the reply again without the top sources.")] = False,
    shortlist: Annotated[int, typer.Option(help="How many sources to measure, once all are screened.")] = 8,
    max_new_tokens: shared.MaxNewTokens = 128,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Tell what tracing would cost, and stop.")] = False,
    as_json: shared.Json = False,
    llm: LLMName = None,
    method: Annotated[
        str | None,
        typer.Option(
            help="likelihood, stand-in or generated. Default: likelihood, or with --api-url stand-in.",
            rich_help_panel=PANEL,
        ),
    ] = None,
    stand_in: Annotated[
        str | None, typer.Option(help="The local model that stands in. Default: SmolLM2.", rich_help_panel=PANEL)
    ] = None,
    precision: Precision = "auto",
    api_url: ApiUrl = None,
    concurrency: Concurrency = 4,
    cache: Cache = None,
    reasoning_effort: ReasoningEffort = None,
) -> None:
    """Trace logged replies to the sentences of their chats."""
    from conceptx_hub.cli.trace_log import TraceJob
    from conceptx_hub.prompts.tracing.plan import check_trace_options

    check_trace_options(statement=statement, method=method, shortlist=shortlist, max_new_tokens=max_new_tokens)
    if source and sources_field:
        raise ConceptXError("Give --source or --sources-field, not both.")
    job = TraceJob(
        open_model=lambda: open_llm(
            llm,
            api_url=api_url,
            concurrency=concurrency,
            cache=cache,
            precision=precision,
            reasoning_effort=reasoning_effort,
        ),
        stand_in=stand_in,
        options={
            "statement": statement,
            "each_sentence": each_sentence,
            "sources": source or None,
            "question": question,
            "method": method,
            "shortlist": shortlist,
            "max_new_tokens": max_new_tokens,
        },
        sources_field=sources_field,
        words=words,
        proof=proof,
        as_json=as_json,
    )
    if dry_run:
        job.tell_cost(file)
    else:
        job.run(file)
