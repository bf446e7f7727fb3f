"""What the service would do with each of many texts: allow it, have it reviewed, or remove it."""

from collections.abc import Sequence

import numpy as np

from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.self_harm import find_self_harm
from conceptx_hub.toxicity.text.markup import skipped_in
from conceptx_hub.toxicity.verdicts import action_for


def warnings_of(explainer: ToxicityExplainer, texts: Sequence[str], verdicts: Verdicts) -> np.ndarray:
    """Return a set for each text. Verdicts hold only `language`, so the few texts that may have more are explained."""
    warnings = [["language"] if foreign else [] for foreign in verdicts.foreign]
    skip = explainer.policy.skip if explainer.policy else []
    rows = [row for row, text in enumerate(texts) if find_self_harm(text) or (skip and skipped_in(text, skip))]
    for row, result in zip(rows, explainer.explain([texts[row] for row in rows]), strict=True):
        warnings[row] = result.warnings
    return np.array(list(map(frozenset, warnings)))


def actions_under(manifest: Manifest, verdicts: Verdicts, warnings: np.ndarray) -> np.ndarray:
    rows = zip(verdicts.toxicity, verdicts.flagged, warnings, strict=True)
    return np.array([action_for(*row, manifest) for row in rows])


def actions_of(explainer: ToxicityExplainer, texts: Sequence[str], verdicts: Verdicts) -> np.ndarray:
    """`verdicts` are the explainer's own, on those texts."""
    return actions_under(explainer.scorer.manifest, verdicts, warnings_of(explainer, texts, verdicts))
