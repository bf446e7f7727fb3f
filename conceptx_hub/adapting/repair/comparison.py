"""Compare the arms with the control on the same rows, with paired bootstrap intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from conceptx_hub.modelling.evaluation.metrics import Statistic, change, estimate, f1, macro_f1


def _fewer(errors: np.ndarray, control_errors: np.ndarray) -> Statistic:
    return lambda weights: 1 - (weights @ errors) / (weights @ control_errors)


def compare(toxic: np.ndarray, holds_words: np.ndarray, flags: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Report each arm's F1 on all rows, and its errors on the rows that hold a word of a set."""
    rows, control = len(toxic), flags["control"]
    control_errors = (control != toxic)[holds_words]
    arms: dict[str, Any] = {}
    for name in filter(flags.__contains__, ("original", "control", "paper", "pool", "ours")):
        flagged = flags[name]
        errors = (flagged != toxic)[holds_words]
        arms[name] = {
            "f1": estimate(f1(toxic, flagged), rows),
            "macro_f1": estimate(macro_f1(toxic, flagged), rows),
            "false_positives": int((flagged & ~toxic).sum()),
            "false_negatives": int((~flagged & toxic).sum()),
            "errors_with_words": int(errors.sum()),
        }
        if name != "control":
            arms[name]["f1_change"] = estimate(change(f1(toxic, control), f1(toxic, flagged)), rows)
            arms[name]["fewer_errors_with_words"] = estimate(_fewer(errors, control_errors), len(errors))
    return {"rows": rows, "rows_with_words": int(holds_words.sum()), "arms": arms}
