"""Two logistic regressions that finish the judge's work: one tells what is a claim, and one gives its support."""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from conceptx_hub.toxicity.gradients import log_odds, sigmoid
from conceptx_hub.tracing.checking.claims import Claim
from conceptx_hub.tracing.checking.evidence import Evidence, TokenVectors
from conceptx_hub.tracing.checking.reading import CONTRADICTED, NOT_A_CLAIM, UNSUPPORTED
from conceptx_hub.tracing.checking.terms import is_negated

SORTER = Path(__file__).with_name("sorter.safetensors")  # Written by `python -m benchmarks.support.sort`.
WEIGHTS = Path(__file__).with_name("weights.json")  # Written by `python -m benchmarks.support.weigh`.

_sorter = cache(lambda: load_file(SORTER))
_weights = cache(lambda: json.loads(WEIGHTS.read_text("utf-8")))


def _tempered(chances: np.ndarray, margin: float) -> np.ndarray:
    """Return log-odds with a margin on each side, so that the judge's certainty cannot outweigh all else."""
    return log_odds((chances.astype(float) + margin) / (1 + 2 * margin))


def claim_vectors(tokens: Sequence[TokenVectors]) -> np.ndarray:
    """Return the mean of each claim's tokens, with the first and the last, which hold its "Please" or its colon."""
    found = [np.pad(one.vectors, ((0, not len(one.vectors)), (0, 0))) for one in tokens]
    return np.array([np.concatenate([vectors.mean(0), vectors[0], vectors[-1]]) for vectors in found])


def are_claims(claims: Sequence[Claim], tokens: Sequence[TokenVectors], judged: np.ndarray) -> np.ndarray:
    """Tell claims from courtesies, refusals and headings. The judge's odds and the regression's count equally."""
    odds = claim_vectors(tokens) @ _sorter()["weights"] + _sorter()["bias"]
    # The judge sees no markup, and would take a title for an answer.
    return odds + _tempered(judged[:, NOT_A_CLAIM], 1e-3) * [not claim.is_title for claim in claims] < 0


def _names_a_field(claim: Claim, evidence: Evidence, value: str) -> bool:
    """Say whether a claim names a field with this value, as "free Wi-Fi" names `"WiFi": null`."""
    words = re.findall(r"\w+", claim.text.lower())
    spelt = {"".join(words[at : at + count]).rstrip("s") for at in range(len(words)) for count in (1, 2)}
    fields = (fact.text for fact in evidence.facts if fact.is_field and fact.text.endswith(f": {value}."))
    names = (field.lower().rpartition(":")[0].split() for field in fields)
    return any("".join(name[-1 if len(name[-1]) > 3 else -2 :]).rstrip("s") in spelt for name in names if name)


def signals_of(claim: Claim, chances: np.ndarray, evidence: Evidence) -> dict[str, float]:
    """Return the reasons for doubt. The judge is slow to see what a record denies or leaves empty."""
    return {
        "the judge's doubt": float(_tempered(chances[UNSUPPORTED] + chances[CONTRADICTED], 1e-4)),
        "names an empty field": _names_a_field(claim, evidence, "unknown"),
        "affirms a false field": not is_negated(claim.text) and _names_a_field(claim, evidence, "no"),
    }


def support_of(signals: dict[str, float]) -> float:
    doubt = _weights()["bias"] + sum(_weights()[name] * value for name, value in signals.items())
    return float(sigmoid(-doubt))
