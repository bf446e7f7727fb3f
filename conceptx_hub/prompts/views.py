"""Results in a terminal or a notebook. Prompts and responses go in as `Text`, so nothing in them is read as markup."""

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from conceptx_hub.display import BAR_WIDTH, as_text, labelled, notebook_view, printable, templates, terminal_view
from conceptx_hub.prompts.results import Explanation, Steering


def _colour(value: float) -> str:
    return "dark_orange" if value > 0 else "dodger_blue2"


@terminal_view.register
def explanation_view(result: Explanation) -> Group:
    largest = max(abs(concept.value) for concept in result.concepts) or 1.0
    clear, intervals = result.main_concept is not None, result.shows_intervals
    prompt = as_text("")
    for text, concept in result.pieces():
        if concept and clear and abs(concept.value) >= largest / 3:
            prompt.append(printable(text), f"bold {_colour(concept.value)}")
        else:
            prompt.append(printable(text), "underline" if concept else "dim")

    table = Table(result.plan.unit.capitalize(), "Replaced by", Column("Value", justify="right"), box=box.SIMPLE_HEAD)
    if intervals:
        table.add_column("95% interval", no_wrap=True)
    if clear:
        table.add_column("Share", justify="right")
        table.add_column()
    for concept in sorted(result.concepts, key=lambda concept: -concept.value):
        bar = Text("\u2588" * round(BAR_WIDTH * abs(concept.value) / largest), _colour(concept.value))
        table.add_row(
            as_text(concept.label),
            as_text(stand_in) if (stand_in := result.replacement_label(concept)) else Text("(removed)", "dim"),
            f"{concept.value:+.3f}",
            *([f"{concept.low:+.3f} to {concept.high:+.3f}"] if intervals else []),
            *([Text(f"{concept.share:.0%}"), bar] if clear else []),
        )
    notes = [as_text(sentence) for sentence in result.notes]
    if unscored := result.unscored_note:
        notes.append(as_text(f'{unscored} The unit "word" scores every word.'))
    method = as_text(f"{result.method_note} A positive value draws the response toward {result.target}.", "dim")
    return Group(labelled(*_request(result, prompt), ("Response", as_text(result.response))), table, *notes, method)


def _request(result: Explanation, prompt: Text) -> list[tuple[str, Text]]:
    question = result.plan.question
    return [("Prompt", prompt)] if question is None else [("System prompt", prompt), ("Question", as_text(question))]


def evidence_view(result: Explanation) -> Table:
    table = Table("Prompt", "Response", Column("Value", justify="right"), box=box.SIMPLE_HEAD, show_lines=True)
    for coalition in result.coalitions:
        table.add_row(as_text(coalition.prompt), as_text(coalition.response), f"{coalition.value:.3f}")
    return table


@terminal_view.register
def steering_view(result: Steering) -> Table:
    concept = result.concept
    edit = f'"{concept.text}" ' + (f'becomes "{concept.replacement}"' if concept.replacement else "is removed")
    shift = f"{result.shift:+.3f}: similarity to {result.explanation.target} goes from {result.before:.3f} to "
    return labelled(
        *_request(result.explanation, as_text(result.prompt)),
        ("Response", as_text(result.response + "\n")),
        ("Edit", as_text(edit, "bold")),
        ("New prompt", as_text(result.edited_prompt)),
        ("New response", as_text(result.edited_response + "\n")),
        ("Shift", as_text(f"{shift}{result.after:.3f}")),
        *(("Note", as_text(note)) for note in result.notes),
    )


@notebook_view.register
def _in_a_notebook(result: Explanation | Steering) -> str:
    return templates(__package__).get_template(f"{type(result).__name__.lower()}.html").render(result=result)
