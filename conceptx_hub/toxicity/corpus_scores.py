"""A corpus scored into arrays, for calibration, evaluation and audits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.gradients import cav_scores, independent_gradients, sigmoid
from conceptx_hub.toxicity.judge import Judge
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.results import ConceptScore
from conceptx_hub.toxicity.rules import contributions_in, flagged, named_concepts
from conceptx_hub.toxicity.scoring.scorer import Scorer

_TOP_WORDS = 3


@dataclass(frozen=True)
class Scores:
    """One row for each text. Arrays are [texts, concepts], or [texts, outputs] with the verdict first."""

    manifest: Manifest
    logits: np.ndarray
    probabilities: np.ndarray
    gradients: np.ndarray
    cav: np.ndarray
    probe_probabilities: np.ndarray
    top_words: list[list[tuple[int, int, float]]]  # Start, end and score of the words that push most toward toxic.
    forced: np.ndarray  # Flagged at any threshold.

    @property
    def toxicity(self) -> np.ndarray:
        return self.probabilities[:, 0]

    @property
    def flagged(self) -> np.ndarray:
        return flagged(self.probabilities, self.manifest, self.forced)

    @property
    def contributions(self) -> np.ndarray:
        return contributions_in(self.manifest, self.logits, self.gradients)

    def baseline(self, harmless: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        """Return the manifest's fields that say how the model reads harmless text."""
        means = {"benign_logits": self.logits[harmless], "benign_gradients": self.gradients[harmless]}
        return {name: rows.mean(0).round(4).tolist() for name, rows in means.items()}

    def main_concept(self, row: int) -> str | None:
        """Return the concept that a reason would name first or, for a text that passes, the one that it may hold."""
        manifest, probabilities, gradients = self.manifest, self.probabilities[row, 1:], self.gradients[row]
        shares = contributions_in(manifest, self.logits[row], gradients)
        scores = map(ConceptScore, probabilities, probabilities >= manifest.thresholds[1:], gradients, shares)
        named = named_concepts(self.toxicity[row], dict(zip(manifest.concepts, scores, strict=True)), manifest)
        return next(iter(named), None)


def score_texts(
    scorer: Scorer,
    texts: Sequence[str],
    *,
    policy: Policy | None = None,
    progress: bool = False,
    advance: Callable[[int], object] | None = None,
) -> Scores:
    """Score texts in one pass, keeping a few numbers for each. `advance` stands in for the progress bar.

    `policy` is the one whose thresholds `scorer` has, for its terms and its parts to skip.
    """
    manifest = scorer.manifest
    probes = manifest.probes
    rows, top_words, forced = [], [], []
    bar = progress_bar(label="Scoring", total=len(texts), show=progress, unit=" texts")
    for judgement in Judge(scorer, policy).judgements(list(texts), advance or bar.update):
        reading = judgement.reading
        forced.append(judgement.forced)
        target, concepts = reading.gradients[0], reading.gradients[1:]
        probed = sigmoid(probes.weights @ reading.first_token + probes.biases)
        gradients, cav = independent_gradients(target, concepts), cav_scores(target, probes.weights)
        rows.append((reading.logits, reading.probabilities, gradients, cav, probed))
        pushes = reading.word_scores[:, 0]
        strongest: list[int] = np.argsort(-pushes)[:_TOP_WORDS].tolist()
        top_words.append([(*reading.spans[at], float(pushes[at])) for at in strongest])
    bar.close()
    logits, probabilities, gradients, cav, probed = (
        np.array(column, dtype=float) for column in zip(*rows, strict=True)
    )
    return Scores(manifest, logits, probabilities, gradients, cav, probed, top_words, np.array(forced))
