"""What is measured of a claim, and the logistic regression that turns that into its support."""

import json
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np

from conceptx_hub.tracing.checking.conflicts import is_negated, named_fields
from conceptx_hub.tracing.checking.evidence import Evidence
from conceptx_hub.tracing.checking.reading import Reading

WEIGHTS = files(__package__) / "weights.json"  # Written by `python -m benchmarks.support.fit`.


def signals_of(reading: Reading, evidence: Evidence) -> dict[str, float]:
    """Return the reasons for doubt. Each grows with it."""
    terms, lacking = reading.claim.terms, evidence.lacking(reading.claim.terms)
    share = len(lacking) / len(terms)
    new_pairs = [frozenset((one.key, other.key)) not in evidence.pairs for one, other in pairwise(terms)]
    denied = not is_negated(reading.claim.text) and named_fields(reading, evidence, "no")
    return {
        "share of words lacking": share,
        "share of word pairs lacking": sum(new_pairs) / len(new_pairs) if new_pairs else share,
        "a number lacking": any(term.is_number for term in lacking),
        "a name lacking": any(term.is_name for term in lacking),
        "names a false or empty field": bool(denied or named_fields(reading, evidence, "unknown")),
        "clause not entailed": _surprise(reading.relations[0]),
        "sentence not entailed": _surprise(reading.sentence_relations[0]),
    }


def _surprise(log_probability: float) -> float:
    # On this scale, 0.9 against 0.99 counts for as much as 0.01 against 0.3.
    return float(np.log(0.01 - log_probability))


@cache
def _weights() -> dict[str, float]:
    return json.loads(WEIGHTS.read_text("utf-8"))


def support_of(signals: dict[str, float]) -> float:
    doubt = _weights()["bias"] + sum(_weights()[name] * value for name, value in signals.items())
    return float(1 / (1 + np.exp(doubt)))
