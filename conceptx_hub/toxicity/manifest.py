"""What a pair stores beside its networks: concepts, thresholds, baselines and linear probes."""

import hashlib
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import StoredFormat
from conceptx_hub.licences import write_licences
from conceptx_hub.toxicity.learned import Learned

MANIFEST_FILE = "conceptx.json"
PROBES_FILE = "probes.safetensors"
LEARNED_FILE = "learned.safetensors"
FORMAT = StoredFormat("conceptx-model", 6)  # 5 also adds `layers` to `storage`. From 6, a graph holds its lesson.
SWEARING = "obscene"  # The concept that a policy's `swearing` is about.
STARTER = Path(__file__).parent / "starter"
SMALL = Path(__file__).parent / "small"
SMALL_PAIR = Path(__file__).parent / "small_pair"  # What `small` was exported from.
MULTILINGUAL = Path(__file__).parent / "multilingual"
MULTILINGUAL_PAIR = Path(__file__).parent / "multilingual_pair"
SHIPPED = (STARTER, SMALL, MULTILINGUAL)
PAIR_OF = {SMALL: SMALL_PAIR, MULTILINGUAL: MULTILINGUAL_PAIR}


class NotAPairError(ConceptXError):
    """The folder or repo exists, and holds no ConceptX model."""

    def __init__(self, model: str | Path) -> None:
        super().__init__(
            f"'{model}' is not a ConceptX model: it has no {MANIFEST_FILE}. "
            "To explain a classifier of your own, run `conceptx audit --model` or `conceptx train --target`."
        )


@dataclass(frozen=True)
class Probes:
    """A logistic regression for each concept on the trunk's first-token vector. Its weights are the CAVs."""

    weights: np.ndarray  # [concepts, width]
    biases: np.ndarray
    thresholds: np.ndarray


@dataclass(frozen=True)
class Manifest:
    """Lists with one entry for each output hold the verdict's first, then the concepts' in order."""

    concepts: list[str]
    thresholds: list[float]
    benign_logits: list[float]  # Each output's mean on harmless validation text.
    benign_gradients: list[float]  # Each concept's mean independent Concept Gradient there.
    window: int
    probes: Probes
    training: dict[str, Any] = field(default_factory=dict)  # How the pair was made, for its card.
    storage: dict[str, Any] = field(default_factory=dict)  # Where the networks are; `layout` says in what form.
    # Version 1 lacks the rest. The defaults give its pairs the meaning and the scores that they had.
    rater_shares: bool = False  # A concept's probability is the share of raters, not the chance that any one chose it.
    flagging_concepts: list[str] = field(default_factory=list)  # Any of these, if present, flags a text by itself.
    undisguise: bool = False  # Read Unicode disguises as the plain letters that they stand for.
    # Above 0, long texts are read by sentence. It is taken off a lone sentence's logits, and half of it off a window's.
    long_text_discount: float = 0.0
    ignore_style: bool = False  # Score a text without its emoji and unknown characters, and shouting in lower case.
    own_tokenizer: bool = False  # Texts reach the classifier's tokenizer as they are, so its scores stay its own.
    added_concepts: int = 0  # So many concepts at the end were added later. They change nothing about the others.
    unnamed_concepts: list[str] = field(default_factory=list)  # Poorly learned, or idle: no reason names these.
    # Version 2 lacks the rest.
    summed_odds: bool = False  # The verdict's odds are the sum of the concepts' and of a remainder's.
    allows_swearing: bool = False  # A text in which `obscene` is the only kind is not flagged for its toxicity.
    read_as: dict[str, str] = field(default_factory=dict)  # Words for symbols that the vocabulary lacks.
    languages: list[str] = field(default_factory=lambda: ["en"])  # ISO 639 codes of those that it reads.
    # Version 3 lacks the rest.
    learned: Learned | None = None  # A forum's verdicts.
    # Version 4 lacks the rest.
    remove_threshold: float | None = None  # From this toxicity up, a flagged text needs no review. None is never.
    removing_concepts: list[str] = field(default_factory=list)  # If there are any, one of them must reach it too.

    @property
    def fingerprint(self) -> str:
        """Tells one trained pair from another by its probes, which its exports and published halves share."""
        learned = (self.learned.direction, self.learned.token_weights, self.learned.bias) if self.learned else ()
        content = b"".join(array.astype("<f4").tobytes() for array in (self.probes.weights, *learned))
        return hashlib.sha256(content).hexdigest()[:16]

    @property
    def before_learning(self) -> "Manifest":
        return replace(self, learned=None)

    def save(self, folder: Path) -> None:
        content = asdict(self)
        probes = {name: np.ascontiguousarray(array, np.float32) for name, array in content.pop("probes").items()}
        save_file(probes, folder / PROBES_FILE)
        if learned := content.pop("learned"):
            save_file(learned, folder / LEARNED_FILE)
        FORMAT.write(folder / MANIFEST_FILE, content | ({"learned": True} if learned else {}))
        write_licences(self.training, folder)

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        if not (folder / MANIFEST_FILE).is_file():
            raise NotAPairError(folder)
        content = FORMAT.read(folder / MANIFEST_FILE)
        try:
            learned = Learned(**load_file(folder / LEARNED_FILE)) if content.pop("learned", False) else None
            manifest = cls(**content, probes=Probes(**load_file(folder / PROBES_FILE)), learned=learned)
            fits = not learned or learned.direction.shape == manifest.probes.weights.shape[1:]
            if not fits or bool(learned) > ("learned" in manifest.training):
                raise TypeError(f"{LEARNED_FILE} is another model's")
            return manifest
        except (TypeError, OSError, SafetensorError) as error:
            raise ConceptXError(f"The model in '{folder}' is damaged: {error}") from error


def shipped_as(fingerprint: str | None) -> str | None:
    """Return the name of a model of ours that is installed, for it or for a copy or an export of it."""
    return next((at.name for at in SHIPPED if at.is_dir() and Manifest.load(at).fingerprint == fingerprint), None)


@cache
def is_multilinguals(language: str | None) -> bool:
    """Say whether `multilingual` is installed, and reads a language other than English."""
    return language not in (None, "en") and MULTILINGUAL.is_dir() and language in Manifest.load(MULTILINGUAL).languages
