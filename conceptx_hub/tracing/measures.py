"""Two ways to value a version of a chat: by a statement's likelihood, or by how near a new reply comes to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from conceptx_hub.llm.embeddings import Embed
from conceptx_hub.llm.messages import Chat, as_turn, texts_of
from conceptx_hub.tracing.plan import TracePlan
from conceptx_hub.tracing.sources import Excerpt, span_in_turn
from conceptx_hub.tracing.splitting import Range, sentences_of

if TYPE_CHECKING:
    from conceptx_hub.llm.reply_scorer import ReplyScorer

# How much of the reply before a statement is read with it. With all of it, time would grow with the reply's square.
LEAD_IN_CHARACTERS = 400

Write = Callable[[Sequence[Chat]], list[str]]
"""From versions of a chat to the LLM's replies."""
Relevance = Callable[[Range], np.ndarray]
"""From a stretch of the response to a rough score for each candidate."""


@dataclass(frozen=True)
class PieceValues:
    """The values [chats, pieces] of a statement's pieces, and for tokens, where each ends in the response."""

    pieces: np.ndarray
    ends: list[int] | None = None


class Likelihood:
    """Values are log-probabilities, in nats."""

    floor = 1.0  # A smaller gain is within what unrelated text does.
    screening_passes = 1

    def __init__(self, scorer: "ReplyScorer", plan: TracePlan, response: str, advance: Callable[[int], object]) -> None:
        self._scorer, self._plan, self._response, self._advance = scorer, plan, response, advance
        # A chat of few sources is never screened, and so might never be read whole.
        scorer.check_fit([as_turn(message) for message in plan.chat], scorer.encode(response).ids)

    def screen(self, candidates: Sequence[Excerpt], end: int) -> Relevance:
        """Read the whole chat once, and see where the model looks."""
        chat, reply = self._plan.chat, self._scorer.encode(self._response[:end])
        spans = [(source.message, *span_in_turn(chat[source.message], source)) for source in candidates]
        _, attention = self._scorer.read([as_turn(message) for message in chat], reply.ids, spans, self._advance)
        return lambda stretch: attention[reply.tokens_of(*stretch)].sum(axis=0)

    def values_of(self, chats: Sequence[Chat], statement: Range) -> PieceValues:
        """Value versions of the chat, of which the first has all that any has."""
        # A message that is empty in every version would cost its template's tokens each time. Without a system
        # message, though, some templates add their own.
        kept = [
            number
            for number, message in enumerate(chats[0])
            if any(texts_of(message).values()) or (number == 0 and as_turn(message).role == "system")
        ]
        start, end = statement
        first = 0
        if start > LEAD_IN_CHARACTERS:
            openings = (at for at, _ in sentences_of(self._response, max(start - 2 * LEAD_IN_CHARACTERS, 0), start))
            first = next((at for at in openings if at >= start - LEAD_IN_CHARACTERS), start - LEAD_IN_CHARACTERS)
        reply = self._scorer.encode(self._response[first:end])
        ends = [first + at for at in reply.ends[reply.tokens_of(start - first, end - first).start :]]
        turns = [[as_turn(chat[number]) for number in kept] for chat in chats]
        return PieceValues(self._scorer.score(turns, reply.ids, len(ends), self._advance), ends)


class Generation:
    """Values are cosine similarities between the statement and a new reply, or its nearest sentence."""

    floor = 0.1
    screening_passes = 0

    def __init__(self, write: Write, embedder: Embed, response: str) -> None:
        self._write, self._embedder, self._response = write, embedder, response

    def screen(self, candidates: Sequence[Excerpt], end: int) -> Relevance:
        """Compare embeddings, which costs no request."""
        vectors = np.asarray(self._embedder([source.text for source in candidates]))
        return lambda stretch: 1 + vectors @ np.asarray(self._embedder([self._response[slice(*stretch)]]))[0]

    def values_of(self, chats: Sequence[Chat], statement: Range) -> PieceValues:
        """Value versions of the chat."""
        replies = self._write(chats)
        parts = [[reply, *(reply[slice(*at)] for at in sentences_of(reply, 0, len(reply)))] for reply in replies]
        texts = list(dict.fromkeys([self._response[slice(*statement)], *(text for own in parts for text in own)]))
        vectors = np.asarray(self._embedder(texts), np.float64)
        nearness = dict(zip(texts, vectors @ vectors[0], strict=True))
        return PieceValues(np.array([[max(nearness[text] for text in own)] for own in parts]))
