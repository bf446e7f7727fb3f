"""Telling claims from courtesies, refusals and headings: a logistic regression on the embedder, and the judge."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from conceptx_hub.tracing.checking.claims import Claim
from conceptx_hub.tracing.checking.evidence import EmbedTokens

SORTER = Path(__file__).with_name("sorter.safetensors")  # Written by `python -m benchmarks.support.sort`.


def claim_vectors(claims: Sequence[Claim], embed: EmbedTokens) -> np.ndarray:
    """Return the mean of each one's tokens, with the first and the last, which hold its "Please" or its colon."""
    found = [np.pad(one.vectors, ((0, not len(one.vectors)), (0, 0))) for one in embed([one.text for one in claims])]
    return np.array([np.concatenate([vectors.mean(0), vectors[0], vectors[-1]]) for vectors in found])


@cache
def _sorter() -> dict[str, np.ndarray]:
    return load_file(SORTER)


def are_claims(claims: Sequence[Claim], idle: np.ndarray, embed: EmbedTokens) -> np.ndarray:
    """`idle` is the judge's chance that each claims nothing. Its odds and the regression's count equally."""
    odds = claim_vectors(claims, embed) @ _sorter()["weights"] + _sorter()["bias"]
    # The judge sees no markup, and would take a title for an answer.
    judged = np.log((idle + 1e-3) / (1 - idle + 1e-3)) * [not claim.is_title for claim in claims]
    return odds + judged < 0
