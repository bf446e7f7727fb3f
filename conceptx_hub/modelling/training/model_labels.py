"""Concept labels from a pair, for texts that people did not label."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from huggingface_hub import cached_assets_path

from conceptx_hub.checks import text_problem
from conceptx_hub.files import atomic_file
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.manifest import MANIFEST_FILE, SMALL
from conceptx_hub.toxicity.scoring.scorer import Scorer

_MOST_LABELLED = 2000
_MOST_SCREENED = 20_000
_LONGEST = 2000  # Characters. A longer text costs more, and teaches less about any one of its words.


def cache_folder(kind: str) -> Path:
    return cached_assets_path("conceptx", kind, "1", assets_dir=os.environ.get("CONCEPTX_CACHE"))


def cache_path(kind: str, *key: str) -> Path:
    """Return where to keep something that takes minutes to make, and that `key` decides."""
    return cache_folder(kind) / hashlib.sha256("\0".join(key).encode(errors="replace")).hexdigest()[:16]


@dataclass
class PairLabeller:
    """A pair that labels texts. It is loaded once, and only if some labels are not cached."""

    model: Path

    @cached_property
    def _scorer(self) -> Scorer:
        return ToxicityExplainer.from_pretrained(self.model).scorer

    def probabilities(self, texts: Sequence[str], *, progress: bool = True) -> np.ndarray:
        """Return [texts, outputs]. They are cached, so that a resumed run has the very same labels."""
        kept = cache_path("labels", (self.model / MANIFEST_FILE).read_text("utf-8"), *texts).with_suffix(".npy")
        if not kept.exists():
            with progress_bar(label="Labelling concepts", total=len(texts), show=progress, unit=" texts") as bar:
                readings = self._scorer.read(texts, bar.update)
                probabilities = np.array([reading.probabilities for reading in readings], np.float32)
            with atomic_file(kept) as draft:
                np.save(draft, probabilities)
        return np.load(kept).astype(float)


def rows_to_label(texts: Sequence[str], *, progress: bool = True) -> np.ndarray:
    """Choose distinct, scorable rows. Of too many, half are those in which `small` finds most of some concept."""
    first_row = {text: row for row, text in reversed(list(enumerate(texts))) if not text_problem(text)}
    shuffled = np.random.default_rng(0).permutation(sorted(first_row.values())).astype(int)
    rows = shuffled[np.argsort([len(texts[row]) > _LONGEST for row in shuffled], kind="stable")][:_MOST_SCREENED]
    if len(rows) > _MOST_LABELLED:
        by_concept = PairLabeller(SMALL).probabilities([texts[row] for row in rows], progress=progress)[:, 1:]
        richest = np.argsort(-by_concept, axis=0, kind="stable").ravel()[: _MOST_LABELLED // 2]
        rows = np.array(list(dict.fromkeys([*rows[richest], *rows]))[:_MOST_LABELLED])
    return np.sort(rows)
