"""Telling a user's question from the passages and instructions around it."""

import re
from collections import Counter
from collections.abc import Sequence

from conceptx_hub.llm.messages import Chat, texts_of
from conceptx_hub.tracing.json_fields import find_records
from conceptx_hub.tracing.sources import DOCUMENT, Excerpt
from conceptx_hub.tracing.splitting import is_numbered

_ASKS = re.compile(r"[?\uff1f\u061f]\W*$")
_ANNOUNCED = re.compile(r"\W*(?:user.?s? ?)?(?:question|query|q)[*_ ]*[:>]\W*\w", re.IGNORECASE)
_ANNOUNCES = re.compile(r"(?:\b(?:question|query)\W*:|^\W*(?:question|query))\W*$", re.IGNORECASE)
_REQUEST = re.compile(
    r"\W*(?:(?:please|briefly|now|instruction:|task:)\s+)*(?:summari[sz]e|write|translate|rewrite|describe|explain|list"
    r"|name|give|tell|extract|compare|classify|draft|who|what|when|where|why|which|how)\b[^:]*:?$",
    re.IGNORECASE,
)
_KINDS = (
    r"(?:context|passage|document|doc|source|article|excerpt|text|data|news|story|transcript|report|search result)s?"
)
_SHOWS_DOCUMENTS = re.compile(
    rf"^\W{{,9}}(?:\w+ ){{,2}}{_KINDS} ?\d*[*_ ]*(?::|$)|^ *\[\d+\]|<{_KINDS}\b"
    r"|^\W{,9}(?:question|query|summari[sz]e)\b[^\n]{,30}:"
    rf"|\b(?:following|below|above|given|provided|summari[sz]e (?:this|these|the)) (?:\w+ ){{,2}}{_KINDS}\b"
    rf"|\b{_KINDS} (?:\w+ )?(?:below|above)\b",
    re.IGNORECASE | re.MULTILINE,
)
_SUMMARY = re.compile(r"\W*(?:please )?(?:summari[sz]e|tl;?dr)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
_SHORT_PASSAGE = 4  # In sentences. A question mark in a longer one is likely an article's own.
_PASTED_CHARACTERS = 400


def find_question(sentences: Sequence[Excerpt]) -> list[Excerpt]:
    """Return the sentence of the user's last message that asks for the reply, if one plainly does."""
    last = max((sentence.message for sentence in sentences if sentence.kind == "user"), default=None)
    return _question_among([one for one in sentences if one.message == last and one.kind == "user"])


def _question_among(own: list[Excerpt]) -> list[Excerpt]:
    if len(own) <= 1:
        return own
    sizes = Counter(one.passage for one in own)
    free = [one for one in own if not is_numbered(one.label)]
    announced = [
        one
        for before, one in zip([None, *own], own, strict=False)
        if _ANNOUNCED.match(one.text) or (before and _ANNOUNCES.search(before.text[-40:]))
    ]
    requests = [one for one in (*own[:2], own[-1]) if one in free and _REQUEST.match(one.text)]
    introducing = [one for one in requests if _SHOWS_DOCUMENTS.search(one.text) or _SUMMARY.match(one.text)]
    if announced or introducing or _SUMMARY.match(own[0].text):
        return announced[-1:] or introducing[:1]
    asking = [one for one in free if _ASKS.search(one.text[-20:])]
    edges = (own[0].passage, own[-1].passage)
    at_an_edge = [
        one for one in asking if one == own[-1] or (one.passage in edges and sizes[one.passage] <= _SHORT_PASSAGE)
    ]
    alone = [one for one in asking if sizes[one.passage] == 1]
    opening = [one for one in asking if one == own[0]]
    apart = [one for one in requests if sizes[one.passage] == 1]
    return (at_an_edge or opening or apart or alone)[-1:]


def pasted_documents(chat: Chat, sentences: Sequence[Excerpt]) -> set[Excerpt]:
    """Return the sentences of the passages that a user's turns plainly hold, as a RAG prompt's do."""
    found: set[Excerpt] = set()
    retrieved = any(one.kind in ("tool", DOCUMENT) for one in sentences)
    turns: dict[int, list[Excerpt]] = {}
    for one in sentences:
        if one.kind == "user":
            turns.setdefault(one.message, []).append(one)
    for number, own in turns.items():
        texts, question = texts_of(chat[number]), _question_among(own)
        asking = {one for one in own for asked in question if _goes_with(texts[one.part], one, asked)}
        marked = any(_SHOWS_DOCUMENTS.search(text) or any(find_records(text)) for text in texts.values())
        rest = [one for one in own if one not in asking] or [one for one in own if marked and one not in question]
        long = sum(len(one.text) for one in rest) >= _PASTED_CHARACTERS
        own_story = 3 * sum(bool(_FIRST_PERSON.search(one.text)) for one in rest) >= len(rest)
        if (marked and long) or (not own_story and (marked or (long and not retrieved))):
            found.update(rest)
    return found


def _goes_with(text: str, one: Excerpt, question: Excerpt) -> bool:
    """Say whether a sentence is on the question's line, and not before its "Question:"."""
    if one.part != question.part or (one.start < question.start and _ANNOUNCED.match(question.text)):
        return False
    return text.find("\n", min(one.end, question.end), max(one.start, question.start)) < 0
