"""What a trace will cost, told before it runs."""

import math
from dataclasses import dataclass

from conceptx_hub.llm.messages import as_turn
from conceptx_hub.sentences import word_offsets
from conceptx_hub.tracing.measures import LEAD_IN_CHARACTERS
from conceptx_hub.tracing.plan import GENERATED, TracePlan
from conceptx_hub.tracing.splitting import sentences_of

MAX_WORDS = 200
_CHARACTERS_A_TOKEN = 4
_TEMPLATE_CHARACTERS = 20  # For each message.
_SENTENCE_CHARACTERS = 60  # Of a reply that is not written yet.


@dataclass(frozen=True)
class Cost:
    """At most `requests` replies from the LLM, for about `sent_tokens`; about `local_tokens` read for likelihoods."""

    requests: int = 0
    sent_tokens: int = 0
    reply_tokens: int = 0  # The most that all replies may hold.
    local_tokens: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    def __str__(self) -> str:
        asked = "no requests to the LLM"
        if self.requests:
            asked = (
                f"up to {self.requests:,} request{'s' * (self.requests > 1)} to the LLM, with about "
                f"{self.sent_tokens:,} tokens in and at most {self.reply_tokens:,} out"
            )
        return asked + (f"; about {self.local_tokens:,} tokens read on this machine" if self.local_tokens else "")


def _tokens(characters: float) -> int:
    return math.ceil(characters / _CHARACTERS_A_TOKEN)


def _characters(plan: TracePlan) -> int:
    return sum(len(as_turn(message).text) + _TEMPLATE_CHARACTERS for message in plan.chat)


def reply_cost(plan: TracePlan, replies: int) -> Cost:
    """Return the cost of answering the whole chat so many times."""
    return Cost(replies, replies * _tokens(_characters(plan)), replies * plan.max_new_tokens)


def words_cost(plan: TracePlan, method: str, words: int, characters: int) -> Cost:
    """Return the cost of leaving out each word of a source."""
    tokens = (words + 1) * _tokens(_fixed_characters(plan) + characters)
    if method == GENERATED:
        return Cost(words + 1, tokens, (words + 1) * plan.max_new_tokens)
    return Cost(local_tokens=tokens)


def _fixed_characters(plan: TracePlan) -> int:
    return _characters(plan) - sum(len(source.text) for source in plan.candidates)


def _statements(plan: TracePlan) -> list[tuple[int, int]]:
    """Return each statement's characters, with its lead-in, and sentences. An unwritten reply fills its limit."""
    if plan.response is None:
        length = plan.max_new_tokens * _CHARACTERS_A_TOKEN
        count = math.ceil(length / _SENTENCE_CHARACTERS)
        return [(min(length // 2, LEAD_IN_CHARACTERS), 1)] * count if plan.each_sentence else [(length, count)]
    return [
        (end - start + min(start, LEAD_IN_CHARACTERS), len(sentences_of(plan.response, start, end)))
        for start, end in plan.statements(plan.response)
    ]


def follow_up_cost(plan: TracePlan, method: str, *, words: bool, proof: bool) -> Cost:
    """Return the most that the words of one source and a proof add, for every statement."""
    each = reply_cost(plan, 2 if plan.response is not None else 1) if proof else Cost()
    if words:
        count, length = max((len(list(word_offsets(source.text))), len(source.text)) for source in plan.sources)
        each += words_cost(plan, method, min(count, MAX_WORDS), length)
    return sum([each] * len(_statements(plan)), Cost())


def trace_cost(plan: TracePlan, method: str) -> Cost:
    """Return the cost of a plan."""
    cost, statements = reply_cost(plan, 1) if plan.response is None else Cost(), _statements(plan)
    sizes = [len(source.text) for source in plan.candidates]
    # Screening favours long sources about in proportion to their length.
    typical, fixed = sum(size**2 for size in sizes) / sum(sizes), _fixed_characters(plan)
    for read, sentences in statements:
        count = plan.measured(sentences)
        versions = min(2 * count + 2, 2**count)
        if method == GENERATED:
            sent = versions * (fixed + count * typical / 2)
            cost += Cost(versions, _tokens(sent), versions * plan.max_new_tokens)
        else:
            cost += Cost(local_tokens=_tokens(versions * (fixed / 2 + read) + count * (count + 3) / 2 * typical))
    if method != GENERATED and len(sizes) > plan.shortlist:
        cost += Cost(local_tokens=_tokens(_characters(plan) + len(plan.response or "")))
    return cost
