"""Everything about a trace that is settled before a model runs: checks, sources and statements."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from conceptx_hub.checks import check_range, check_text
from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.messages import Chat, as_turn, checked_chat, texts_of
from conceptx_hub.llm.protocol import MAX_NEW_TOKENS, RequestError
from conceptx_hub.llm.responses import without_thinking
from conceptx_hub.prompts.tracing.sources import Excerpt, find_named, find_question, find_sentences, locate
from conceptx_hub.prompts.tracing.splitting import Range, split_passages

LIKELIHOOD, STAND_IN, GENERATED = METHODS = ("likelihood", "stand-in", "generated")
MAX_CHAT_CHARACTERS = 500_000
MAX_SHORTLIST = 64
SHORTLIST = 8
REPLY_TOKENS = 128


@dataclass(frozen=True, eq=False, kw_only=True)
class TraceSettings:
    """The arguments of `ConceptX.trace` that can be checked without a chat."""

    statement: str | None = None
    each_sentence: bool = False
    method: str | None = None
    shortlist: int = SHORTLIST
    max_new_tokens: int = REPLY_TOKENS

    def __post_init__(self) -> None:
        if self.statement is not None:
            check_text("statement", self.statement)
        if self.method is not None and self.method not in METHODS:
            raise ConceptXError(f"Unknown method {self.method!r}; choose from {', '.join(METHODS)}.")
        check_range("shortlist", self.shortlist, 1, MAX_SHORTLIST)
        check_range("max_new_tokens", self.max_new_tokens, 1, MAX_NEW_TOKENS)


@dataclass(frozen=True, eq=False)
class TracePlan(TraceSettings):
    """A checked request. `sources` holds the `question` too, which stays in every version of the chat."""

    chat: list[dict[str, Any]]
    response: str | None
    sources: tuple[Excerpt, ...]
    question: tuple[Excerpt, ...]

    @property
    def candidates(self) -> list[Excerpt]:
        """Return the sources that may be taken out."""
        return [source for source in self.sources if source not in self.question]

    @property
    def unread_parts(self) -> int:
        """Count the images, sounds and files."""
        parted = [message for message in self.chat if isinstance(message.get("content"), list)]
        return sum(len(message["content"]) - len(texts_of(message)) for message in parted)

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


def sentences_of(response: str, start: int, end: int) -> list[Range]:
    passages = split_passages(response[start:end])
    return [(start + first, start + last) for passage in passages for first, last in passage]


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
    chat, response = _split_off_reply(checked_chat(messages), response)
    if response is not None:
        check_text("response", response)
        if settings.statement is not None:
            _find_statement(response, settings.statement)
    check_text("chat", "".join(as_turn(message).text for message in chat), MAX_CHAT_CHARACTERS)

    found = find_sentences(chat) if sources is None else find_named(chat, sources)
    if not found:
        raise ConceptXError("The chat has no text to trace the reply to." if sources is None else "sources is empty.")
    if question is not None:
        held = _named_question(chat, found, question)
    else:
        held = find_question(found) if sources is None else []
    return TracePlan(chat, response, tuple(found), tuple(held if len(held) < len(found) else []), **vars(settings))


def _split_off_reply(chat: list[dict[str, Any]], response: str | None) -> tuple[list[dict[str, Any]], str | None]:
    """A logged chat ends with its reply, which is no source of itself."""
    if chat[-1]["role"] == "assistant":
        logged = "\n\n".join(texts_of(chat[-1]).values()) or as_turn(chat[-1]).text
        if response is None or (isinstance(response, str) and response.strip() == logged.strip()):
            return chat[:-1], without_thinking(logged)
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
