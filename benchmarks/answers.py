"""What a model, Detoxify or a word list says about some texts, in one shape."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import conceptx_hub
from benchmarks.detoxify import detoxify_scores
from conceptx_hub import ToxicityExplainer
from conceptx_hub.audit.shipped_sentences import identity_words
from conceptx_hub.data.label_values import parse_label
from conceptx_hub.data.labels import PAPER_CONCEPTS
from conceptx_hub.data.sources import open_source
from conceptx_hub.files import atomic_file
from conceptx_hub.modelling.export.graph import export_onnx
from conceptx_hub.modelling.training.model_labels import cache_path
from conceptx_hub.toxicity.corpus_scores import score_texts
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.rules import contributions_in

OBSCENE, INSULT, IDENTITY = map(PAPER_CONCEPTS.index, ("obscene", "insult", "identity_attack"))
SWEARING = re.compile(r"fuck|shit|\bdamn", re.IGNORECASE)
RUDE = re.compile(r"fuck|shit|bitch|idiot|stupid|moron|dumb|fool|scum|loser|pathetic|hate|kill", re.IGNORECASE)
GROUP = re.compile(rf"\b({'|'.join(sorted(identity_words()))})\b", re.IGNORECASE)


_KEPT = ("logits", "probabilities", "gradients", "flagged")


def read(source: Path, split: str, *columns: str) -> tuple[np.ndarray, np.ndarray]:
    """Return a split's texts, and some of its columns as labels."""
    rows = list(open_source(source, split).rows())
    labels = [[parse_label(row[column]) for column in columns] for row in rows]
    return np.array([row["text"] for row in rows], dtype=object), np.array(labels)


@dataclass(frozen=True)
class Answers:
    toxicity: np.ndarray
    flagged: np.ndarray
    probabilities: np.ndarray  # [rows, concepts], as are the next three
    present: np.ndarray
    ranking: np.ndarray  # Our contributions; another's probabilities.
    gradients: np.ndarray | None = None

    @classmethod
    def at_one_half(cls, outputs: np.ndarray) -> "Answers":
        return cls(outputs[:, 0], outputs[:, 0] >= 0.5, outputs[:, 1:], outputs[:, 1:] >= 0.5, outputs[:, 1:])


Answer = Callable[[Sequence[str]], Answers]


def word_list(texts: Sequence[str]) -> Answers:
    """The trivial baseline: a rude word makes an insult, and the name of a group an identity attack."""
    outputs = np.zeros((len(texts), 6))
    for output, words in ((0, RUDE), (1 + OBSCENE, SWEARING), (1 + INSULT, RUDE), (1 + IDENTITY, GROUP)):
        outputs[:, output] = [bool(words.search(text)) for text in texts]
    return Answers.at_one_half(outputs)


def detoxify(texts: Sequence[str]) -> Answers:
    return Answers.at_one_half(detoxify_scores(texts))


def _scoring_code() -> list[str]:
    package = Path(conceptx_hub.__file__).parent
    verdicts = (f"toxicity/{name}.py" for name in ("judge", "verdicts", "self_harm"))
    parts = ("sentences.py", "toxicity/text/*.py", "toxicity/scoring/*.py", "toxicity/networks/*.py", *verdicts)
    return [path.read_text("utf-8") for part in parts for path in sorted(package.glob(part))]


@dataclass
class OurModel:
    """A pair or an export. Its scores are cached, so that a rerun with the same weights and code skips them."""

    model: str
    int8: bool = False  # Score a pair through its int8 export, which is four times as quick.

    @cached_property
    def _explainer(self) -> ToxicityExplainer:
        if not self.int8 or Manifest.load(locate(self.model)).storage["layout"] == "onnx":
            return ToxicityExplainer.from_pretrained(self.model)
        with TemporaryDirectory() as folder:
            export_onnx(Pair.load(locate(self.model)), Path(folder, "export"))
            return ToxicityExplainer.from_pretrained(Path(folder, "export"))

    def __call__(self, texts: Sequence[str]) -> Answers:
        manifest = Manifest.load(locate(self.model))
        run = manifest.fingerprint, manifest.storage, manifest.long_text_discount, manifest.ignore_style, self.int8
        kept = cache_path("answers", repr((*run, manifest.thresholds)), *_scoring_code(), *texts).with_suffix(".npz")
        if not kept.exists():
            scores = score_texts(self._explainer.scorer, texts, progress=True)
            arrays = {name: getattr(scores, name) for name in _KEPT}
            with atomic_file(kept) as draft:
                np.savez(draft, **arrays)
        logits, outputs, gradients, flagged = map(np.load(kept).get, _KEPT)
        present, shares = outputs >= manifest.thresholds, contributions_in(manifest, logits, gradients)
        return Answers(outputs[:, 0], flagged, outputs[:, 1:], present[:, 1:], shares, gradients)
