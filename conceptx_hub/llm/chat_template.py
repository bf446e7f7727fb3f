"""From a chat to token ids: the chat template is applied once, and what people wrote stays text."""

import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import TemplateError

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.messages import Turn, alternating, transcript
from conceptx_hub.llm.protocol import with_system


@dataclass(frozen=True)
class EncodedChat:
    """Token ids, and where each token ends and each turn's text starts in the filled template."""

    ids: list[int]
    token_ends: list[int]
    turn_starts: list[int]


def encode_chat(tokenizer: Any, prompt: str, system: str | None) -> list[int]:
    """Return the ids that ask the model for its reply to `prompt`."""
    if not tokenizer.chat_template:
        return tokenizer.encode(with_system(prompt, system), split_special_tokens=True, verbose=False)
    opening = [Turn("system", system)] if system else []
    return encode_turns(tokenizer, [*opening, Turn("user", prompt)]).ids


def encode_turns(tokenizer: Any, turns: Sequence[Turn]) -> EncodedChat:
    """Encode a chat, up to where the assistant's next reply begins."""
    controls = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
    text, starts, typed = "", [0] * len(turns), []
    for piece in _fill_template(tokenizer, turns):
        if isinstance(piece, int):
            written = turns[piece].text
            starts[piece] = len(text) - (len(written) - len(written.lstrip()))
            piece = written.strip()
            if present := [re.escape(control) for control in controls if control in piece]:
                typed += [len(text) + at for found in re.finditer("|".join(present), piece) for at in found.span()]
        text += piece

    # A control token that someone typed, such as <|im_end|>, must not end their turn, so it is encoded on its own.
    ids: list[int] = []
    ends: list[int] = []
    for place, (start, end) in enumerate(zip([0, *typed], [*typed, len(text)], strict=True)):
        opens = place == 0 and not tokenizer.chat_template
        more_ids, more_ends = encode_text(tokenizer, text[start:end], plain=place % 2 == 1, opens=opens)
        ids += more_ids
        ends += [start + at for at in more_ends]
    return EncodedChat(ids, ends, starts)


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


def _fill_template(tokenizer: Any, turns: Sequence[Turn]) -> list[str | int]:
    """Return the template's own text, with a turn's index wherever that turn's text goes."""
    mark = uuid.uuid4().hex
    # Space at a turn's ends stays outside the mark, for the template to trim or keep.
    marked = [
        Turn(role, text.replace(text.strip(), f"{mark}{index}{mark}", 1) if text.strip() else text)
        for index, (role, text) in enumerate(turns)
    ]
    wanted = {index for index, turn in enumerate(turns) if turn.text.strip()}
    # Templates may refuse, or silently drop, tool results, a system turn, or two turns of one role.
    for chat in (marked, alternating(marked, system=True), alternating(marked, system=False)):
        try:
            pieces = _render(tokenizer, chat).split(mark)
        except TemplateError:
            continue
        if set(map(int, pieces[1::2])) == wanted:
            return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]
    raise ConceptXError(f"The chat template of '{tokenizer.name_or_path}' cannot hold these messages.")


def _render(tokenizer: Any, turns: Sequence[Turn]) -> str:
    if not tokenizer.chat_template:
        return transcript(turns)
    messages = [{"role": role, "content": text} for role, text in turns]
    return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True, enable_thinking=False)
