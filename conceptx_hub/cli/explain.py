"""`conceptx explain`."""

from typing import Annotated, Any

import typer

from conceptx_hub.cli import prompt_options as shared
from conceptx_hub.cli.llm_options import ApiUrl, Cache, Concurrency, LLMName, Precision, ReasoningEffort, open_llm


def explain(
    prompt: shared.Prompt = None,
    file: shared.File = None,
    column: shared.ColumnName = None,
    aspect: shared.Aspect = None,
    reference: shared.Reference = None,
    evidence: Annotated[
        bool, typer.Option("--evidence", help="Show each coalition's prompt, response and value.")
    ] = False,
    replace: shared.Replace = "remove",
    replacement: shared.Replacements = None,
    propose: shared.Propose = False,
    concept: shared.Concepts = None,
    system: shared.System = None,
    budget: shared.Budget = 64,
    max_new_tokens: shared.MaxNewTokens = 48,
    seed: shared.Seed = 0,
    as_json: shared.Json = False,
    llm: LLMName = None,
    precision: Precision = "auto",
    api_url: ApiUrl = None,
    concurrency: Concurrency = 4,
    cache: Cache = None,
    reasoning_effort: ReasoningEffort = None,
) -> None:
    """Show which concepts of a prompt shape an LLM's response."""
    from rich.console import Console

    from conceptx_hub.prompts.terminal import evidence_view

    def show(_: Any, explanation: Any) -> None:
        if as_json:
            shared.print_json(explanation.to_dict(evidence=evidence))
        else:
            Console().print(explanation, evidence_view(explanation) if evidence else "")

    shared.explain_each(
        shared.read_prompts(prompt, file, column),
        lambda: open_llm(
            llm,
            api_url=api_url,
            concurrency=concurrency,
            cache=cache,
            precision=precision,
            reasoning_effort=reasoning_effort,
        ),
        show,
        from_file=file is not None,
        as_json=as_json,
        propose=propose,
        options={
            "aspect": aspect,
            "reference": reference,
            "replace": replace,
            "replacements": shared.parse_replacements(replacement),
            "concepts": concept,
            "system": system,
            "budget": budget,
            "max_new_tokens": max_new_tokens,
            "seed": seed,
        },
    )
