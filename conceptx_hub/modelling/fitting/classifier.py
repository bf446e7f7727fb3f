"""Make a pair of a plain transformers classifier, with concepts that the data or else the starter labels."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.sources import source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_folder
from conceptx_hub.modelling.fitting.features import longest_input, read_features
from conceptx_hub.modelling.fitting.trust import FEWEST_PRESENT, LEAST_CORRELATION, enough_labels
from conceptx_hub.modelling.training.heads import cross_validate, probes_on
from conceptx_hub.modelling.training.model_labels import PairLabeller, cache_path, rows_to_label
from conceptx_hub.toxicity.corpus_scores import score_texts
from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.manifest import MANIFEST_FILE, STARTER, Manifest
from conceptx_hub.toxicity.networks.architecture import check_splits_cleanly
from conceptx_hub.toxicity.networks.models import Networks
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.networks.target import Target, digest_weights

logger = logging.getLogger(__name__)

FEWEST_TEXTS = 2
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


def _own_labels(labelled: Corpus | None, texts: list[str]) -> dict[str, np.ndarray]:
    """Return people's labels for these texts, NaN for none, of each concept that has enough to be fitted on."""
    if labelled is None:
        return {}
    own = {}
    for name in Manifest.load(STARTER).concepts:
        rated = zip(labelled.texts, labelled.fractions([name])[:, 0], strict=True)
        by_text = {text: share for text, share in rated if not np.isnan(share)}
        own[name] = np.array([by_text.get(text, np.nan) for text in texts])
    return {name: shares for name, shares in own.items() if enough_labels(shares)}


def _fit(target: Target, texts: list[str], own: dict[str, np.ndarray], progress: bool) -> Pair:
    starter = Manifest.load(STARTER)
    networks = Networks.build(target, starter.concepts)
    check_splits_cleanly(networks.target)
    labels = PairLabeller(STARTER).probabilities(texts, progress=progress)
    from_people = np.zeros(labels.shape, bool)
    for name, shares in own.items():
        at = 1 + starter.concepts.index(name)
        from_people[:, at] = ~np.isnan(shares)
        labels[:, at] = np.where(from_people[:, at], shares, labels[:, at])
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
    learned = {}
    for at, (name, one) in enumerate(zip(starter.concepts, fitted, strict=True), 1):
        rows, present_from = (from_people[:, at], 0.5) if name in own else (slice(None), starter.thresholds[at])
        quality = _quality(one.held_out_logits[rows], features.verdict[rows], labels[rows, at], present_from)
        learned[name] = quality | {"own_labels": name in own}
    training = {"base": source_name(target.base), "target_trained": False}
    training |= {"toxic_label": networks.target.config.id2label[target.toxic_label]}
    training |= {} if from_people[:, 1:].all() else {"concept_labels": "model-labelled"}
    training |= {"fitted": {"texts": len(texts), "concepts": learned}}
    draft = replace(
        draft,
        probes=replace(probes_on(features.first_token, labels[:, 1:]), thresholds=np.array(starter.thresholds[1:])),
        training=training,
        unnamed_concepts=[name for name, quality in learned.items() if not quality["trusted"]],
    )
    calmest = np.argsort(labels[:, 0], kind="stable")[: min(_HARMLESS_ROWS, 1 + len(texts) // 10)]
    harmless = score_texts(Pair(draft, networks, target).scorer(), [texts[row] for row in calmest])
    return Pair(replace(draft, **harmless.baseline()), networks, target)


def fitted_pair(
    name: str,
    texts: Sequence[str],
    toxic_label: str | None = None,
    *,
    labelled: Corpus | None = None,
    progress: bool = True,
) -> Path:
    """Return the folder of a classifier's pair, fitted on some of these texts. It is made once, and then cached."""
    target = Target.from_classifier(name, toxic_label).pinned()
    chosen = [texts[row] for row in rows_to_label(texts, progress=progress)]
    if len(chosen) < FEWEST_TEXTS:
        raise ConceptXError(f"Fitting concepts to '{name}' takes at least {FEWEST_TEXTS} different texts.")
    version = target.revision or digest_weights(target.unchanged().state_dict())
    labeller = (STARTER / MANIFEST_FILE).read_text("utf-8")
    own = _own_labels(labelled, chosen)
    given = (f"{concept}{shares.tolist()}" for concept, shares in own.items())
    folder = cache_path("pairs", name, version, str(target.toxic_label), labeller, *given, *chosen)
    if not (folder / MANIFEST_FILE).is_file():
        source = f"with the data's labels for {', '.join(own)}" if own else "which the starter labels"
        logger.info("Fitting concepts to '%s' on %d texts, %s.", name, len(chosen), source)
        pair = _fit(target, chosen, own, progress)
        with atomic_folder(folder) as draft:
            pair.save(draft)
    logger.info("The pair for '%s' is cached. Any command can use it with --model %s", name, folder)
    return folder
