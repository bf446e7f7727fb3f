"""The judge's doubt and what the evidence lacks, and the logistic regression that turns those into support."""

import json
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from conceptx_hub.tracing.checking.claims import Claim
from conceptx_hub.tracing.checking.evidence import Evidence
from conceptx_hub.tracing.checking.terms import keys_of

WEIGHTS = Path(__file__).with_name("weights.json")  # Written by `python -m benchmarks.support.weigh`.


def signals_of(claim: Claim, doubt: float, evidence: Evidence, conversation: str) -> dict[str, float]:
    """Words are counted, not taken as a share, so that they say little of a short answer."""
    asked = keys_of(conversation)
    lacking = [term for term in claim.terms if not evidence.counts[term.key] and term.key not in asked]
    pairs = [frozenset((one.key, other.key)) not in evidence.pairs for one, other in pairwise(claim.terms)]
    return {
        "the judge's doubt": float(np.log((doubt + 1e-4) / (1 - doubt + 1e-4))),
        "words lacking": float(np.log1p(len(lacking))),
        "word pairs lacking": float(np.log1p(sum(pairs))),
        "words": float(np.log1p(len(claim.terms))),
        "a number lacking": any(term.is_number for term in lacking),
        "a name lacking": any(term.is_name for term in lacking),
    }


@cache
def _weights() -> dict[str, float]:
    return json.loads(WEIGHTS.read_text("utf-8"))


def support_of(signals: dict[str, float]) -> float:
    doubt = _weights()["bias"] + sum(_weights()[name] * value for name, value in signals.items())
    return float(1 / (1 + np.exp(doubt)))
