"""From a chat to token ids: the chat template is applied once, and what people wrote stays text."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from conceptx_hub.llm.alignment import moved
from conceptx_hub.llm.messages import Turn
from conceptx_hub.llm.protocol import with_system
from conceptx_hub.llm.rendering import fill_template
from conceptx_hub.llm.responses import opens_thinking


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
    text, typed, verbatim, starts = fill_template(tokenizer, turns, controls)
    if skip_thinking:
        opening = _answer_opening(text, controls)
        text, verbatim = text + opening, verbatim + opening

    # A control token that someone typed, such as <|im_end|>, must not end their turn, so it is encoded on its own.
    ids: list[int] = []
    ends: list[int] = []
    for place, (start, end) in enumerate(zip([0, *typed], [*typed, len(text)], strict=True)):
        opens = place == 0 and not tokenizer.chat_template
        more_ids, more_ends = encode_text(tokenizer, text[start:end], plain=place % 2 == 1, opens=opens)
        ids += more_ids
        ends += [start + at for at in more_ends]
    return EncodedChat(ids, ends, text, verbatim, starts)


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
