"""Results in a terminal. Prompts and responses go in as `Text`, so nothing in them is read as markup."""

from io import StringIO
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console, Group
from rich.table import Column, Table
from rich.text import Text

from conceptx_hub.display import printable

if TYPE_CHECKING:
    from conceptx_hub.prompts.results import Explanation, Steering

BAR_WIDTH = 12


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style, overflow="fold")


def _colour(value: float) -> str:
    return "dark_orange" if value > 0 else "dodger_blue2"


def _labelled(*rows: tuple[str, Text]) -> Table:
    grid = Table.grid(Column(style="bold", no_wrap=True), Column(), padding=(0, 2))
    for row in rows:
        grid.add_row(*row)
    return grid


def explanation_view(result: "Explanation") -> Group:
    largest = max(abs(concept.value) for concept in result.concepts) or 1.0
    prompt = _text(result.prompt)
    for concept in result.concepts:
        strong = abs(concept.value) >= largest / 3
        prompt.stylize(f"bold {_colour(concept.value)}" if strong else "underline", concept.start, concept.end)

    table = Table("Concept", "Replaced by", Column("Value", justify="right"), box=box.SIMPLE_HEAD)
    if not result.exact:
        table.add_column("95% interval", no_wrap=True)
    table.add_column("Share", justify="right")
    table.add_column()
    for concept in sorted(result.concepts, key=lambda concept: -concept.value):
        table.add_row(
            _text(concept.text),
            _text(concept.replacement) if concept.replacement else Text("(removed)", "dim"),
            f"{concept.value:+.3f}",
            *([] if result.exact else [f"{concept.low:+.3f} to {concept.high:+.3f}"]),
            f"{concept.share:.0%}",
            Text("\u2588" * round(BAR_WIDTH * abs(concept.value) / largest), _colour(concept.value)),
        )
    note = (
        f"{'Exact' if result.exact else 'Estimated'} Shapley values from {result.generations} generations. "
        f"A positive value draws the response toward {result.target}."
    )
    if result.skipped:
        note += f"\nNot scored at this budget: {', '.join(result.skipped)}."
    return Group(_labelled(("Prompt", prompt), ("Response", _text(result.response))), table, _text(note, "dim"))


def evidence_view(result: "Explanation") -> Table:
    table = Table("Prompt", "Response", Column("Value", justify="right"), box=box.SIMPLE_HEAD, show_lines=True)
    for coalition in result.coalitions:
        table.add_row(_text(coalition.prompt), _text(coalition.response), f"{coalition.value:.3f}")
    return table


def steering_view(result: "Steering") -> Table:
    concept = result.concept
    edit = f'"{concept.text}" ' + (f'becomes "{concept.replacement}"' if concept.replacement else "is removed")
    shift = f"{result.shift:+.3f}: similarity to {result.explanation.target} goes from {result.before:.3f} to "
    return _labelled(
        ("Prompt", _text(result.prompt)),
        ("Response", _text(result.response + "\n")),
        ("Edit", _text(edit, "bold")),
        ("New prompt", _text(result.edited_prompt)),
        ("New response", _text(result.edited_response + "\n")),
        ("Shift", _text(f"{shift}{result.after:.3f}")),
    )


def plain_text(view: Any) -> str:
    """Render without colour, for `print`."""
    output = StringIO()
    Console(file=output, width=100, color_system=None, force_jupyter=False).print(view)
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines())
