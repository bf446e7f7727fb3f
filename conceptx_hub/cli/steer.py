"""`conceptx steer`."""

from typing import Annotated, Any

import typer

from conceptx_hub.cli import prompt_options as shared
from conceptx_hub.cli.llm_options import ApiUrl, Cache, Concurrency, LLMName, Precision, ReasoningEffort, open_llm


def steer(
    prompt: shared.Prompt = None,
    file: shared.File = None,
    column: shared.ColumnName = None,
    aspect: shared.Aspect = None,
    reference: shared.Reference = None,
    edit: Annotated[
        str | None, typer.Option(help="The edit: remove, neutral or antonym. Default: as --replace.")
    ] = None,
    to: Annotated[str | None, typer.Option(help="Your own text to put in the concept's place.")] = None,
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
    """Edit a prompt's most influential concept, and compare the responses."""
    from rich.console import Console

    from conceptx_hub.prompts.explainer import check_edit

    check_edit(edit, to)

    def show(conceptx: Any, explanation: Any) -> None:
        steering = conceptx.steer(explanation, edit=edit, to=to)
        if as_json:
            shared.print_json(steering.to_dict())
        else:
            Console().print(steering, "")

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
