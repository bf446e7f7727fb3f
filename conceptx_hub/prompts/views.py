"""Results in a terminal or a notebook. Prompts and responses go in as `Text`, so nothing in them is read as markup."""

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from conceptx_hub.display import BAR_WIDTH, as_text, labelled, notebook_view, printable, templates, terminal_view
from conceptx_hub.prompts.results import Concept, Explanation, Steering
from conceptx_hub.prompts.shapley import SMALLEST_EFFECT


def _colour(value: float) -> str:
    return "dark_orange" if value > 0 else "dodger_blue2"


def row_labels(result: Explanation) -> dict[Concept, str]:
    """Name each concept. A word that the prompt repeats gets its place, as "a (2 of 3)"."""
    labels = {}
    for concept in result.concepts:
        same = [one for one in result.concepts if one.text.casefold() == concept.text.casefold()]
        labels[concept] = concept.label + f" ({same.index(concept) + 1} of {len(same)})" * (len(same) > 1)
    return labels


def headline(result: Explanation) -> tuple[str, str]:
    """Name the top concept, and say how sure that is."""
    top, *others = sorted(result.concepts, key=lambda concept: -concept.value)
    names = {concept: f'"{label}"' for concept, label in row_labels(result).items()}
    if not result.main_concept:
        return f"{names[top]} has the highest value.", "That may be chance, so do not rely on it."
    aimed = result.plan.aspect is not None or result.plan.reference is not None
    finding = f"{names[top]} does most to " + (
        f"draw the response toward {result.target}." if aimed else "shape the response."
    )
    if len(others) < 2:
        return finding, f"With so few {result.noun}s, that may be chance."
    if rivals := [one for one in others if top.value - one.value < SMALLEST_EFFECT or top.low <= one.high]:
        return finding, f"Its effect is clear, but {names[rivals[0]]} may matter as much."
    return finding, f"Its effect is clear, and ahead of every other {result.noun}'s."


def _bar(value: float, lowest: float, largest: float) -> Text:
    """Draw a negative value to the left of the axis, so that its sign needs no colour."""
    cells, left = (round(BAR_WIDTH * abs(one) / largest) for one in (value, min(lowest, 0)))
    away, toward = "\u2591" * cells * (value < 0), "\u2588" * cells * (value > 0)
    return Text(f"{away:>{left}}\u2502{toward}", _colour(value))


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
        table.add_column(no_wrap=True)
    labels, lowest = row_labels(result), min(concept.value for concept in result.concepts)
    for concept in sorted(result.concepts, key=lambda concept: -concept.value):
        table.add_row(
            as_text(labels[concept]),
            as_text(stand_in) if (stand_in := result.replacement_label(concept)) else Text("(removed)", "dim"),
            f"{concept.value:+.3f}",
            *([f"{concept.low:+.3f} to {concept.high:+.3f}"] if intervals else []),
            *([_bar(concept.value, lowest, largest)] if clear else []),
        )
    notes = [as_text(sentence) for sentence in result.notes]
    if unscored := result.unscored_note:
        notes.append(as_text(f'{unscored} The unit "word" scores every word.'))
    method = as_text(f"{result.method_note} A positive value draws the response toward {result.target}.", "dim")
    finding = ("Finding", as_text(" ".join(headline(result))))
    opening = labelled(*_request(result, prompt), ("Response", as_text(result.response)), finding)
    return Group(opening, table, *notes, method)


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
    template = templates(__package__).get_template(f"{type(result).__name__.lower()}.html")
    return template.render(result=result, headline=headline, row_labels=row_labels)
