"""Rewriting a prompt in place. All that an edit does not touch stays exactly as it was typed."""

import re
from collections.abc import Iterable

from conceptx_hub.prompts.lexicon import indefinite_article

_ARTICLE = re.compile(r"(?:(?<![^\s(\"])(an?)|(?:^|(?<=[.!?:] )|(?<=\n))(An?)) $")
_POSSESSIVE = re.compile(r"['\u2019]s\b")


def edit_prompt(prompt: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Apply (start, end, replacement) edits, given in order. A removed word takes one space with it."""
    text, cursor, seams = "", 0, []
    for start, end, replacement in edits:
        text += prompt[cursor:start]
        cursor = max(cursor, end)
        if not replacement and (possessive := _POSSESSIVE.match(prompt, cursor)):
            cursor = possessive.end()
        if not replacement and prompt.startswith(" ", cursor) and (not text or text[-1] in " \t\n([{\"'\u201c"):
            cursor += 1
        elif not replacement and text.endswith(" ") and not prompt[cursor : cursor + 1].isalnum():
            text = text[:-1]
        seams.append(len(text))
        text += replacement
    text += prompt[cursor:]
    for seam in sorted(set(seams), reverse=True):
        text = _agree_article(text, seam)
    return text


def _agree_article(text: str, seam: int) -> str:
    """Turn "an typical" into "a typical", so that the LLM does not respond to a slip of grammar."""
    found = _ARTICLE.search(text, max(seam - 3, 0), seam)
    if not found or not text[seam : seam + 1].isalnum():
        return text
    article = indefinite_article(text[seam : seam + 20])
    return f"{text[: found.start()]}{article.capitalize() if found[2] else article} {text[seam:]}"
