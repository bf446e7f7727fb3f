"""Each claim beside the facts that bear on it, and whether they entail it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from conceptx_hub.tracing.checking.claims import Claim
from conceptx_hub.tracing.checking.evidence import EmbedTokens, Evidence, term_vectors

Entail = Callable[[Sequence[tuple[str, str]]], np.ndarray]


@dataclass(frozen=True)
class Reading:
    """A claim beside the facts that bear on it. Relations are the log-probabilities that `Entail` gives."""

    claim: Claim
    chosen: list[int]
    relations: np.ndarray
    sentence_relations: np.ndarray  # A clause may lack its subject, so its whole sentence is read too.


def read_claims(
    sentences: Sequence[Sequence[Claim]], evidence: Evidence, embed: EmbedTokens, entail: Entail
) -> list[Reading]:
    """Read the claims of some sentences against evidence that has at least one fact."""
    tokens = iter(embed([claim.text for claims in sentences for claim in claims]))
    pairs, found = list[tuple[str, str]](), []
    for claims in sentences:
        nearness = [evidence.nearness(claim.terms, term_vectors(claim.terms, next(tokens))) for claim in claims]
        whole = len(pairs) + len(claims) * (len(claims) > 1)
        for claim, near in zip(claims, nearness, strict=True):
            chosen = evidence.bearing_on(claim.terms, near)
            found.append((claim, chosen, len(pairs), whole))
            pairs.append((evidence.premise(chosen), claim.plain))
        if len(claims) > 1:
            chosen = evidence.bearing_on([term for claim in claims for term in claim.terms], np.concatenate(nearness))
            pairs.append((evidence.premise(chosen), ", ".join(claim.plain for claim in claims)))
    relations = entail(pairs)
    return [
        Reading(claim, chosen, *relations[[own, whole], :: -1 if claim.denies else 1])
        for claim, chosen, own, whole in found
    ]
