"""Repair a pair: augment, train the arms, compare them, and write ours as a new pair."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import Accelerator
from pyarrow import parquet

from conceptx_hub.adapting.comparing import Comparison, compare_models
from conceptx_hub.adapting.repair.arms import (
    Judged,
    arm_corpora,
    in_place_of,
    judge,
    remembering_scorer,
    toxicity_by,
    train_arm,
)
from conceptx_hub.adapting.repair.augment import as_table, augment, without_words
from conceptx_hub.adapting.repair.comparison import compare
from conceptx_hub.adapting.repair.mining import Toxicity, counter_examples, random_sentences
from conceptx_hub.adapting.repair.pool import HeldOut, Sentence, mine
from conceptx_hub.adapting.samples import require_both_sides
from conceptx_hub.audit.auditing import fingerprint
from conceptx_hub.audit.behaviour import Suite, suite_report
from conceptx_hub.audit.lexicons import LEXICONS_FILE, Lexicons, all_words, find_words, save_lexicons
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.files import require_new_folder, write_json
from conceptx_hub.modelling.evaluation.quality import evaluate_scores
from conceptx_hub.modelling.training.calibration import verdict_threshold
from conceptx_hub.modelling.training.checkpoint import checkpoint_folder
from conceptx_hub.modelling.training.data import TrainingData
from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.modelling.training.loop import new_accelerator
from conceptx_hub.modelling.training.pair_training import complete_pair, finish_run
from conceptx_hub.modelling.training.recipes import RECIPES, Recipe, settings_for_scoring
from conceptx_hub.modelling.training.target import TrainedTarget
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.networks.target import Target
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.scores import score_texts

logger = logging.getLogger(__name__)

REPAIR_RECIPE = replace(RECIPES["adapter"], name="repair", epochs=1, learning_rate=4e-4)
_FOLD_ROWS = 4000
_CHECKED_ROWS, _COMPARED_ROWS = 300, 2000
_ROWS_FOR_A_THRESHOLD = 50


@dataclass(frozen=True)
class Repair:
    """What a repair works from."""

    lexicons: Lexicons
    audited_mistakes: set[str]  # Fingerprints of the rows from which the sets came.
    data: TrainingData
    pool: Sequence[Sentence]
    tests: Mapping[str, Corpus]
    suite: Suite
    recipe: Recipe
    sentences: int
    rows: int
    folds: int | None = None
    # Of each weight's change. Going only part of the way keeps what the pair knew, and most of what it learns.
    kept_share: float = 0.6
    threshold: float | None = None  # For every arm, where the validation rows are too few to choose one.

    def guard(self, tests: list[str]) -> HeldOut:
        return HeldOut([*tests, *self.data.validation.texts])

    def added(self, train: Corpus, guard: HeldOut, toxicity: Toxicity) -> dict[str, list[Sentence]]:
        """Return the sentences of each arm."""
        pool, seed = [*self.pool, *mine(train, self.data.sources[0])], self.recipe.seed
        # The training rows taught the mistakes, and would dilute what new rows teach.
        new = self.pool if any(one.is_mined for one in self.pool) else pool
        mined = counter_examples(self.lexicons, new, guard, toxicity, size=self.sentences, seed=seed)
        return {
            # Written and respelled sentences cost accuracy on real comments, so they are a last resort.
            "ours": mined or augment(self.lexicons, pool, guard, size=self.sentences, seed=seed),
            "control": [],
            "paper": without_words(self.lexicons, pool, guard, size=self.sentences, seed=seed),
        }

    def compare(self, test: Corpus, flags: Mapping[str, np.ndarray]) -> dict[str, Any]:
        holds = np.array([bool(words) for words in find_words(test.texts, all_words(self.lexicons))])
        audited = sum(fingerprint(text) in self.audited_mistakes for text in test.texts)
        return compare(test.toxic, holds, flags) | {"rows_behind_the_sets": audited}


def _train_arms(
    repair: Repair, start: TrainedTarget, corpora: dict[str, Corpus], accelerator: Accelerator, work: Path
) -> dict[str, TrainedTarget]:
    arms = {}
    for name, corpus in corpora.items():
        if accelerator.is_main_process:
            logger.info("Arm '%s': %d rows.", name, len(corpus))
        arms[name] = train_arm(start, repair.data, corpus, repair.recipe, accelerator, work / name, repair.kept_share)
    return arms


def _judge_arms(
    repair: Repair, pair: Pair, arms: dict[str, TrainedTarget], texts: list[str], accelerator: Accelerator
) -> dict[str, Judged]:
    if not pair.networks.concept_head():  # The arms' concepts are then new, and do not suit the pair's thresholds.
        pair = replace(pair, manifest=replace(pair.manifest, flagging_concepts=[], allows_swearing=False))
    validation = repair.data.training_set(repair.recipe).validation
    judged = {"original": judge(pair, texts, validation, pair.manifest.thresholds[0], accelerator)}
    for name, arm in arms.items():
        judged[name] = judge(in_place_of(pair, arm), texts, validation, repair.threshold, accelerator)
    return judged


def cross_validate_arms(
    repair: Repair,
    base: Target,
    folds: int,
    toxicity: Toxicity,
    accelerator: Accelerator,
    work: Path,
    original_threshold: float | None = None,
) -> dict[str, Any]:
    """The paper's protocol: train each arm from `base` on all folds but one, and judge it on that one.

    These arms are bare classifiers, as the paper's are, so a threshold judges each of them and the original.
    """
    start, validation = TrainedTarget(base), repair.data.validation
    if start.target.new_head:
        repair = replace(repair, kept_share=1.0)  # An untrained head knows nothing worth keeping.
    else:
        logger.warning("The folds start from a trained classifier. If it saw the training rows, their scores flatter.")
    repair = replace(repair, recipe=replace(repair.recipe, learning_rate=RECIPES["adapter"].learning_rate))
    train, seed = repair.data.train, repair.recipe.seed
    rows = train.select(train.decided).sample(_FOLD_ROWS, seed)
    fold_of = np.random.default_rng(seed).permutation(len(rows)) % folds
    flags = {name: np.zeros(len(rows), dtype=bool) for name in ("control", "paper", "ours")}
    if original_threshold is not None:
        flags["original"] = toxicity(rows.texts) >= original_threshold
    for fold in range(min(folds, len(rows))):
        held, rest = rows.select(fold_of == fold), rows.select(fold_of != fold)
        corpora = arm_corpora(rest, repair.added(rest, repair.guard(held.texts), toxicity), rows=len(rest), seed=seed)
        texts, folder = validation.texts + held.texts, work / f"fold-{fold}"
        for name, arm in _train_arms(repair, start, corpora, accelerator, folder).items():
            scores = toxicity_by(arm.target, texts, repair.recipe, accelerator, folder / name)
            to_choose, to_judge = np.split(scores, [len(validation)])
            flags[name][fold_of == fold] = to_judge >= verdict_threshold(to_choose, validation)
    return repair.compare(rows, flags) | {"folds": folds}


def _report(repair: Repair, arms: dict[str, Judged], added: list[Sentence], rows: int) -> dict[str, Any]:
    tests = {**repair.tests, "behaviour suite": Corpus(repair.suite.texts, repair.suite.toxic * 1.0)}
    ends = np.cumsum([len(test) for test in tests.values()])
    flags = {name: np.split(arm.flagged, ends[:-1]) for name, arm in arms.items()}
    return {
        "format": "conceptx-repair",
        "format_version": 1,
        "steps": -(-rows // repair.recipe.batch_size),
        "added": dict(Counter(sentence.kind for sentence in added)),
        "sources": dict(Counter(sentence.source.partition("+")[0] for sentence in added)),
        "thresholds": {name: arm.threshold for name, arm in arms.items()},
        "tests": {
            title: repair.compare(test, {name: parts[at] for name, parts in flags.items()})
            for at, (title, test) in enumerate(tests.items())
        },
        "behaviour": {name: suite_report(repair.suite, parts[-1]) for name, parts in flags.items()},
    }


def _recipe_for(pair: Pair, recipe: Recipe) -> Recipe:
    """Return the recipe under which the repaired pair reads texts, and means its scores, as this one does."""
    recipe = replace(recipe, **settings_for_scoring(pair.manifest))
    # A concept model with a top of its own cannot follow the target, and is trained again.
    return recipe if pair.networks.concept_head() else replace(recipe, concept_epochs=4)


def _check_rows(pair: Pair, repair: Repair, device: str) -> Repair:
    """Refuse training rows that could only do harm, and keep the pair's threshold unless there are rows to set one."""
    sample = repair.data.train.select(repair.data.train.decided).sample(_CHECKED_ROWS, 0).scorable()
    require_both_sides(sample.toxic, score_texts(pair.scorer(device), sample.texts).flagged)
    toxic, threshold = repair.data.validation.toxic, pair.manifest.thresholds[0]
    if min(toxic.sum(), (~toxic).sum()) >= _ROWS_FOR_A_THRESHOLD:
        return repair
    logger.warning(
        "The threshold stays %g: choosing one takes %d validation rows of each class.", threshold, _ROWS_FOR_A_THRESHOLD
    )
    return replace(repair, threshold=threshold)


def _against_original(
    pair: Pair, repaired: Pair, repair: Repair, policy: Policy | None, device: str
) -> dict[str, Comparison]:
    """Compare the whole pairs on each test set, as the user would run them."""
    old = ToxicityExplainer(pair.scorer(device), policy)
    new = ToxicityExplainer(repaired.scorer(device), policy and policy.for_another_model())
    samples = {name: test.sample(_COMPARED_ROWS, 0) for name, test in repair.tests.items()}
    return {name: compare_models(sample, old, new)[0] for name, sample in samples.items()}


def repair_pair(
    pair: Pair, repair: Repair, output: Path, policy: Policy | None = None
) -> tuple[dict[str, Any], dict[str, Comparison]] | None:
    """Write the repaired pair and its report into the new folder `output`. The same call resumes a run.

    Returns the report, and the comparison with the original on each test set, in the process that wrote them.
    """
    require_new_folder(output)
    work, accelerator = checkpoint_folder(output), new_accelerator()
    repair = replace(repair, recipe=_recipe_for(pair, repair.recipe))
    if "fitted" in pair.manifest.training:  # A plain classifier has more to learn here than to forget.
        repair = replace(repair, kept_share=1.0)
    texts = [text for test in repair.tests.values() for text in test.texts] + repair.suite.texts
    toxicity = remembering_scorer(pair.source, repair.recipe, accelerator, work / "mining")
    repair, threshold = _check_rows(pair, repair, str(accelerator.device)), pair.manifest.thresholds[0]
    guard, seed = repair.guard(texts), repair.recipe.seed
    sentences = repair.added(repair.data.train, guard, toxicity)
    added = sentences["ours"]
    if random := random_sentences(repair.pool, guard, size=len(added), seed=seed):
        sentences["pool"] = random
    corpora = arm_corpora(repair.data.train, sentences, rows=repair.rows, seed=seed)
    start = TrainedTarget(pair.source, pair.networks.concept_head(), summed_odds=pair.manifest.summed_odds)
    arms = _train_arms(repair, start, corpora, accelerator, work)
    report = _report(repair, _judge_arms(repair, pair, arms, texts, accelerator), added, len(corpora["ours"]))
    if repair.folds:
        base = replace(pair.source, changes={})  # The pair itself has seen the training rows.
        report["cross_validation"] = cross_validate_arms(
            repair, base, repair.folds, toxicity, accelerator, work, threshold
        )
    summary = {key: report[key] for key in ("steps", "added", "sources")} | {"data": repair.data.describe()}
    training = pair.manifest.training | {"repair": summary}
    if not training.get("target_trained"):  # These describe a classifier that was left as it was.
        training = {key: value for key, value in training.items() if key not in ("fitted", "target_trained")}
    training |= {"concept_labels": "model-labelled"} if repair.data.model_labelled else {}
    training_set = replace(repair.data.training_set(repair.recipe), flagging_concepts=pair.manifest.flagging_concepts)
    recipe = repair.recipe
    # Concepts that share the target's top have hardly moved, and these rows may hold too few of a rare one.
    if pair.networks.concept_head():
        kept = dict(zip(pair.manifest.concepts, pair.manifest.thresholds[1:], strict=True))
        recipe = replace(recipe, concept_thresholds=kept)
    examples = Examples(training_set, pair.networks.tokenizer, recipe)
    repaired, scores = complete_pair(arms["ours"], examples, accelerator, work, training)
    figures = evaluate_scores(scores, training_set.validation)
    carried: Any = {
        key: getattr(pair.manifest, key) for key in ("added_concepts", "unnamed_concepts", "allows_swearing")
    }
    carried["thresholds"] = [report["thresholds"]["ours"], *repaired.manifest.thresholds[1:]]
    repaired = replace(repaired, manifest=replace(repaired.manifest, **carried))
    comparisons = {}
    if accelerator.is_main_process:
        comparisons = _against_original(pair, repaired, repair, policy, str(accelerator.device))
    report["against_original"] = {name: comparison.to_dict() for name, comparison in comparisons.items()}

    def save(folder: Path) -> None:
        repaired.save(folder)
        write_json(folder / "repair.json", report)
        save_lexicons(folder / LEXICONS_FILE, repair.lexicons)
        parquet.write_table(as_table(added), folder / "augmented.parquet")

    return (report, comparisons) if finish_run(output, save, figures, accelerator) else None
