"""What the judge reads: a few claims, after the question and the words that lead up to them, beside the evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from conceptx_hub.tracing.checking.claims import Claim, find_claims
from conceptx_hub.tracing.checking.evidence import EmbedTokens, Evidence, TokenVectors, ranked, read_facts
from conceptx_hub.tracing.checking.terms import keys_of
from conceptx_hub.tracing.plan import TracePlan
from conceptx_hub.tracing.sources import Excerpt
from conceptx_hub.tracing.splitting import Range

# All in characters. The judge was trained with these, so a change calls for a new fit.
WINDOW, PREMISE, PREMISE_FOR_EACH = 400, 1000, 1.5
_CONVERSATION, _LEAD = 300, 150
FINDINGS = ("supported", "unsupported", "contradicted", "not_a_claim")  # The judge's outputs. Its base has three.
SUPPORTED, UNSUPPORTED, CONTRADICTED, NOT_A_CLAIM = range(len(FINDINGS))


@dataclass(frozen=True)
class Reading:
    """`spans` says where in `text` each of the `claims` stands."""

    premise: str
    text: str
    claims: Sequence[Claim]
    spans: Sequence[Range]


def _closest_turns(plan: TracePlan, claims: Sequence[Claim]) -> Iterator[Excerpt | None]:
    """Yield for each claim the statement that is no evidence and has most of its words, if one has over half."""
    said = (one for one in plan.sentences if not plan.is_evidence(one) and not one.text.endswith("?"))
    turns = {one: keys_of(one.text) for one in said if len(one.text) <= PREMISE}
    for claim in claims:
        keys = {term.key for term in claim.terms}
        best = max(turns, key=lambda one: len(turns[one] & keys), default=None)
        yield best if best and 2 * len(turns[best] & keys) > len(keys) else None


def _conversation(plan: TracePlan, repeated: set[Excerpt | None]) -> str:
    """Return the question, and as much of the talk before it as there is room for: "And on Sundays?" needs that.

    What a claim repeats is left out, or the judge would take it for evidence.
    """
    turns = [one for one in plan.sentences if one.kind in ("user", "assistant")]
    turns = [one for one in turns[:-1] if one not in repeated] + turns[-1:]
    chosen, room = set[Excerpt](), _CONVERSATION
    for one in dict.fromkeys([*plan.question, *reversed(turns)]):
        room -= len(one.text)
        if room < 0 and chosen:
            break
        chosen.add(one)
    said = groupby(sorted(chosen, key=lambda one: one.place), lambda one: one.kind)
    return " ".join(f"{kind.title()}: {' '.join(one.text[-_CONVERSATION:] for one in own)}" for kind, own in said)


def _written(claims: Sequence[Claim], opening: str = "") -> tuple[str, list[Range]]:
    """Write claims in a row. The judge sees no line breaks, so a line that has no stop gets one."""
    text, spans = opening, []
    for before, claim in zip([None, *claims], claims, strict=False):
        if before and before.sentence != claim.sentence:
            text += "." * (text[-1] not in ".:!?")
        elif before and claim.column is not None:
            text += ";"
        text += f" {claim.column or ''}{claim.text}"
        spans.append((len(text) - len(claim.text), len(text)))
    return text, spans


def windows(claims: Sequence[Claim]) -> Iterator[range]:
    """Group claims to be read in one pass. Only a very long sentence is parted."""
    first = size = 0
    for at, claim in enumerate(claims):
        opens = claim.sentence != claims[at - 1].sentence
        if size and (size + claim.sentence[1] - claim.start > WINDOW if opens else size > 2 * WINDOW):
            yield range(first, at)
            first, size = at, 0
        size += len(claim.column or "") + len(claim.text)
    if claims:
        yield range(first, len(claims))


class Reader:
    """Prepares the readings of one reply's claims."""

    def __init__(self, plan: TracePlan, response: str, embed: EmbedTokens) -> None:
        self.claims, self._embed = find_claims(response), embed
        self.evidence = Evidence(list(read_facts(plan.chat, list(filter(plan.is_evidence, plan.sentences)))), embed)
        self.closest_turns = list(_closest_turns(plan, self.claims))
        self.conversation = _conversation(plan, set(self.closest_turns))

    def _lead(self, first: int) -> str:
        lead = _written(self.claims[max(first - 8, 0) : first])[0]
        if len(lead) > _LEAD:
            lead = " " + lead[-_LEAD:].partition(" ")[2]
        heading = self.claims[first].heading
        return lead if heading.rstrip(":") in lead else f" {heading}{lead}"

    def read(self, window: range, premise: str, *, asked: bool = True) -> Reading:
        claims, lead = self.claims[window.start : window.stop], self._lead(window.start)
        if lead and self.claims[window.start - 1].sentence != claims[0].sentence:
            lead += "." * (lead[-1] not in ".:!?")
        text, spans = _written(claims, f"{self.conversation * asked} Assistant:{lead}".lstrip())
        return Reading(premise, text, claims, spans)

    def rank(self, window: range) -> tuple[list[list[int]], list[TokenVectors]]:
        """Return each claim's ranking of the facts, and its tokens.

        The less that a claim says itself, the more its question and heading count.
        """
        claims = self.claims[window.start : window.stop]
        subjects = {one.sentence: one.text for one in reversed(claims) if one.column is not None}
        asked = self.conversation.replace("User: ", "").replace("Assistant: ", "")
        contexts = [
            f"{subjects[one.sentence]} {one.column}" if one.column is not None else f"{asked} {one.heading}"
            for one in claims
        ]
        texts = list(dict.fromkeys([*(claim.text for claim in claims), *contexts]))
        tokens = dict(zip(texts, self._embed(texts), strict=True))
        rankings: list[list[int]] = [[] for _ in claims]
        if self.evidence.facts:
            cover = {text: self.evidence.cover(text, tokens[text]) for text in texts}
            rankings = [
                ranked(np.concatenate([cover[one.text], cover[context] * min(1, 2 / max(len(one.terms), 1)) ** 1.5]))
                for one, context in zip(claims, contexts, strict=True)
            ]
        return rankings, [tokens[claim.text] for claim in claims]

    def with_evidence(self, window: range, rankings: Sequence[Sequence[int]]) -> Reading:
        room = PREMISE + PREMISE_FOR_EACH * sum(len(self.claims[at].text) for at in window)
        return self.read(window, self.evidence.premise(rankings, int(room)))
