"""Train targets with and without toxic sentences that hold no word of the first set."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.paper.arms import toxicity_by, without_words
from benchmarks.paper.study import RECIPE, THRESHOLD, Study
from conceptx_hub.adapting.repair.pool import LONGEST, HeldOut, Sentence, mine
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.data.sources import open_source, source_name
from conceptx_hub.files import atomic_file
from conceptx_hub.modelling.evaluation.quality import read_spans
from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.modelling.training.loop import new_accelerator
from conceptx_hub.modelling.training.rows import CorpusRows, TrainingSet
from conceptx_hub.modelling.training.target import TrainedTarget, train_target
from conceptx_hub.toxicity.networks.target import Target

ROWS, SENTENCES, FOLDS = 4000, 1000, 5

Flags = dict[str, np.ndarray]  # For "before" and "after".


@dataclass
class Augmentation:
    study: Study
    folder: Path
    fold_base: str

    @cached_property
    def train(self) -> Corpus:
        return self.study.splits["train"].balanced(ROWS, RECIPE.seed)

    @cached_property
    def surge(self) -> Corpus:
        return load_corpus(self.study.data / "surge" / "toxicity_en.csv", "test")

    @cached_property
    def sentences(self) -> list[Sentence]:
        """The paper has an LLM write them. These are the product's rude sentences, and then real comments."""
        splits, used = self.study.splits, set(self.train.texts)
        pool = mine(splits["train"], "civil_comments")
        if (spans := self.study.data / "toxic_spans" / "train.csv").exists():
            marked, _ = read_spans(open_source(spans, "train"), None)
            pool += [Sentence(text, True, f"mined:{source_name(spans)}") for text in marked if len(text) <= LONGEST]
        held_out = HeldOut([*self.train.texts, *splits["validation"].texts, *self.surge.texts])
        first_set = dict(list(self.study.audit.lexicons.items())[:1])
        fresh = [sentence for sentence in pool if sentence.text not in used]
        return without_words(first_set, fresh, held_out, size=SENTENCES, seed=RECIPE.seed)

    def _flags(self, base: str, train: Corpus, texts: list[str]) -> np.ndarray:
        """Train a target, and keep only its scores."""
        scored = Corpus(texts, np.zeros(len(texts)))
        work = self.folder / Path(base).name / (train + scored).digest()[:16]
        if not (kept := work.with_suffix(".npy")).exists():
            start, accelerator = Target(base), new_accelerator()
            training_set = TrainingSet([], CorpusRows(train, []), self.study.splits["validation"])
            examples = Examples(training_set, start.tokenizer(), RECIPE)
            target = train_target(TrainedTarget(start), examples, accelerator, work).target
            with atomic_file(kept) as draft:
                np.save(draft, toxicity_by(target, texts, RECIPE, accelerator))
            shutil.rmtree(work)
        return np.load(kept) >= THRESHOLD

    def _arms(self, base: str, train: Corpus, texts: list[str]) -> Flags:
        added = Corpus([sentence.text for sentence in self.sentences], np.ones(len(self.sentences)))
        return {"before": self._flags(base, train, texts), "after": self._flags(base, train + added, texts)}

    def on_surge(self) -> Flags:
        return self._arms(self.study.base, self.train, self.surge.texts)

    def cross_validated(self) -> tuple[Flags, Flags]:
        """Return each row's verdict while it was held out, and each fold's verdicts on Surge: [rows, folds]."""
        fold_of = np.random.default_rng(RECIPE.seed).permutation(len(self.train)) % FOLDS
        held = {arm: np.zeros(len(self.train), bool) for arm in ("before", "after")}
        surge = {arm: np.zeros((len(self.surge), FOLDS), bool) for arm in held}
        for fold in range(FOLDS):
            texts = self.surge.texts + self.train.select(fold_of == fold).texts
            for arm, flags in self._arms(self.fold_base, self.train.select(fold_of != fold), texts).items():
                surge[arm][:, fold], held[arm][fold_of == fold] = np.split(flags, [len(self.surge)])
        return held, surge
