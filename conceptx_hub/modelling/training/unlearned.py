"""Find, on held-out rows, the concepts that training did not learn, and keep them out of reasons."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.evaluation.kinds import is_present
from conceptx_hub.toxicity.corpus_scores import Scores
from conceptx_hub.toxicity.manifest import Manifest

_FEWEST_ROWS = 3  # With a concept, and without it, to show that it was learned.
_ROWS_TO_OVERTURN = 10  # To show that one which a pair knew is lost. Chance must not switch off threats.
_FEWEST_RANKED = 30
_LEAST_AUC, _LEAST_AUC_AMONG_TOXIC = 0.7, 0.6
_SAME_SCORE = 0.9  # A rank correlation.
_LEAST_IN_A_SUM = 0.05  # Where the odds are summed, a reason names all that is present, however slight its gradient.


def _rank_correlation(one: np.ndarray, other: np.ndarray) -> float:
    known = np.isfinite(one) & np.isfinite(other)
    if not (known.any() and np.ptp(one[known]) and np.ptp(other[known])):
        return 0.0
    return float(spearmanr(one[known], other[known]).statistic)


def _collapse(at: int, scores: Scores, shares: np.ndarray, known: Collection[str]) -> str | None:
    """On harmless rows every kind is low alike, so kinds must differ on those that score as toxic."""
    concepts, toxic = scores.manifest.concepts, int((scores.toxicity >= scores.manifest.thresholds[0]).sum())
    was_known = concepts[at] in known
    if was_known and toxic < _FEWEST_RANKED:
        return None
    logits = scores.logits[np.argsort(-scores.toxicity)[: max(toxic, _FEWEST_RANKED)], 1:]
    for other, name in enumerate(concepts):
        if other == at or (was_known and name not in known):  # Then the newcomer is the copy.
            continue
        alike = _rank_correlation(logits[:, at], logits[:, other])
        if alike >= _SAME_SCORE > _rank_correlation(shares[:, at], shares[:, other]):
            return f"it rises and falls with {name} (rank correlation {alike:.2f})"
    return None


def _disagreement(at: int, scores: Scores, shares: np.ndarray, toxic: np.ndarray, known: Collection[str]) -> str | None:
    manifest, probabilities = scores.manifest, scores.probabilities[:, 1 + at]
    was_known = manifest.concepts[at] in known
    fewest = _ROWS_TO_OVERTURN if was_known else _FEWEST_ROWS
    rated, present = np.isfinite(shares[:, at]), is_present(shares[:, at], rater_shares=manifest.rater_shares)
    if min(present.sum(), (rated & ~present).sum()) < fewest:
        return None if was_known else f"too few held-out rows to tell ({present.sum()} of {rated.sum()} have it)"
    if (auc := roc_auc_score(present[rated], probabilities[rated])) < _LEAST_AUC:
        return f"it hardly tells its rows from the others (AUC {auc:.2f})"
    rows = rated & toxic
    if (rows & present).sum() >= fewest and (rows & ~present).sum() >= _ROWS_TO_OVERTURN:
        auc = roc_auc_score(present[rows], probabilities[rows])
        if auc < _LEAST_AUC_AMONG_TOXIC:
            return f"it hardly tells its rows from other toxic ones (AUC {auc:.2f})"
    if probabilities[present].max() < manifest.thresholds[1 + at]:
        return f"it is found in none of its {present.sum()} held-out rows"
    # Beside a stronger kind, even a sound concept's gradient is about 0.
    leads = present & (scores.probabilities[:, 1:].argmax(1) == at)
    if was_known and leads.sum() < fewest:
        return None
    gradient = np.median(scores.gradients[leads if leads.sum() >= fewest else present, at])
    if gradient <= _LEAST_IN_A_SUM * manifest.summed_odds:
        return f"it does not raise the verdict (median gradient {gradient:.2f})"
    return None


def unlearned_concepts(scores: Scores, held_out: Corpus, known: Collection[str] = ()) -> dict[str, str]:
    """Return what is wrong with each such concept. One that was `known` before training stands until disproved."""
    shares = held_out.fractions(scores.manifest.concepts)
    return {
        name: fault
        for at, name in enumerate(scores.manifest.concepts)
        if (fault := _collapse(at, scores, shares, known) or _disagreement(at, scores, shares, held_out.toxic, known))
    }


def without_reasons_for(faults: dict[str, str], manifest: Manifest, *, keep_flagging: bool) -> Manifest:
    """Unless the user chose that it should, such a concept flags nothing by itself: a reason would have to name it."""
    return replace(
        manifest,
        unnamed_concepts=list(faults),
        flagging_concepts=[name for name in manifest.flagging_concepts if keep_flagging or name not in faults],
        training=manifest.training | ({"unlearned": faults} if faults else {}),
    )


def describe_unlearned(manifest: Manifest) -> str:
    lines = ["These concepts were not learned, so reasons leave them out:"]
    for name, fault in manifest.training["unlearned"].items():
        flags = " It still flags texts, and is named then, until you take it out of the recipe's flagging_concepts."
        lines.append(f"  {name}: {fault}.{flags if name in manifest.flagging_concepts else ''}")
    advice = "More rows may help. To teach a shipped model your verdicts and keep its reasons, use `conceptx learn`."
    return "\n".join([*lines, advice])
