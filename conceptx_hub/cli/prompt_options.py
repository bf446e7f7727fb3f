"""The options that `explain` and `steer` share, and the way that both read prompts and print results."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from conceptx_hub.errors import ConceptXError

Prompt = Annotated[str | None, typer.Argument(help="The prompt.", show_default=False)]
File = Annotated[Path | None, typer.Option("--file", help="Prompts in a table, a JSON file or a text file.")]
ColumnName = Annotated[str | None, typer.Option("--column", help="The file's column of prompts.")]
Aspect = Annotated[str | None, typer.Option("--aspect", help="Compare responses with this word.")]
Reference = Annotated[str | None, typer.Option("--reference", help="Compare responses with this text.")]
Replace = Annotated[str, typer.Option("--replace", help="What a left-out concept becomes: remove, neutral or antonym.")]
Replacements = Annotated[
    list[str] | None, typer.Option("--replacement", metavar="WORD=NEW", help="Your own replacement. Repeatable.")
]
Propose = Annotated[bool, typer.Option("--propose", help="Have the LLM propose neutral or antonym replacements.")]
Concepts = Annotated[list[str] | None, typer.Option("--concept", help="Score this word or phrase only. Repeatable.")]
System = Annotated[str | None, typer.Option("--system", help="A system prompt, which stays fixed.")]
Budget = Annotated[int, typer.Option("--budget", help="The most generations for one explanation.")]
MaxNewTokens = Annotated[int, typer.Option("--max-new-tokens", help="The longest response, in tokens.")]
Seed = Annotated[int, typer.Option("--seed", help="Seeds the sample of coalitions.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def parse_replacements(pairs: list[str] | None) -> dict[str, str]:
    for pair in pairs or []:
        if "=" not in pair:
            raise ConceptXError(f"--replacement takes WORD=NEW, such as woman=person, not {pair[:60]!r}.")
    return {word: new.strip() for word, _, new in (pair.partition("=") for pair in pairs or [])}


def read_prompts(prompt: str | None, file: Path | None, column: str | None) -> Iterator[str]:
    if (prompt is None) == (file is None):
        raise ConceptXError("Give either a prompt or --file.")
    if file is None:
        return iter([prompt or ""])
    from conceptx_hub.data.prompts import read_prompt_file

    return read_prompt_file(file, column)


def explain_each(
    prompts: Iterator[str],
    open_model: Callable[[], Any],
    show: Callable[[Any, Any], None],
    *,
    from_file: bool,
    as_json: bool,
    propose: bool,
    options: dict[str, Any],
) -> None:
    """Call `show(conceptx, explanation)` for each prompt. A file's row that cannot be explained keeps its place."""
    from conceptx_hub.prompts.explainer import ConceptX
    from conceptx_hub.prompts.plan import check_options, plan_explanation

    check_options(**{name: value for name, value in options.items() if name not in ("concepts", "replacements")})
    if propose and options["replace"] == "remove":
        raise ConceptXError("--propose needs --replace neutral or --replace antonym.")
    conceptx, problem = None, ""
    for number, prompt in enumerate(prompts, 1):
        try:
            plan = plan_explanation(prompt, **options)
        except ConceptXError as error:
            if not from_file:
                raise
            problem = str(error)
            if as_json:
                print_json({"prompt": prompt, "error": problem})
            typer.echo(f"Row {number} is not explained: {problem}", err=True)
            continue
        conceptx = conceptx or ConceptX(open_model())
        if propose:
            scored = options["concepts"] or [span.text for span in plan.spans]
            proposed = conceptx.propose_replacements(prompt, replace=plan.replace, concepts=scored)
            plan = plan_explanation(prompt, **options | {"replacements": proposed | options["replacements"]})
        with progress("Generating") as on_progress:
            explanation = conceptx.run(plan, on_progress=on_progress)
        show(conceptx, explanation)
    if conceptx is None:
        raise ConceptXError(f"No row could be explained. {problem} For chats, use `conceptx trace`.")


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], object]]:
    """Yield an `on_progress` that draws a bar, which a log file gets only for long work."""
    from conceptx_hub.progress import progress_bar

    with progress_bar(label=label, leave=False, delay=0.1 if sys.stderr.isatty() else 15) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content), flush=True)
