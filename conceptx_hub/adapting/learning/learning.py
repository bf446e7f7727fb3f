"""Learn a forum's verdicts, judge the result on rows that it did not fit, and keep it only if it is better."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from conceptx_hub.adapting.comparing import Comparison
from conceptx_hub.adapting.false_alarms import ScoredRows
from conceptx_hub.adapting.learning.forgetting import Sentences, identity_ids
from conceptx_hub.adapting.learning.regression import Features
from conceptx_hub.adapting.learning.tuning import FOLDS, folds_of, tune
from conceptx_hub.adapting.removals import Removals, accepted_wrong_removals
from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.files import atomic_folder
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.corpus_scores import score_texts
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.judge import Judgement
from conceptx_hub.toxicity.learned import text_hashes
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.scoring.learned_graph import with_lesson
from conceptx_hub.toxicity.scoring.onnx_backend import GRAPH_FILE
from conceptx_hub.toxicity.scoring.scorer import Reading, Scorer

_BASELINE_ROWS = 200


@dataclass(frozen=True)
class Read:
    """Texts as the model reads them before it learns."""

    features: Features
    verdicts: Verdicts

    def select(self, mask: np.ndarray) -> "Read":
        return Read(self.features.select(mask), self.verdicts.select(mask))


@dataclass(frozen=True)
class HeldOut:
    comparison: Comparison  # Of the model before any learning, and after.
    remove_threshold: float | None  # The new model's own.


def unlearned(manifest: Manifest) -> Manifest:
    """Return a model as it was before it learned. Each lesson starts there, so that none drifts on from the last."""
    if not manifest.learned:
        return manifest
    before = manifest.training["learned"]["before"]
    thresholds = [before["threshold"], *manifest.thresholds[1:]]
    rules = {"allows_swearing": before["allows_swearing"], "remove_threshold": before.get("remove_threshold")}
    return replace(manifest, learned=None, thresholds=thresholds, **rules)


class Learner:
    """A model that is about to learn, under the policy with which it will run."""

    def __init__(self, scorer: Scorer, policy: Policy | None = None) -> None:
        self._scorer, self._policy = replace(scorer, manifest=unlearned(scorer.manifest)), policy
        self._suits = policy.identity if policy and policy.suits(scorer.manifest) else None
        self._before = self.explainer(self._scorer.manifest)
        self._ignored_ids = identity_ids(scorer.backend.tokenizer, scorer.manifest.languages)
        self._sentences = Sentences.load(scorer.manifest.languages)
        self._elsewhere = self.read(self._sentences.texts)
        self._groups = self._sentences.groups(self._elsewhere.features)

    def explainer(self, manifest: Manifest) -> ToxicityExplainer:
        # Whether the policy suits the model was said when it was loaded.
        policy = self._policy and replace(self._policy, calibration={})
        return ToxicityExplainer(replace(self._scorer, manifest=manifest), policy)

    def read(self, texts: Sequence[str], *, progress: bool = False) -> Read:
        kept = []

        def judged(readings: Iterable[Reading]) -> Iterator[Judgement]:
            for reading in readings:
                kept.append(Features.row(reading))
                yield self._before.judge.of(reading)

        with progress_bar(label="Reading", total=len(texts), show=progress, unit=" rows") as bar:
            verdicts = Verdicts.of(judged(self._scorer.read(texts, bar.update)), self._before.scorer.manifest)
        return Read(Features.of(kept, self._ignored_ids), verdicts)

    def fit(self, rows: Read, toxic: np.ndarray) -> Manifest:
        """Return the model's manifest with a learned term, which changes sides at the threshold that is in force."""
        own, ruling = self._scorer.manifest, self._before.scorer.manifest
        now, free = ScoredRows(ruling, toxic, rows.verdicts), not (self._policy and self._policy.swearing)
        tuned = tune(rows.features, now, self._groups, may_flag_swearing=free)
        before = {
            "threshold": own.thresholds[0],
            "allows_swearing": own.allows_swearing,
            "remove_threshold": own.remove_threshold,
        }
        record = {"rows": len(toxic), "toxic_rows": int(toxic.sum()), "strength": tuned.strength, "before": before}
        return replace(
            own,
            learned=tuned.learned,
            thresholds=[ruling.thresholds[0], *own.thresholds[1:]],
            allows_swearing=tuned.allows_swearing,
            training=own.training | {"learned": record | {"policy": self._suits}},
        )

    def held_out(self, corpus: Corpus, rows: Read, *, progress: bool = False) -> HeldOut:
        """Judge each row by a model that chose its strength, weights and rules without it."""
        folds, parts = folds_of(corpus.toxic), []
        for fold in progress_bar(range(FOLDS), label="Cross-validating", show=progress, unit=" folds"):
            explainer = self.explainer(self.fit(rows.select(folds != fold), corpus.toxic[folds != fold]))
            parts.append(Verdicts.by(explainer, corpus.select(folds == fold).texts))
        in_order = np.argsort(np.argsort(folds, kind="stable"))
        new = Verdicts.joined(parts).select(in_order)
        least = self._remove_threshold(corpus.toxic, rows.verdicts, new)
        ruling = self.explainer(replace(self._scorer.manifest, remove_threshold=least)).scorer.manifest
        actions = rows.verdicts.actions(self._before.scorer.manifest), new.actions(ruling)
        return HeldOut(Comparison.of(corpus, rows.verdicts, new, actions, accepted_wrong_removals(self._policy)), least)

    def _remove_threshold(self, toxic: np.ndarray, old: Verdicts, new: Verdicts) -> float | None:
        """Learning moves the scores, so raise the model's own until no larger a share of its removals is wrong."""
        own = self._scorer.manifest
        if own.remove_threshold is None:
            return None
        least = max(own.remove_threshold, self._before.threshold)
        wrong = ~toxic[old.actions(own) == "remove"]
        removals = Removals.of(replace(own, remove_threshold=least), new, toxic)
        return removals.keeping(wrong.sum() / max(len(wrong), 1), least)

    def finish(self, held_out: HeldOut, rows: Read) -> tuple[Manifest, dict[str, dict[str, int]]]:
        """Fit every row, and check what is forgotten. Returns the manifest, and the flags on the built-in sentences."""
        corpus = held_out.comparison.corpus
        manifest = replace(self.fit(rows, corpus.toxic), remove_threshold=held_out.remove_threshold)
        assert manifest.learned
        explainer = self.explainer(manifest)
        after = Verdicts.by(explainer, self._sentences.texts)
        flags = self._sentences.flagged(self._elsewhere.verdicts.flagged, after.flagged)
        harmless = score_texts(explainer.scorer, corpus.select(~corpus.toxic).sample(_BASELINE_ROWS, 0).texts)
        learned = replace(manifest.learned, rows=np.sort(text_hashes(corpus.texts)))
        return replace(manifest, learned=learned, **harmless.baseline()), flags


def save_learned(manifest: Manifest, source: Path, output: Path) -> None:
    """Write a whole model, so that it outlives an upgrade of the one in `source`. That one's figures are not its."""
    with atomic_folder(output) as draft:
        if manifest.storage["layout"] == "published":  # Half of it lies elsewhere.
            from conceptx_hub.toxicity.networks.pair import Pair

            replace(Pair.load(source, as_it_is=True), manifest=manifest).save(draft)
            return
        for path in source.iterdir():
            if path.name == GRAPH_FILE:
                (draft / GRAPH_FILE).write_bytes(with_lesson(path.read_bytes(), manifest))
            elif path.name.endswith((".safetensors", "tokenizer.json")):
                shutil.copyfile(path, draft / path.name)
            elif path.name == "target":
                shutil.copytree(path, draft / path.name, copy_function=shutil.copyfile)
        manifest.save(draft)
