"""From a chat to token ids: the chat template is applied once, and what people wrote stays text."""

import re
import uuid
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from jinja2 import TemplateError

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.alignment import moved
from conceptx_hub.llm.messages import Turn, alternating, transcript
from conceptx_hub.llm.protocol import with_system
from conceptx_hub.llm.responses import opens_thinking

# Today's date would change results daily. This is the one that Llama 3's templates fall back on.
FIXED_DATE = datetime(2024, 7, 26)
_TODAY = re.compile(r"""strftime_now\(\s*("[^"]*"|'[^']*')\s*\)""")


@dataclass(frozen=True)
class EncodedChat:
    """Token ids, and where each token ends in `text`, the filled template.

    `turn_starts` are places in `verbatim`, which is that text if the template changed none of the turns' own.
    """

    ids: list[int]
    token_ends: list[int]
    text: str
    verbatim: str
    turn_starts: list[int]

    def tokens_of(self, spans: Sequence[tuple[int, int, int]]) -> list[tuple[int, int]]:
        """Return the range of tokens for each (turn, start, end). It is empty for what the template left out."""
        places = [self.turn_starts[turn] + edge for turn, *edges in spans for edge in edges]
        tokens = [bisect_right(self.token_ends, place) for place in moved(places, self.verbatim, self.text)]
        return list(zip(tokens[::2], tokens[1::2], strict=True))


def control_tokens(tokenizer: Any) -> list[str]:
    return [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]


def encode_chat(tokenizer: Any, prompt: str, system: str | None) -> list[int]:
    """Return the ids that ask the model for its reply to `prompt`."""
    if not tokenizer.chat_template:
        return tokenizer.encode(with_system(prompt, system), split_special_tokens=True, verbose=False)
    opening = [Turn("system", system)] if system else []
    return encode_turns(tokenizer, [*opening, Turn("user", prompt)]).ids


def encode_turns(tokenizer: Any, turns: Sequence[Turn], *, skip_thinking: bool = False) -> EncodedChat:
    """Encode a chat, up to where the assistant's next reply begins, or with `skip_thinking` its answer."""
    controls = control_tokens(tokenizer)
    pieces, verbatim, starts = _fill(tokenizer, turns, controls)
    opening = _answer_opening("".join(pieces), controls) if skip_thinking else ""
    pieces[-1] += opening

    # A control token that someone typed, such as <|im_end|>, must not end their turn, so it is encoded on its own.
    text, ids, ends = "", [], []
    for place, piece in enumerate(pieces):
        opens = place == 0 and not tokenizer.chat_template
        more_ids, more_ends = encode_text(tokenizer, piece, plain=place % 2 == 1, opens=opens)
        ids += more_ids
        ends += [len(text) + at for at in more_ends]
        text += piece
    return EncodedChat(ids, ends, text, verbatim + opening, starts)


def _answer_opening(prompt: str, controls: list[str]) -> str:
    """Return what a reasoning model writes before its answer when it has nothing to think about."""
    if opens_thinking(prompt):
        return "\n</think>\n\n"
    if "<|channel|>" in controls and prompt.endswith("<|start|>assistant"):
        return "<|channel|>final<|message|>"
    return ""


def encode_text(tokenizer: Any, text: str, *, plain: bool = True, opens: bool = False) -> tuple[list[int], list[int]]:
    """Return a text's ids, and where each token ends, if the tokenizer can tell."""
    tokens = tokenizer(
        text,
        add_special_tokens=opens,
        split_special_tokens=plain,
        return_offsets_mapping=tokenizer.is_fast,
        verbose=False,
    )
    return tokens["input_ids"], [end for _, end in tokens.get("offset_mapping", [])]


def _fill(tokenizer: Any, turns: Sequence[Turn], controls: Sequence[str]) -> tuple[list[str], str, list[int]]:
    """Return the template's own prompt for a chat, and the `verbatim` and `turn_starts` of an `EncodedChat`.

    The prompt is in pieces. Every second one is a control token that a turn holds, which went through as a placeholder.
    """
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

    pieces = [present[int(piece)] if place % 2 else piece for place, piece in enumerate(hidden.split(mark))]
    return pieces, verbatim, starts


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
