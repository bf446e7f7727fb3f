"""Give a pair one more concept: a row of its concept model's output layer, and a probe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from conceptx_hub.audit.own_concept.examples import FEWEST, ConceptTexts
from conceptx_hub.audit.own_concept.words import RANDOM_VERSIONS, Meaning, Versions
from conceptx_hub.modelling.evaluation.metrics import auc, estimate, rate
from conceptx_hub.modelling.fitting.features import Features
from conceptx_hub.modelling.training.heads import CrossValidated, Head, cross_validate, fit_head, probes_on
from conceptx_hub.toxicity.corpus_scores import Scores
from conceptx_hub.toxicity.manifest import Probes
from conceptx_hub.toxicity.networks.architecture import output_layer
from conceptx_hub.toxicity.networks.pair import Pair

THRESHOLD = 0.5
RANDOM_CONCEPTS = 30
_LEAST_AUC = 0.8
_CLEARLY_BETTER = 0.03


@dataclass(frozen=True)
class Rows:
    """What a concept is fitted on. The versions of an example share its group, and are left out with it."""

    texts: list[str]
    present: np.ndarray
    groups: np.ndarray
    judged: np.ndarray  # Whether quality is reported on the row.
    versions: np.ndarray  # [examples, versions]: the rows without the concept's words, then without random ones
    by_the_user: bool  # Whether the judged counter-examples are the user's.

    @classmethod
    def of(cls, given: ConceptTexts, meaning: Meaning, versions: Sequence[Versions]) -> "Rows":
        """The examples come first. An example without its concept's words teaches more than any other text can."""
        own, first = len(given.counter_examples) >= FEWEST, len(given.examples)
        rows = [(text, True, row, True) for row, text in enumerate(given.examples)]
        for one in versions:
            rows.append((one.without_concept, False, one.row, not own))
            rows += [(text, True, one.row, False) for text in one.without_others]
        numbers = np.arange(first, len(rows)).reshape(-1, 1 + RANDOM_VERSIONS)
        rows += [(text, False, first + at, True) for at, text in enumerate(given.counter_examples)]
        rows += [(text, False, len(rows) + at, not own) for at, text in enumerate(meaning.unrelated)]
        texts, *columns = zip(*rows, strict=True)
        present, groups, judged = map(np.array, columns)
        return cls(list(texts), present, groups, judged, numbers, own)

    def taught(self, absent: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows to fit and their labels, with one version of each example as absent and one as present."""
        whole = np.setdiff1d(np.arange(len(self.texts)), self.versions)
        labels = np.concatenate([self.present[whole], np.zeros(len(absent)), np.ones(len(present))])
        return np.concatenate([whole, absent, present]), labels


@dataclass(frozen=True)
class Fitted:
    head: Head
    probe: Probes
    random_heads: list[Head]  # Each fitted as the concept's was, with random words in the place of its own.
    quality: dict[str, Any]


def _quality(present: np.ndarray, logits: np.ndarray, verdict: np.ndarray) -> dict[str, Any]:
    """Report on rows that the head did not see, beside the verdict's own score as a guess at the concept."""
    found = estimate(auc(present, logits), len(present))
    return {
        "auc": found,
        "verdict_auc": estimate(auc(present, verdict), len(present)),
        "examples_found": rate(logits[present] >= 0),
        "false_alarms": rate(logits[~present] >= 0),
        "trusted": (found["value"] or 0) >= _LEAST_AUC,
    }


def fit_concept(rows: Rows, features: Features, rng: np.random.Generator) -> Fitted:
    def fitted_on(chosen: np.ndarray, labels: np.ndarray) -> tuple[CrossValidated, dict[str, Any]]:
        fitted, judged = cross_validate(features.pooled[chosen], labels, rows.groups[chosen]), rows.judged[chosen]
        return fitted, _quality(labels[judged] > 0, fitted.held_out_logits[judged], features.verdict[chosen][judged])

    chosen, labels = rows.taught(rows.versions[:, 0], rows.versions[:, 1])
    fitted, quality = fitted_on(chosen, labels)
    random = [rows.taught(*rng.permuted(rows.versions[:, 1:], axis=1).T[:2]) for _ in range(RANDOM_CONCEPTS)]
    if rows.by_the_user:
        # A concept such as sarcasm outlasts the removal of any word, so the versions would be wrongly labelled.
        own = np.flatnonzero(rows.judged)
        plain, its_quality = fitted_on(own, rows.present[own] * 1.0)
        if its_quality["auc"]["value"] > quality["auc"]["value"] + _CLEARLY_BETTER:
            chosen, labels, fitted, quality = own, rows.present[own] * 1.0, plain, its_quality
    if not np.isin(rows.versions, chosen).any():
        random = [(chosen, rng.permutation(labels)) for _ in range(RANDOM_CONCEPTS)]
    return Fitted(
        fitted.head,
        probes_on(features.first_token[chosen], labels[:, None]),
        [fit_head(features.pooled[at], their_labels, fitted.strength) for at, their_labels in random],
        quality,
    )


def with_heads(pair: Pair, heads: dict[str, Head], probe: Probes) -> Pair:
    """Return the pair with more concepts, which share one probe and have no harmless baseline yet."""
    manifest, count = pair.manifest, len(heads)
    names, layer = [*manifest.concepts, *heads], output_layer(pair.networks.concept)[1]
    weights = np.vstack([layer.weight.cpu(), *(head.weights for head in heads.values())])
    biases = np.hstack([layer.bias.cpu(), *(head.bias for head in heads.values())])
    added = manifest.added_concepts + count
    probes = (
        np.concatenate([getattr(manifest.probes, part), *[getattr(probe, part)] * count])
        for part in ("weights", "biases", "thresholds")
    )
    extended = replace(
        manifest,
        concepts=names,
        thresholds=[*manifest.thresholds, *[THRESHOLD] * count],
        benign_logits=[*manifest.benign_logits, *[0.0] * count],
        benign_gradients=[*manifest.benign_gradients, *[0.0] * count],
        probes=Probes(*probes),
        added_concepts=added,
    )
    networks = replace(pair.networks.with_concept_head(names, weights, biases), added_concepts=added)
    return Pair(extended, networks, pair.source)


def with_baseline(pair: Pair, harmless: Scores) -> Pair:
    """Set the last concept's reading of harmless text."""
    last: Any = {name: [*getattr(pair.manifest, name)[:-1], means[-1]] for name, means in harmless.baseline().items()}
    return replace(pair, manifest=replace(pair.manifest, **last))
