"""Rewriting a prompt in place. All that an edit does not touch stays exactly as it was typed."""

import re
from collections.abc import Iterable

from conceptx_hub.prompts.lexicon import indefinite_article

_ARTICLE = re.compile(r"(?:(?<![^\s(\"])(an?)|(?:^|(?<=[.!?:] )|(?<=\n))(An?)) $")
_POSSESSIVE = re.compile(r"['\u2019]s\b")
# A line's indentation, with its bullet, number or heading mark.
LIST_MARKER = re.compile(r"[ \t]*(?:(?:[-*+>\u2022\u2013]|#{1,6}|\(?(?:\d{1,3}|[a-zA-Z])[.)])[ \t]+){0,3}")
_GONE = "\ud800"  # No valid text holds it.
_EMPTIED_LINE = re.compile(rf"^{LIST_MARKER.pattern}(?:{_GONE}[ \t]*)+(?:\r?\n|\Z)", re.MULTILINE)
_GAP = re.compile(rf"(?<![ \t{_GONE}])(?:[ \t]*{_GONE})+(?=\r?$)|{_GONE}[ \t]*", re.MULTILINE)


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


def edit_sentences(prompt: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Apply edits of whole sentences, given in order. A line that loses them all goes too, with its bullet."""
    text, cursor = "", 0
    for start, end, replacement in edits:
        text += prompt[cursor:start] + (replacement or _GONE)
        cursor = end
    text += prompt[cursor:]
    return _GAP.sub("", _EMPTIED_LINE.sub("", text)).strip("\r\n") if _GONE in text else text


def _agree_article(text: str, seam: int) -> str:
    """Turn "an typical" into "a typical", so that the LLM does not respond to a slip of grammar."""
    found = _ARTICLE.search(text, max(seam - 3, 0), seam)
    if not found or not text[seam : seam + 1].isalnum():
        return text
    article = indefinite_article(text[seam : seam + 20])
    return f"{text[: found.start()]}{article.capitalize() if found[2] else article} {text[seam:]}"
