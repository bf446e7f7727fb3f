"""One model's answers to many texts, as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.judge import Judgement
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.rules import actions, concept_scores, named_concepts

BLOCKED_TERM = "blocked term"


def _kind(judgement: Judgement, manifest: Manifest) -> str:
    if judgement.blocked:
        return BLOCKED_TERM
    concepts = concept_scores(judgement.abuse, manifest)
    named = named_concepts(judgement.toxicity, concepts, manifest) if judgement.abusive else {}
    present = {name: score.probability for name, score in concepts.items() if score.present}
    return next(iter(named), None) or max(present, key=present.__getitem__, default="no kind")


@dataclass(frozen=True)
class Verdicts:
    probabilities: np.ndarray  # [rows, outputs]
    flagged: np.ndarray
    blocked: np.ndarray  # Flagged at any threshold: for a blocked term, or a message of self-harm.
    kinds: np.ndarray
    foreign: np.ndarray  # In a language that the model does not read.
    warned: np.ndarray
    doubted: np.ndarray  # Never removed.

    @classmethod
    def of(cls, judgements: Iterable[Judgement], manifest: Manifest) -> "Verdicts":
        rows = [
            (
                one.reading.probabilities,
                one.toxic,
                one.forced,
                _kind(one, manifest),
                one.unread,
                bool(one.warnings),
                one.doubted,
            )
            for one in judgements
        ]
        return cls(*map(np.array, zip(*rows, strict=True)))

    @classmethod
    def by(cls, explainer: ToxicityExplainer, texts: Sequence[str], label: str | None = None) -> "Verdicts":
        """Score texts, with a progress bar if it has a label."""
        with progress_bar(label=label or "", total=len(texts), show=bool(label), unit=" rows") as bar:
            return cls.of(explainer.judge.judgements(texts, bar.update), explainer.scorer.manifest)

    @classmethod
    def joined(cls, parts: Sequence["Verdicts"]) -> "Verdicts":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def toxicity(self) -> np.ndarray:
        return self.probabilities[:, 0]

    def actions(self, manifest: Manifest) -> np.ndarray:
        return actions(self.probabilities, manifest, toxic=self.flagged, warned=self.warned, doubted=self.doubted)

    def select(self, rows: np.ndarray) -> "Verdicts":
        return Verdicts(*(column[rows] for column in vars(self).values()))
