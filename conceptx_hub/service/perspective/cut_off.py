"""A calibrated rate of false alarms, for clients that read only TOXICITY and so know none of a policy's rules."""

import math

import numpy as np

from conceptx_hub.adapting.false_alarms import ScoredRows, allowed_false_alarms
from conceptx_hub.adapting.verdicts import BLOCKED_TERM
from conceptx_hub.service.scale import shipped_scale
from conceptx_hub.toxicity.policy import THRESHOLD_STEPS


def cut_off_advice(rows: ScoredRows, accepted: float) -> str:
    curve, names = shipped_scale(rows.manifest).curves["TOXICITY"], ["toxicity", *rows.manifest.concepts]
    scores = np.array([curve(dict(zip(names, row, strict=True))) for row in rows.verdicts.probabilities])
    scores[rows.verdicts.kinds == BLOCKED_TERM] = 1
    harmless = np.sort(scores[~rows.toxic])[::-1]
    highest_to_pass = harmless[allowed_false_alarms(len(harmless), accepted)]
    cut_off = min(1, math.floor(highest_to_pass * THRESHOLD_STEPS + 1) / THRESHOLD_STEPS)
    flags = scores >= cut_off
    return (
        f"Perspective's clients read another scale. For this rate, set their cut-off for TOXICITY to {cut_off:.4f}, "
        f"which flags {flags[~rows.toxic].sum():,} harmless and {flags[rows.toxic].sum():,} toxic rows."
    )
