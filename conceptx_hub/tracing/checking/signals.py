"""The judge's doubt and what the evidence lacks, and the logistic regression that turns those into support."""

import json
import re
from functools import cache
from pathlib import Path

import numpy as np

from conceptx_hub.tracing.checking.claims import Claim
from conceptx_hub.tracing.checking.evidence import Evidence
from conceptx_hub.tracing.checking.terms import is_negated

WEIGHTS = Path(__file__).with_name("weights.json")  # Written by `python -m benchmarks.support.weigh`.
SUPPORTED, UNSUPPORTED, CONTRADICTED, NOT_A_CLAIM = range(4)  # The judge's outputs.


def _names_a_field(claim: Claim, evidence: Evidence, value: str) -> bool:
    """Say whether a claim names a field with this value, as "free Wi-Fi" names `"WiFi": null`."""
    words = re.findall(r"\w+", claim.text.lower())
    spelt = {"".join(words[at : at + count]).rstrip("s") for at in range(len(words)) for count in (1, 2)}
    fields = (fact.text for fact in evidence.facts if fact.is_field and fact.text.endswith(f": {value}."))
    names = (field.lower().rpartition(":")[0].split() for field in fields)
    return any("".join(name[-1 if len(name[-1]) > 3 else -2 :]).rstrip("s") in spelt for name in names if name)


def signals_of(claim: Claim, chances: np.ndarray, evidence: Evidence) -> dict[str, float]:
    """Return the reasons for doubt. The judge is slow to see what a record denies or leaves empty."""
    doubt = chances[UNSUPPORTED] + chances[CONTRADICTED]
    return {
        "the judge's doubt": float(np.log((doubt + 1e-4) / (1 - doubt + 1e-4))),
        "names an empty field": _names_a_field(claim, evidence, "unknown"),
        "affirms a false field": not is_negated(claim.text) and _names_a_field(claim, evidence, "no"),
    }


@cache
def _weights() -> dict[str, float]:
    return json.loads(WEIGHTS.read_text("utf-8"))


def support_of(signals: dict[str, float]) -> float:
    doubt = _weights()["bias"] + sum(_weights()[name] * value for name, value in signals.items())
    return float(1 / (1 + np.exp(doubt)))
