"""`conceptx explain` and `conceptx steer`"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from conceptx_hub.cli.llm_options import CachedLlmOptions, LlmOptions
from conceptx_hub.cli.options import AsJson, MaxNewTokens, print_json
from conceptx_hub.errors import ConceptXError
from conceptx_hub.progress import reporting


@dataclass
class PromptOptions:
    prompt: Annotated[str | None, typer.Argument(help="The prompt.", show_default=False)] = None
    file: Annotated[Path | None, typer.Option(help="Prompts in a table, a JSON file or a text file.")] = None
    column: Annotated[str | None, typer.Option(help="The file's column of prompts.")] = None
    replacement: Annotated[
        list[str] | None, typer.Option(metavar="WORD=NEW", help="Your own replacement. Repeatable.")
    ] = None
    propose: Annotated[bool, typer.Option("--propose", help="Have the LLM propose neutral or antonym words.")] = False
    concept: Annotated[list[str] | None, typer.Option(help="Score this word or phrase only. Repeatable.")] = None
    as_json: AsJson = False

    def prompts(self) -> Iterator[str]:
        from conceptx_hub.data.sources import read_prompt_file

        if (self.prompt is None) == (self.file is None):
            raise ConceptXError("Give either a prompt or --file.")
        return read_prompt_file(self.file, self.column) if self.file else iter([self.prompt or ""])

    def replacements(self) -> dict[str, str]:
        for pair in self.replacement or []:
            if "=" not in pair:
                raise ConceptXError(f"--replacement takes WORD=NEW, such as woman=person, not {pair[:60]!r}.")
        return {word: new.strip() for word, _, new in (pair.partition("=") for pair in self.replacement or [])}


@dataclass
class SettingOptions:
    aspect: Annotated[str | None, typer.Option(help="Compare responses with this word.")] = None
    reference: Annotated[str | None, typer.Option(help="Compare responses with this text.")] = None
    replace: Annotated[str, typer.Option(help="What a left-out concept becomes: remove, neutral or antonym.")] = (
        "remove"
    )
    unit: Annotated[str, typer.Option(help="What gets a value: each concept, word or sentence.")] = "concept"
    system: Annotated[str | None, typer.Option(help="A system prompt, which stays fixed.")] = None
    question: Annotated[
        str | None, typer.Option(help="A user's message, which stays fixed. The prompt is then the system prompt.")
    ] = None
    budget: Annotated[int, typer.Option(help="The most generations for one explanation.")] = 64
    max_new_tokens: MaxNewTokens = 48
    seed: Annotated[int, typer.Option(help="Seeds the sample of coalitions.")] = 0


def _explanations(given: PromptOptions, settings: SettingOptions, model: LlmOptions) -> Iterator[tuple[Any, Any]]:
    """Yield the explainer and each prompt's explanation. A file's row that cannot be explained keeps its place."""
    prompts, own = given.prompts(), given.replacements()
    from conceptx_hub.prompts.explainer import ConceptX
    from conceptx_hub.prompts.plan import Settings, plan_explanation

    options = vars(Settings(**vars(settings))) | {"concepts": given.concept}
    if given.propose and settings.replace == "remove":
        raise ConceptXError("--propose is for words, and needs --replace neutral or --replace antonym.")
    conceptx, problem = None, ""
    for number, prompt in enumerate(prompts, 1):
        try:
            plan = plan_explanation(prompt, replacements=own, **options)
        except ConceptXError as error:
            if not given.file:
                raise
            problem = str(error)
            if given.as_json:
                print_json({"prompt": prompt, "error": problem})
            typer.echo(f"Row {number} is not explained: {problem}", err=True)
            continue
        conceptx = conceptx or ConceptX(model.open())
        if given.propose:
            scored = given.concept or [span.text for span in plan.spans]
            proposed = conceptx.propose_replacements(prompt, replace=plan.replace, concepts=scored)
            plan = plan_explanation(prompt, replacements=proposed | own, **options)
        with reporting("Generating", leave=False) as on_progress:
            explanation = conceptx.run(plan, on_progress=on_progress)
        yield conceptx, explanation
    if conceptx is None:
        raise ConceptXError(f"No row could be explained. {problem} For chats, use `conceptx trace`.")


def explain(
    given: PromptOptions,
    settings: SettingOptions,
    model: CachedLlmOptions,
    evidence: Annotated[bool, typer.Option("--evidence", help="Show each coalition's prompt and response.")] = False,
) -> None:
    """Show which concepts of a prompt shape an LLM's response."""
    from conceptx_hub.prompts.views import evidence_view

    for _, explanation in _explanations(given, settings, model):
        if given.as_json:
            print_json(explanation.to_dict(evidence=evidence))
        else:
            Console().print(explanation, evidence_view(explanation) if evidence else "")


def steer(
    given: PromptOptions,
    settings: SettingOptions,
    model: CachedLlmOptions,
    edit: Annotated[str | None, typer.Option(help="remove, neutral or antonym. Default: as --replace.")] = None,
    to: Annotated[str | None, typer.Option(help="Your own text to put in the concept's place.")] = None,
) -> None:
    """Edit a prompt's most influential concept, and compare the responses."""
    from conceptx_hub.prompts.explainer import check_edit

    check_edit(edit, to, settings.unit)
    for conceptx, explanation in _explanations(given, settings, model):
        steering = conceptx.steer(explanation, edit=edit, to=to)
        if given.as_json:
            print_json(steering.to_dict())
        else:
            Console().print(steering, "")
