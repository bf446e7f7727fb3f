"""From a prompt to token ids: the chat template is applied once, and the prompt stays text."""

import uuid
from typing import Any

from jinja2 import TemplateError

from conceptx_hub.llm.protocol import with_system


def encode_chat(tokenizer: Any, prompt: str, system: str | None) -> list[int]:
    """Return the ids that ask the model for its reply to `prompt`."""
    if not tokenizer.chat_template:
        return tokenizer.encode(with_system(prompt, system), split_special_tokens=True, verbose=False)

    # A control token that the user typed, such as <|im_end|>, must not end their turn. Each is swapped for a mark
    # while the template is filled in, and then encoded as plain characters.
    mark = uuid.uuid4().hex
    controls = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
    typed = [control for control in controls if control in with_system(prompt, system)]
    for number, control in enumerate(typed):
        prompt = prompt.replace(control, f"{mark}{number}{mark}")
        system = system and system.replace(control, f"{mark}{number}{mark}")

    ids: list[int] = []
    for place, piece in enumerate(_fill_template(tokenizer, prompt, system).split(mark)):
        is_typed = place % 2 == 1
        text = typed[int(piece)] if is_typed else piece
        ids += tokenizer.encode(text, add_special_tokens=False, split_special_tokens=is_typed, verbose=False)
    return ids


def _fill_template(tokenizer: Any, prompt: str, system: str | None) -> str:
    messages = [{"role": "system", "content": system}] if system else []
    messages.append({"role": "user", "content": prompt})
    try:
        return tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
    except TemplateError:
        if not system:
            raise
        # Some templates, such as Gemma's, refuse a system turn.
        return _fill_template(tokenizer, with_system(prompt, system), None)
