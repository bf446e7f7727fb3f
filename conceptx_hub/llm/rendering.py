"""Filling a model's chat template, while keeping track of what in the result people wrote."""

import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from jinja2 import TemplateError

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.messages import Turn, alternating, transcript

# Today's date would change results daily. This is the one that Llama 3's templates fall back on.
FIXED_DATE = datetime(2024, 7, 26)
_TODAY = re.compile(r"""strftime_now\(\s*("[^"]*"|'[^']*')\s*\)""")


class FilledTemplate(NamedTuple):
    text: str
    typed: list[int]  # The start and end in `text` of each control token that a turn holds.
    verbatim: str  # The template around the turns' unchanged texts.
    turn_starts: list[int]  # In `verbatim`.


def fill_template(tokenizer: Any, turns: Sequence[Turn], controls: Sequence[str]) -> FilledTemplate:
    """Return the template's own prompt for a chat. A control token in a turn goes through it as a placeholder."""
    mark = uuid.uuid4().hex
    form, frame = _frame(tokenizer, turns, mark)
    verbatim, starts = "", [0] * len(turns)
    for place, piece in enumerate(frame):
        if place % 2:
            written = turns[int(piece)].text
            starts[int(piece)] = len(verbatim) - (len(written) - len(written.lstrip()))
            piece = written.strip()
        verbatim += piece

    present = sorted((control for control in controls if control in verbatim), key=len, reverse=True)

    def hide(text: str, shown: Sequence[str] = ()) -> str:
        for index, control in enumerate(present):
            if control not in shown:
                text = text.replace(control, f"{mark}{index}{mark}")
        return text

    hidden = "".join(hide(turns[int(one)].text.strip()) if at % 2 else one for at, one in enumerate(frame))
    # A template must see an assistant's reasoning tags to strip them, even where they are control tokens.
    tags = [control for control in present if "think" in control.lower()]
    for shown in (tags, []) if tags else ([],):
        chat = [Turn(role, hide(text, shown if role == "assistant" else ())) for role, text in turns]
        with suppress(TemplateError):
            rendered = _render(tokenizer, _forms(chat)[form])
            # One more control token than the frame has came from a turn: left in, or joined up by the template's cuts.
            if rendered == hidden or all(rendered.count(one) <= hidden.count(one) for one in controls):
                hidden = rendered
                break

    text, typed = "", []
    for place, piece in enumerate(hidden.split(mark)):
        if place % 2:
            piece = present[int(piece)]
            typed += [len(text), len(text) + len(piece)]
        text += piece
    return FilledTemplate(text, typed, verbatim, starts)


def _forms(turns: Sequence[Turn]) -> list[Sequence[Turn]]:
    """Templates may refuse, or silently drop, tool results, a system turn, or two turns of one role."""
    return [turns, alternating(turns, system=True), alternating(turns, system=False)]


def _frame(tokenizer: Any, turns: Sequence[Turn], mark: str) -> tuple[int, list[str]]:
    """Return the first form that keeps every turn, and the template's own texts with the turns' indices between."""
    # Space at a turn's ends stays outside the mark, for the template to trim or keep.
    marked = [
        Turn(role, text.replace(text.strip(), f"{mark}{index}{mark}", 1) if text.strip() else text)
        for index, (role, text) in enumerate(turns)
    ]
    wanted = {str(index) for index, turn in enumerate(turns) if turn.text.strip()}
    for form, chat in enumerate(_forms(marked)):
        with suppress(TemplateError):
            pieces = _render(tokenizer, chat).split(mark)
            if set(pieces[1::2]) == wanted:
                return form, pieces
    raise ConceptXError(f"The chat template of '{tokenizer.name_or_path}' cannot hold these messages.")


def _render(tokenizer: Any, turns: Sequence[Turn]) -> str:
    if not tokenizer.chat_template:
        return transcript(turns)
    # transformers lets no function into a template, so the date goes into its source.
    template = _TODAY.sub(lambda call: FIXED_DATE.strftime(call[1]), tokenizer.get_chat_template())
    messages = [{"role": role, "content": text} for role, text in turns]
    return tokenizer.apply_chat_template(
        messages, chat_template=template, tokenize=False, add_generation_prompt=True, enable_thinking=False
    )
