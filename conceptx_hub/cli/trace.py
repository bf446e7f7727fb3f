"""`conceptx trace`"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.llm_options import CachedLlmOptions, llm_option
from conceptx_hub.cli.options import AsJson, MaxNewTokens
from conceptx_hub.errors import ConceptXError


@dataclass
class TraceOptions:
    statement: Annotated[str | None, typer.Option(help="Trace this part of the reply. Default: all of it.")] = None
    each_sentence: Annotated[bool, typer.Option("--each-sentence", help="Trace the sentences one by one.")] = False
    shortlist: Annotated[int, typer.Option(help="How many sources to measure, once all are screened.")] = 8
    max_new_tokens: MaxNewTokens = 128
    method: Annotated[
        str | None, llm_option("likelihood, stand-in or generated. Default: likelihood, or with --api-url stand-in.")
    ] = None


def trace(
    file: Annotated[Path, typer.Argument(help="Chats in OpenAI's format: JSON, or JSON lines with a chat on each.")],
    settings: TraceOptions,
    model: CachedLlmOptions,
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
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Tell what tracing would cost, and stop.")] = False,
    as_json: AsJson = False,
    stand_in: Annotated[str | None, llm_option("The local model that stands in. Default: SmolLM2.")] = None,
) -> None:
    """Trace logged replies to the sentences of their chats."""
    from conceptx_hub.cli.trace_log import TraceJob
    from conceptx_hub.prompts.tracing.plan import TraceSettings

    options = vars(TraceSettings(**vars(settings))) | {"sources": source or None, "question": question}
    if source and sources_field:
        raise ConceptXError("Give --source or --sources-field, not both.")
    job = TraceJob(model, stand_in, options, sources_field, words, proof, as_json)
    (job.tell_cost if dry_run else job.run)(file)
