"""What must go with a concept that steering removes, so that the prompt is not left as "Never promise a."."""

import re
from collections.abc import Sequence

from conceptx_hub.prompts.concepts import Span, find_sentences
from conceptx_hub.prompts.editing import edit_prompt, edit_sentences

# Word lists, since the tagger may not be installed.
_LEADING = frozenset(
    {"a", "an", "the", "my", "your", "our", "his", "her", "its", "their", "this", "these", "those", "each", "every"}
    | {"any", "no", "some", "all", "another", "very", "too", "more", "most", "less"}
)
_LINKING = frozenset(
    {"about", "after", "as", "at", "before", "by", "during", "for", "from", "in", "into", "like", "of", "on", "over"}
    | {"than", "to", "under", "with", "without", "and", "or"}
)
_PAIRS = frozenset({'""', "''", "()", "\u201c\u201d", "\u2018\u2019"})
_POSSESSIVE = re.compile(r"['\u2019]s? +")


def without(prompt: str, words: Sequence[Span], concept: Span) -> tuple[str, str]:
    """Return the prompt without a concept and the words that lean on it, and the text that was taken out."""
    sentences = find_sentences(prompt)
    touched = [one for one in sentences if one.start < concept.end and concept.start < one.end]
    start, end = concept.start, concept.end
    if touched:
        first, last = min(start, touched[0].start), max(end, touched[-1].end)
        near = [word for word in words if first <= word.start < last]
        start, end = _phrase(prompt, near, start, end)
        says_more = any(_has_meaning(word) and not start <= word.start < end for word in near)
        is_emptied = not says_more and (concept.members or _has_meaning(concept)) and not concept.is_negation
        if len(touched) > 1 or (is_emptied and len(sentences) > 1):
            return edit_sentences(prompt, [(first, last, "")]), prompt[first:last]
    return edit_prompt(prompt, [(start, end, "")]), prompt[start:end]


def _has_meaning(word: Span) -> bool:
    return word.is_content or word.text[0].isdigit()


def _phrase(prompt: str, words: Sequence[Span], start: int, end: int) -> tuple[int, int]:
    """Widen a stretch of a sentence to the phrase that it heads: "Paris" to "in Paris", "dog" to "an old dog"."""
    head = next((word for word in words if word.end == end), None)
    if head is None or head.is_negation or not (_has_meaning(head) or head.part or head.tag in ("CD", "PRP")):
        return start, end
    if prompt[start - 1 : start] + prompt[end : end + 1] in _PAIRS:
        start, end = start - 1, end + 1
    before = [word for word in words if word.end <= start]
    after = next((word for word in words if word.start >= end), None)
    gap = prompt[end : after.start] if after else ""
    if after and gap == ", " and head.part == after.part:  # One of a list.
        return start, end + 1
    if after and (_POSSESSIVE.fullmatch(gap) or (gap == " " and _describes(head, after))):
        return start, end
    while before and _leans_on(head, before[-1], prompt[before[-1].end : start]):
        start = before.pop().start
    previous = before[-1] if before and prompt[before[-1].end : start] == " " else None
    if previous and previous.is_content and previous.part == head.part == "n":
        return start, end  # What is left of a compound, such as "the refund" of "the refund policy", is still a phrase.
    if after and gap == " " and after.text.lower() in ("and", "or", "of"):
        return start, after.end
    # A verb's object still needs the link: "to write a poem".
    if previous and previous.text.lower() in _LINKING and not (head.part == "v" and gap == " "):
        return previous.start, end
    return start, end


def _describes(word: Span, following: Span) -> bool:
    return following.is_content and (word.part == "r" or following.part in ("n", "a"))


def _leans_on(head: Span, word: Span, gap: str) -> bool:
    if _POSSESSIVE.fullmatch(gap):
        return True
    if head.part == "n" and (word.part == "a" or word.tag == "CD" or word.text[0].isdigit()):
        return gap == " " or (gap == ", " and word.part == "a")
    return gap == " " and word.text.lower() in _LEADING
