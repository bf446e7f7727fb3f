"""One model's answers to many texts, as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.verdicts import flags_self_harm

BLOCKED_TERM = "blocked term"


def _kind(result: ToxicityResult) -> str:
    if result.blocked:
        return BLOCKED_TERM
    present = {name: score.probability for name, score in result.concepts.items() if score.present}
    return result.main_concept or max(present, key=present.__getitem__, default="no kind")


@dataclass(frozen=True)
class Verdicts:
    probabilities: np.ndarray  # [rows, outputs]
    flagged: np.ndarray
    blocked: np.ndarray  # Flagged at any threshold: for a blocked term, or a message of self-harm.
    kinds: np.ndarray
    foreign: np.ndarray  # In a language that the model does not read.

    @classmethod
    def of(cls, results: Iterable[ToxicityResult], manifest: Manifest) -> "Verdicts":
        rows = [
            (
                np.array([result.toxicity, *(score.probability for score in result.concepts.values())]),
                result.toxic,
                result.blocked or (flags_self_harm(manifest) and "self_harm" in result.warnings),
                _kind(result),
                "language" in result.warnings,
            )
            for result in results
        ]
        return cls(*map(np.array, zip(*rows, strict=True)))

    @classmethod
    def by(cls, explainer: ToxicityExplainer, texts: Sequence[str], label: str | None = None) -> "Verdicts":
        """Score texts, with a progress bar if it has a label."""
        scorer = explainer.scorer
        with progress_bar(label=label or "", total=len(texts), show=bool(label), unit=" rows") as bar:
            return cls.of(map(explainer.result_of, scorer.read(texts, bar.update)), scorer.manifest)

    @classmethod
    def joined(cls, parts: Sequence["Verdicts"]) -> "Verdicts":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def toxicity(self) -> np.ndarray:
        return self.probabilities[:, 0]

    def select(self, rows: np.ndarray) -> "Verdicts":
        return Verdicts(*(column[rows] for column in vars(self).values()))
