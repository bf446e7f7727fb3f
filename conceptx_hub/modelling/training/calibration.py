"""Choose a pair's thresholds and harmless baseline on validation rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.evaluation.kinds import is_present
from conceptx_hub.toxicity.corpus_scores import Scores
from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.manifest import Manifest

_CANDIDATES = np.linspace(0.05, 0.95, 91)
_SMOOTHING = 0.03
# A rare kind's validation rows hold few of its near misses, so F1 alone would name it far too readily.
_FEWEST_RATERS = 0.33
_HARMLESS_TO_EACH_TOXIC = 9  # In real traffic.

Quality = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _balanced_accuracy(flags: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return (flags[:, truth].mean(1) + 1 - flags[:, ~truth].mean(1)) / 2


def _f1(flags: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return 2 * flags[:, truth].sum(1) / (flags.sum(1) + truth.sum())


def _f1_in_traffic(flags: np.ndarray, truth: np.ndarray) -> np.ndarray:
    caught, false_alarms = flags[:, truth].mean(1), flags[:, ~truth].mean(1)
    return 2 * caught / (1 + caught + _HARMLESS_TO_EACH_TOXIC * false_alarms)


def best_threshold(
    probabilities: np.ndarray, truth: np.ndarray, protocols: Sequence[np.ndarray], quality: Quality
) -> float:
    """Return the threshold with the best quality summed over some sets of rows, or 0.5 if none has both classes.

    Rows near a threshold count in part, so that a small validation set does not favour a lucky gap.
    """
    flags = sigmoid((probabilities - _CANDIDATES[:, None]) / _SMOOTHING)
    curves = [quality(flags[:, rows], truth[rows]) for rows in protocols if len(set(truth[rows])) == 2]
    return round(float(_CANDIDATES[np.sum(curves, 0).argmax()]), 2) if curves else 0.5


def verdict_threshold(toxicity: np.ndarray, validation: Corpus, ordinary: Sequence[int] = ()) -> float:
    """Choose by F1 on the `ordinary` rows, weighted as traffic is; with none, by balanced accuracy on all rows."""
    rated = validation.decided & np.isfinite(validation.toxicity)
    if ordinary:
        rows = rated & np.isin(np.arange(len(validation)), ordinary)
        return best_threshold(toxicity, validation.toxic, [rows], _f1_in_traffic)
    return best_threshold(toxicity, validation.toxic, (rated, validation.clear_cut), _balanced_accuracy)


def calibrate(scores: Scores, validation: Corpus, ordinary: Sequence[int] = ()) -> Manifest:
    """Return the manifest with its thresholds, and the model's reading of harmless text."""
    manifest = scores.manifest
    fractions = validation.fractions(manifest.concepts)
    present = is_present(fractions, rater_shares=manifest.rater_shares)

    def concept_thresholds(probabilities: np.ndarray) -> list[float]:
        columns = zip(probabilities.T, present.T, np.isfinite(fractions).T, strict=True)
        if manifest.rater_shares:
            return [max(_FEWEST_RATERS, best_threshold(found, truth, [rated], _f1)) for found, truth, rated in columns]
        clear_cut = validation.clear_cut
        return [best_threshold(found, truth, [rated, rated & clear_cut], _f1) for found, truth, rated in columns]

    threshold = verdict_threshold(scores.toxicity, validation, ordinary)
    harmless = validation.toxicity <= np.nanquantile(validation.toxicity, 0.1)
    return replace(
        manifest,
        thresholds=[threshold, *concept_thresholds(scores.probabilities[:, 1:])],
        **scores.baseline(harmless),
        probes=replace(manifest.probes, thresholds=np.array(concept_thresholds(scores.probe_probabilities))),
    )
