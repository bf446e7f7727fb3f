"""One dataset's pair, scores and lexicon sets. Each is made when first asked for, and kept in the folder."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.paper.rows import Parts, borderline, write_splits
from conceptx_hub import ToxicityExplainer
from conceptx_hub.audit import Audit
from conceptx_hub.audit.auditing import audit_scores
from conceptx_hub.audit.lexicons import find_words
from conceptx_hub.audit.measures import word_concept_alignment
from conceptx_hub.audit.provenance import Request
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.data.sources import frame_table
from conceptx_hub.files import atomic_file
from conceptx_hub.modelling.evaluation.quality import evaluate_scores
from conceptx_hub.modelling.training.data import read_training_data
from conceptx_hub.modelling.training.pair_training import train_pair
from conceptx_hub.modelling.training.recipes import RECIPES
from conceptx_hub.toxicity.corpus_scores import Scores, score_texts
from conceptx_hub.toxicity.gradients import joint_gradients
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.networks.target import Target
from conceptx_hub.toxicity.scoring.scorer import Reading, Scorer

RECIPE = RECIPES["paper"]
THRESHOLD = 0.5  # The paper names none, so those that training chose are set aside.
_ARRAYS = ("logits", "probabilities", "gradients", "cav", "probe_probabilities", "forced")


@dataclass(frozen=True)
class _JointScorer(Scorer):
    """Notes each text's joint gradients, which `Scores` lacks, to save a second pass."""

    joint: dict[str, np.ndarray] = field(default_factory=dict)

    def read(self, texts: Sequence[str], advance: Callable[[int], object] = lambda _: None) -> Iterator[Reading]:
        for reading in super().read(texts, advance):
            self.joint[reading.text] = joint_gradients(reading.gradients[0], reading.gradients[1:])
            yield reading


@dataclass
class Study:
    data: Path
    folder: Path
    parts: Parts
    base: str
    aligned_rows: int

    @cached_property
    def rows(self) -> Path:
        return write_splits(self.data, self.folder / "rows", self.parts)

    @cached_property
    def splits(self) -> dict[str, Corpus]:
        return {split: load_corpus(self.rows, split, concepts=None) for split in ("train", "validation", "test")}

    @cached_property
    def test(self) -> Corpus:
        """The balanced clear-cut rows, and then the borderline ones."""
        clear_cut = self.splits["test"]
        return clear_cut + borderline(self.parts(self.data, "test"), len(clear_cut) // 2)

    @cached_property
    def pair(self) -> Path:
        """What `conceptx train ROWS --recipe paper` makes."""
        if not (folder := self.folder / "pair").exists():
            train_pair(read_training_data(self.rows, RECIPE).training_set(RECIPE), folder, RECIPE, Target(self.base))
        return folder

    @cached_property
    def manifest(self) -> Manifest:
        manifest = Manifest.load(self.pair)
        probes = replace(manifest.probes, thresholds=np.full(len(manifest.concepts), THRESHOLD))
        return replace(manifest, thresholds=[THRESHOLD] * len(manifest.thresholds), probes=probes)

    def _score(self, corpus: Corpus) -> tuple[Scores, np.ndarray]:
        kept = self.folder / "scores" / f"{corpus.digest()[:16]}.npz"
        if not kept.exists():
            scorer = _JointScorer(ToxicityExplainer.from_pretrained(self.pair).scorer.backend, self.manifest)
            scores = score_texts(scorer, corpus.texts, progress=True)
            arrays = {name: getattr(scores, name) for name in _ARRAYS}
            with atomic_file(kept) as draft:
                joint = [scorer.joint[text] for text in corpus.texts]
                np.savez(draft, joint=joint, top_words=json.dumps(scores.top_words), **arrays)
        with np.load(kept) as stored:
            top_words = json.loads(stored["top_words"].item())
            scores = Scores(self.manifest, top_words=top_words, **{name: stored[name] for name in _ARRAYS})
            return scores, stored["joint"]

    @cached_property
    def scores(self) -> Scores:
        return self._score(self.test)[0]

    @cached_property
    def joint(self) -> np.ndarray:
        return self._score(self.test)[1]

    @cached_property
    def quality(self) -> dict[str, Any]:
        return evaluate_scores(self.scores, self.test)

    @cached_property
    def audit(self) -> Audit:
        """Its sets come from the mistakes on all test rows, since the clear-cut ones give too few."""
        if not (folder := self.folder / "audit").exists():
            name, table = f"{self.folder.name}, test rows", frame_table(self.test.texts)
            audit_scores(self.test, self.scores, name=name, table=table, request=Request(train=name)).save(folder)
        return Audit.load(folder)

    def words_held(self, number: int) -> list[set[str]]:
        """Return the words of a set, numbered from 1, that each training row holds."""
        sets = list(self.audit.lexicons.values())
        return find_words(self.splits["train"].texts, set(sets[number - 1]) if number <= len(sets) else set())

    def alignment(self, number: int) -> dict[str, Any]:
        """Measure word-concept alignment on a sample of the training rows that hold a word of the set."""
        held = self.words_held(number)
        rows = np.random.default_rng(0).permutation(np.flatnonzero(list(map(bool, held))))[: self.aligned_rows]
        sample = self.splits["train"].select(rows)
        return dict(word_concept_alignment(sample.texts, self._score(sample)[0], [held[row] for row in rows]))
