"""A corpus scored into arrays, for calibration, evaluation and audits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.gradients import cav_scores, contributions, independent_gradients, sigmoid
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.verdicts import flagged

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

    @property
    def toxicity(self) -> np.ndarray:
        return self.probabilities[:, 0]

    @property
    def flagged(self) -> np.ndarray:
        return flagged(self.probabilities, self.manifest)

    @property
    def contributions(self) -> np.ndarray:
        benign = self.manifest.benign_logits, self.manifest.benign_gradients
        return contributions(self.logits, self.gradients, *benign, rater_shares=self.manifest.rater_shares)


def score_texts(explainer: ToxicityExplainer, texts: Sequence[str], *, progress: bool = False) -> Scores:
    """Score texts in one pass, keeping a few numbers for each."""
    manifest = explainer.scorer.manifest
    probes = manifest.probes
    rows, top_words = [], []
    bar = progress_bar(label="Scoring", total=len(texts), show=progress, unit=" texts")
    for reading in explainer.scorer.read(list(texts), bar.update):
        target, concepts = reading.gradients[0], reading.gradients[1:]
        rows.append(
            (
                reading.logits,
                reading.probabilities,
                independent_gradients(target, concepts),
                cav_scores(target, probes.weights),
                sigmoid(probes.weights @ reading.first_token + probes.biases),
            )
        )
        pushes = reading.word_scores[:, 0]
        strongest: list[int] = np.argsort(-pushes)[:_TOP_WORDS].tolist()
        top_words.append([(*reading.spans[at], float(pushes[at])) for at in strongest])
    bar.close()
    logits, probabilities, gradients, cav, probed = (
        np.array(column, dtype=float) for column in zip(*rows, strict=True)
    )
    return Scores(manifest, logits, probabilities, gradients, cav, probed, top_words)
