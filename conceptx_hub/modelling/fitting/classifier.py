"""Make a pair of a plain transformers classifier, with concepts that the starter labels."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from conceptx_hub.data.sources import source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_folder
from conceptx_hub.modelling.fitting.features import longest_input, read_features
from conceptx_hub.modelling.training.heads import cross_validate, probes_on
from conceptx_hub.modelling.training.model_labels import PairLabeller, cache_path, rows_to_label
from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.manifest import MANIFEST_FILE, STARTER, Manifest
from conceptx_hub.toxicity.networks.architecture import check_splits_cleanly
from conceptx_hub.toxicity.networks.models import Networks
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.networks.target import Target, digest_weights
from conceptx_hub.toxicity.scores import score_texts

logger = logging.getLogger(__name__)

FEWEST_TEXTS = 2
FEWEST_PRESENT = 10
LEAST_CORRELATION = 0.6
_HARMLESS_ROWS = 60


def _correlation(logits: np.ndarray, shares: np.ndarray) -> float:
    with np.errstate(invalid="ignore", divide="ignore"):
        return round(float(np.nan_to_num(np.corrcoef(sigmoid(logits), shares)[0, 1])), 3)


def _quality(held_out: np.ndarray, verdict: np.ndarray, shares: np.ndarray, threshold: float) -> dict[str, Any]:
    present, correlation = int((shares >= threshold).sum()), _correlation(held_out, shares)
    return {
        "present": present,
        "correlation": correlation,
        "verdict_correlation": _correlation(verdict, shares),
        "trusted": present >= FEWEST_PRESENT and correlation >= LEAST_CORRELATION,
    }


def _fit(target: Target, texts: list[str], progress: bool) -> Pair:
    starter = Manifest.load(STARTER)
    networks = Networks.build(target, starter.concepts)
    check_splits_cleanly(networks.target)
    labels = PairLabeller(STARTER).probabilities(texts, progress=progress)
    # Of the starter's settings it takes only those about concepts: its tokens and verdicts must stay its own.
    draft = Manifest(
        starter.concepts,
        [0.5, *starter.thresholds[1:]],
        starter.benign_logits,
        starter.benign_gradients,
        longest_input(networks),
        starter.probes,
        rater_shares=starter.rater_shares,
        own_tokenizer=True,
    )
    features = read_features(networks, texts, draft, progress=progress)
    fitted = [cross_validate(features.pooled, shares) for shares in labels.T[1:]]
    weights, biases = zip(*(one.head for one in fitted), strict=True)
    networks = networks.with_concept_head(starter.concepts, np.array(weights), biases)
    learned = {
        name: _quality(one.held_out_logits, features.verdict, shares, threshold)
        for name, one, shares, threshold in zip(
            starter.concepts, fitted, labels.T[1:], starter.thresholds[1:], strict=True
        )
    }
    training = {"base": source_name(target.base), "target_trained": False}
    training |= {"toxic_label": networks.target.config.id2label[target.toxic_label]}
    training |= {"concept_labels": "model-labelled", "fitted": {"texts": len(texts), "concepts": learned}}
    draft = replace(
        draft,
        probes=replace(probes_on(features.first_token, labels[:, 1:]), thresholds=np.array(starter.thresholds[1:])),
        training=training,
        unnamed_concepts=[name for name, quality in learned.items() if not quality["trusted"]],
    )
    calmest = np.argsort(labels[:, 0], kind="stable")[: min(_HARMLESS_ROWS, 1 + len(texts) // 10)]
    harmless = score_texts(Pair(draft, networks, target).scorer(), [texts[row] for row in calmest])
    return Pair(replace(draft, **harmless.baseline()), networks, target)


def fitted_pair(name: str, texts: Sequence[str], toxic_label: str | None = None, *, progress: bool = True) -> Path:
    """Return the folder of a classifier's pair, fitted on some of these texts. It is made once, and then cached."""
    target = Target.from_classifier(name, toxic_label).pinned()
    chosen = [texts[row] for row in rows_to_label(texts, progress=progress)]
    if len(chosen) < FEWEST_TEXTS:
        raise ConceptXError(f"Fitting concepts to '{name}' takes at least {FEWEST_TEXTS} different texts.")
    version = target.revision or digest_weights(target.unchanged().state_dict())
    labeller = (STARTER / MANIFEST_FILE).read_text("utf-8")
    folder = cache_path("pairs", name, version, str(target.toxic_label), labeller, *chosen)
    if not (folder / MANIFEST_FILE).is_file():
        logger.info("Fitting concepts to '%s' on %d texts, which the starter labels.", name, len(chosen))
        pair = _fit(target, chosen, progress)
        with atomic_folder(folder) as draft:
            pair.save(draft)
    logger.info("The pair for '%s' is cached. Any command can use it with --model %s", name, folder)
    return folder
