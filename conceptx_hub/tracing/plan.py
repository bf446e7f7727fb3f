"""Everything about a trace that is settled before a model runs: checks, sources and statements."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from conceptx_hub.checks import check_range, check_text
from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.messages import Chat, as_turn, checked_chat, texts_of
from conceptx_hub.llm.protocol import MAX_NEW_TOKENS, RequestError
from conceptx_hub.llm.responses import without_thinking
from conceptx_hub.tracing.logs import before_closing, read_messages
from conceptx_hub.tracing.questions import find_question, pasted_documents
from conceptx_hub.tracing.sources import DOCUMENT, Excerpt, find_named, find_sentences, locate
from conceptx_hub.tracing.splitting import Range, sentences_of

LIKELIHOOD, STAND_IN, GENERATED = METHODS = ("likelihood", "stand-in", "generated")
MAX_CHAT_CHARACTERS = 500_000
MAX_SHORTLIST = 64
SHORTLIST = 8
REPLY_TOKENS = 128
SPEAKERS = ("system", "tool", "user", "assistant")
EVIDENCE = ("system", "tool")


@dataclass(frozen=True, eq=False, kw_only=True)
class TraceSettings:
    """The arguments of `ConceptX.trace` that can be checked without a chat."""

    statement: str | None = None
    each_sentence: bool = False
    method: str | None = None
    shortlist: int = SHORTLIST
    max_new_tokens: int = REPLY_TOKENS
    evidence: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.statement is not None:
            check_text("statement", self.statement)
        if self.method is not None and self.method not in METHODS:
            raise ConceptXError(f"Unknown method {self.method!r}; choose from {', '.join(METHODS)}.")
        check_range("shortlist", self.shortlist, 1, MAX_SHORTLIST)
        check_range("max_new_tokens", self.max_new_tokens, 1, MAX_NEW_TOKENS)
        if not isinstance(self.evidence, list | tuple | None):
            raise ConceptXError('evidence must be a list such as ["system", "tool"].')
        if unknown := [name for name in self.evidence or () if name not in (*SPEAKERS, DOCUMENT)]:
            raise ConceptXError(f"Unknown evidence {unknown[0]!r}; choose from {', '.join(SPEAKERS)}.")

    def is_evidence(self, excerpt: Excerpt) -> bool:
        return excerpt.kind == DOCUMENT or excerpt.kind in (EVIDENCE if self.evidence is None else self.evidence)


@dataclass(frozen=True, eq=False)
class TracePlan(TraceSettings):
    """A checked request. `sources` holds the `question` too, which stays in every version of the chat.

    Claims are checked against `sentences`, which are the `sources` unless the user named their own.
    """

    chat: list[dict[str, Any]]
    response: str | None
    sources: tuple[Excerpt, ...]
    question: tuple[Excerpt, ...]
    sentences: tuple[Excerpt, ...]
    has_pasted_documents: bool
    had_closing: bool  # The user's thanks came after the reply, and are not in `chat`.

    @property
    def candidates(self) -> list[Excerpt]:
        """Return the sources that may be taken out."""
        return [source for source in self.sources if source not in self.question]

    @property
    def unread_parts(self) -> list[str]:
        """Name each part that holds no text, such as an image, by its type and message."""
        return [
            f"{str(part.get('type'))[:40]} (message {number})"
            for number, message in enumerate(self.chat, 1)
            if isinstance(message.get("content"), list)
            for part in message["content"]
            if part.get("text") is None
        ]

    @property
    def reply_notes(self) -> list[str]:
        """Say which reply is traced, unless it is plainly the one that was given."""
        if self.had_closing:
            return [
                "The user's last words ask for nothing, so they were left out and the reply before them was traced."
            ]
        if self.response is not None:
            return []
        if self.chat[-1]["role"] == "user" and any(one["role"] == "assistant" and texts_of(one) for one in self.chat):
            return ["The user's last turn had no reply, so the LLM wrote one. Remove it to trace the reply before it."]
        return ["The chat had no logged reply, so the LLM wrote this one."]

    def statements(self, response: str) -> list[Range]:
        """Return the stretches of a response to trace."""
        whole = (len(response) - len(response.lstrip()), len(response.rstrip()))
        start, end = whole if self.statement is None else _find_statement(response, self.statement)
        return sentences_of(response, start, end) if self.each_sentence else [(start, end)]

    def method_with(self, llm: str, *, can_score: bool, stand_in: bool) -> str:
        """Return the method that was asked for, or else the best one for an LLM."""
        if self.method == LIKELIHOOD and not can_score:
            raise ConceptXError(f"'{llm}' cannot tell a reply's likelihood; use the method {STAND_IN} or {GENERATED}.")
        return self.method or (STAND_IN if stand_in else LIKELIHOOD if can_score else GENERATED)

    def measured(self, sentences: int) -> int:
        """Return how many sources to measure for a statement. A longer one draws on more."""
        return min(self.shortlist + 2 * (sentences - 1), 2 * self.shortlist, len(self.candidates))


def plan_trace(
    messages: Chat,
    *,
    response: str | None = None,
    sources: Mapping[str, str] | Sequence[str] | None = None,
    question: str | None = None,
    **options: Any,
) -> TracePlan:
    """Check the arguments of `ConceptX.trace`, and find the chat's sources. No model runs."""
    settings = TraceSettings(**options)
    whole = checked_chat(read_messages(messages))
    chat, response = _split_off_reply(whole, response, question)
    if response is not None:
        check_text("response", response)
        if settings.statement is not None:
            _find_statement(response, settings.statement)
    check_text("chat", "".join(as_turn(message).text for message in chat), MAX_CHAT_CHARACTERS)

    sentences = find_sentences(chat)
    named = None if sources is None else find_named(chat, sources)
    if not (sentences if named is None else named):
        raise ConceptXError("The chat has no text to trace the reply to." if sources is None else "sources is empty.")
    if question is not None:
        held = _named_question(chat, named or sentences, question)
    else:
        held = [] if named else find_question(sentences)
    pasted = set() if named or settings.evidence is not None else pasted_documents(chat, sentences) - set(held)
    sentences = [replace(one, kind=DOCUMENT) if one in pasted else _within(one, named or ()) for one in sentences]
    found = named or sentences
    held = held if len(held) < len(found) else []
    closed = len(whole) - len(chat) > 1
    return TracePlan(
        chat, response, tuple(found), tuple(held), tuple(sentences), bool(pasted), closed, **vars(settings)
    )


def _within(sentence: Excerpt, named: Sequence[Excerpt]) -> Excerpt:
    """A sentence of a source that the user named is a given document, wherever it stands."""
    source = next(filter(sentence.overlaps, named), None)
    return sentence if source is None else replace(sentence, kind=DOCUMENT, name=source.name)


def _split_off_reply(
    chat: list[dict[str, Any]], response: str | None, question: str | None
) -> tuple[list[dict[str, Any]], str | None]:
    """A logged chat ends with its reply, which is no source of itself or of a part of itself."""
    *before, last = before_closing(chat)
    is_asked = isinstance(question, str) and question.strip() and locate(chat[len(before) + 1 :], question)
    if last["role"] == "assistant" and not is_asked:
        logged = "\n\n".join(texts_of(last).values()) or as_turn(last).text
        if response is None or (isinstance(response, str) and response.strip() == logged.strip()):
            return before, without_thinking(logged)
        if isinstance(response, str) and response.strip() and " ".join(response.split()) in " ".join(logged.split()):
            return before, response
    return chat, without_thinking(response) if isinstance(response, str) else response


def _find_statement(response: str, statement: str) -> Range:
    """Prefer whole words and the same letter case; spacing and the style of quotes never matter."""
    words = [
        re.sub("['\u2019\"\u201c\u201d]", "['\u2019\"\u201c\u201d]", re.escape(word)) for word in statement.split()
    ]
    pattern = r"\s+".join(words)
    for attempt in (rf"(?<!\w){pattern}(?!\w)", rf"(?i)(?<!\w){pattern}(?!\w)", f"(?i){pattern}"):
        if found := re.search(attempt, response):
            return found.span()
    raise RequestError(f"The statement {statement[:60]!r} is not in the response, which begins {response[:120]!r}.")


def _named_question(chat: Chat, sources: Sequence[Excerpt], question: str) -> list[Excerpt]:
    if question == "":
        return []
    check_text("question", question)
    if not (places := locate(chat, question)):
        raise ConceptXError(f"The question {question[:60]!r} is not in the chat.")
    return [source for source in sources if source.overlaps(places[-1])]
