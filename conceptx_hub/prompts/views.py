"""Results in a terminal or a notebook. Prompts and responses go in as `Text`, so nothing in them is read as markup."""

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from conceptx_hub.display import notebook_view, printable, templates, terminal_view
from conceptx_hub.prompts.results import Explanation, Steering

BAR_WIDTH = 12


def as_text(text: str, style: str = "") -> Text:
    return Text(printable(text), style, overflow="fold")


def _colour(value: float) -> str:
    return "dark_orange" if value > 0 else "dodger_blue2"


def labelled(*rows: tuple[str, Text]) -> Table:
    grid = Table.grid(Column(style="bold", no_wrap=True), Column(), padding=(0, 2))
    for row in rows:
        grid.add_row(*row)
    return grid


@terminal_view.register
def explanation_view(result: Explanation) -> Group:
    largest = max(abs(concept.value) for concept in result.concepts) or 1.0
    prompt, clear = as_text(result.prompt), result.main_concept is not None
    for concept in result.concepts:
        strong = clear and abs(concept.value) >= largest / 3
        prompt.stylize(f"bold {_colour(concept.value)}" if strong else "underline", concept.start, concept.end)

    table = Table("Concept", "Replaced by", Column("Value", justify="right"), box=box.SIMPLE_HEAD)
    if not result.exact:
        table.add_column("95% interval", no_wrap=True)
    if clear:
        table.add_column("Share", justify="right")
        table.add_column()
    for concept in sorted(result.concepts, key=lambda concept: -concept.value):
        bar = Text("\u2588" * round(BAR_WIDTH * abs(concept.value) / largest), _colour(concept.value))
        table.add_row(
            as_text(concept.text),
            as_text(concept.replacement) if concept.replacement else Text("(removed)", "dim"),
            f"{concept.value:+.3f}",
            *([] if result.exact else [f"{concept.low:+.3f} to {concept.high:+.3f}"]),
            *([Text(f"{concept.share:.0%}"), bar] if clear else []),
        )
    note = (
        f"{'Exact' if result.exact else 'Estimated'} Shapley values from {result.generations} generations. "
        f"A positive value draws the response toward {result.target}."
    )
    notes = [as_text(sentence) for sentence in result.notes]
    return Group(
        labelled(("Prompt", prompt), ("Response", as_text(result.response))), table, *notes, as_text(note, "dim")
    )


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
        ("Prompt", as_text(result.prompt)),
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
