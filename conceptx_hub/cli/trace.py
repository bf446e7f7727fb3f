"""`conceptx trace`"""

import os
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

from conceptx_hub.cli.llm_options import CachedLlmOptions, llm_option
from conceptx_hub.cli.options import AsJson, MaxNewTokens, print_json
from conceptx_hub.errors import ConceptXError

if TYPE_CHECKING:
    from conceptx_hub.tracing.log_report import Outcome
    from conceptx_hub.tracing.log_run import LogRun
    from conceptx_hub.tracing.results import Trace
    from conceptx_hub.tracing.tracer import Tracer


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
    file: Annotated[Path, typer.Argument(help="A log of chats: JSON, or JSON lines with a chat on each.")],
    settings: TraceOptions,
    model: CachedLlmOptions,
    check_only: Annotated[
        bool, typer.Option("--check-only", help="Check each sentence, and measure no source. It needs no LLM.")
    ] = False,
    evidence: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="What can support a claim, beside documents: system, tool, user, assistant. Default: system, tool, "
            "and passages pasted into the user's turn.",
        ),
    ] = None,
    fail_under: Annotated[
        float | None,
        typer.Option(help="Exit with 1 if a sentence's support, 0 to 1, is lower, or a chat cannot be checked."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write an HTML page of the sentences to check. A killed run resumes.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="Write the JSON lines to a file. A killed run resumes.")] = None,
    requests: Annotated[Path | None, typer.Option(help="For a Batch API's results: the file of its requests.")] = None,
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
    """Trace logged replies to the sentences of their chats, and find the claims to check."""
    from conceptx_hub.tracing.log_run import LogRun
    from conceptx_hub.tracing.plan import TraceSettings

    # torch's CPU library keeps a kernel for each length of text, which over a long log would add 1.5 GB.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")
    if source and sources_field:
        raise ConceptXError("Give --source or --sources-field, not both.")
    if check_only:
        _refuse_llm_options(vars(settings) | vars(model) | {"stand_in": stand_in, "words": words, "proof": proof})
    checking = check_only or fail_under is not None or report is not None
    settings.each_sentence |= checking
    kinds = None if evidence is None else evidence.replace(",", " ").split()
    options = vars(TraceSettings(**vars(settings), evidence=kinds)) | {"sources": source or None, "question": question}
    run = LogRun(
        file=file,
        requests=requests,
        options=options,
        sources_field=sources_field,
        words=words,
        proof=proof,
        writes_replies=model.named or not checking,
        check_only=check_only,
        open_tracer=partial(_open_tracer, model, stand_in),
        model=vars(model) | {"stand_in": stand_in, "concurrency": None, "cache": None},  # These two change no result.
        as_json=as_json,
        fail_under=fail_under,
        report=report,
        output=output,
    )
    if dry_run:
        return _tell_cost(run, model, stand_in)
    tally = run.run(partial(_show, run))
    if checking or output or run.several:
        typer.echo(" ".join(tally.sentences), err=True)
    for path in filter(None, (output, report)):
        typer.echo(f"Wrote {path}", err=True)
    if tally.failed:
        raise typer.Exit(1)
    return None


def _refuse_llm_options(options: dict[str, Any]) -> None:
    from conceptx_hub.display import in_a_list

    unused = vars(TraceOptions()) | vars(CachedLlmOptions()) | {"proof": False}
    given = [name for name in options if options[name] != unused.get(name)]
    if names := [f"--{name.replace('_', '-')}" for name in given if name not in ("statement", "each_sentence")]:
        raise ConceptXError(f"--check-only uses no LLM, so it does not go with {in_a_list(names, 'or')}.")


def _open_tracer(model: CachedLlmOptions, stand_in: str | None) -> "Tracer":
    from conceptx_hub.tracing.tracer import Tracer

    return Tracer(model.open(), stand_in=stand_in)


def _tell_cost(run: "LogRun", model: CachedLlmOptions, stand_in: str | None) -> None:
    from conceptx_hub.display import counted
    from conceptx_hub.llm.local import continues_text

    api = model.api_url is not None
    abilities = {"can_score": not api and continues_text(model.llm), "stand_in": api or stand_in is not None}
    chats, cost = run.cost(partial(_show, run), lambda plan: plan.method_with(model.llm or "", **abilities))
    if run.as_json:
        print_json({"chats": chats, **asdict(cost)})
    else:
        print(f"{'Checking' if run.check_only else 'Tracing'} {counted(chats, 'chat')} takes {cost}.")


def _show(run: "LogRun", outcome: "Outcome", traces: "list[Trace]") -> None:
    from conceptx_hub.tracing.views import reply_view

    if outcome.error and not run.several:
        return  # The run ends with that error.
    if run.as_json:
        for record in outcome.json_records():
            print_json(record)
    elif traces and not (run.report or run.output):
        console = Console()
        if run.several:
            console.rule(f"Chat {outcome.number}")
        console.print(reply_view(traces))
    for line in outcome.messages(run.fail_under, run.done):
        typer.echo(line, err=True)
