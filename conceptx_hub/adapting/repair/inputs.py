"""Read and check what a repair needs, before any training."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from conceptx_hub.adapting.repair.generation import generate
from conceptx_hub.adapting.repair.pool import HeldOut, Sentence, load_pools, mine
from conceptx_hub.audit.behaviour import load_suite
from conceptx_hub.audit.lexicons import LEXICONS_FILE, Lexicons, load_lexicons
from conceptx_hub.audit.report import Audit
from conceptx_hub.audit.samples import BRING_A_SAMPLE, require_both_sides, require_enough_rows, usable_rows
from conceptx_hub.checks import ROWS_TO_LEARN, ROWS_TO_REPAIR
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import ColumnChoice, load_corpus, read_corpus
from conceptx_hub.data.sources import find_split, source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.protocol import ChatModel
from conceptx_hub.modelling.fitting.lookup import pair_for
from conceptx_hub.modelling.training.data import TrainingData, hold_out, read_training_data
from conceptx_hub.modelling.training.model_labels import cache_folder
from conceptx_hub.modelling.training.recipes import RECIPES, Recipe, settings_for_scoring
from conceptx_hub.toxicity.corpus_scores import score_texts
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest, shipped_as
from conceptx_hub.toxicity.networks.pair import Pair

logger = logging.getLogger(__name__)

_RECIPE = replace(RECIPES["adapter"], name="repair", epochs=1, learning_rate=4e-4)
_CHECKED_ROWS, _MOST_TEST_ROWS = 300, 10_000


@dataclass(frozen=True)
class Repair:
    """What a repair works from."""

    model: Path  # The one that was audited: the pair's folder, or its shipped export's.
    pair: Pair
    recipe: Recipe
    lexicons: Lexicons
    audited_mistakes: set[str]  # Fingerprints of the rows from which the sets came.
    data: TrainingData
    rows: np.ndarray  # The training rows to mix with the counter-examples.
    pool: Sequence[Sentence]  # Where those are drawn from.
    sentences: int  # The most to draw of each class.
    tests: dict[str, Corpus]
    held_out: HeldOut


def read_audit(path: Path) -> tuple[Lexicons, Audit]:
    """Return an audit's sets, as the user last edited them, and the audit itself."""
    folder = path.parent if path.is_file() else path
    if not (folder / "audit.json").is_file():
        raise ConceptXError(f"'{path}' is not an audit. Name the folder that `conceptx audit` wrote.")
    lexicons = load_lexicons(folder / LEXICONS_FILE)
    if not lexicons:
        raise ConceptXError(f"'{folder / LEXICONS_FILE}' holds no words, so there is nothing to repair.")
    return lexicons, Audit.load(folder)


def audited_pair(audit: Audit, model: str | None, texts: Sequence[str]) -> Path:
    """Return the folder of the pair to repair. A plain classifier's is the audit's, or is fitted again on `texts`.

    With no `model`, it is the shipped one that was audited. An audit's file never chooses a path or a repo.
    """
    record = audit.to_dict()
    audited = record.get("model") or {}
    if model and audited.get("fitted") and source_name(model) == audited["name"]:
        cached = cache_folder("pairs") / Path(audited["cached_as"] or "none").name
        return cached if cached.is_dir() else pair_for(model, lambda: texts, audited["toxic_label"])
    folder = locate(model or shipped_as(audited.get("fingerprint")))
    manifest = Manifest.load(folder)
    same = (record["concepts"], record["threshold"]) == (manifest.concepts, manifest.thresholds[0])
    if not (audited["fingerprint"] == manifest.fingerprint if audited else same):
        raise ConceptXError("This audit is of another model. Name the one that was audited with --model.")
    return folder


def _read_tests(
    source: str, data: TrainingData, others: Sequence[str], **choice: Unpack[ColumnChoice]
) -> tuple[TrainingData, dict[str, Corpus]]:
    """Return the test sets by name. With none to be had, rows are held out of the training data."""
    tests = {}
    if table := find_split(source, "test", column=choice.get("column")):
        tests[source_name(source)] = read_corpus(table, **choice)
    for other in others:
        name = source_name(other)
        tests[f"{name} ({len(tests) + 1})" if name in tests else name] = load_corpus(other, "test", **choice)
    if not tests:
        logger.warning("No test rows were given, so a tenth of the training rows are held out for the comparison.")
        train, tests["held-out rows"] = hold_out(data.train, seed=0)
        data = replace(data, train=train)
    for name, test in tests.items():
        usable, _ = usable_rows(test, name=name)
        if len(usable) > _MOST_TEST_ROWS:
            logger.warning("The repair is judged on a sample of %d rows of '%s'.", _MOST_TEST_ROWS, name)
        tests[name] = usable.sample(_MOST_TEST_ROWS, 0)
    return data, tests


def _recipe_for(pair: Pair, seed: int) -> Recipe:
    """Return the recipe under which the repaired pair reads texts, and means its scores, as this one does."""
    manifest = pair.manifest
    recipe = replace(_RECIPE, seed=seed, **settings_for_scoring(manifest))
    if not pair.networks.concept_head():  # A concept model with a top of its own cannot follow the target.
        return replace(recipe, concept_epochs=4)
    # Concepts that share the target's top hardly move, and these rows may hold too few of a rare one.
    return replace(recipe, concept_thresholds=dict(zip(manifest.concepts, manifest.thresholds[1:], strict=True)))


def plan_repair(
    audit: Path,
    train: str,
    open_llm: Callable[[], ChatModel] | None = None,
    *,
    model: str | None,
    pool: Sequence[str] | None,
    test: Sequence[str] | None,
    sentences: int,
    rows: int,
    seed: int,
    **choice: Unpack[ColumnChoice],
) -> Repair:
    lexicons, audited = read_audit(audit)
    record = audited.to_dict()
    concepts, mistakes = record["concepts"], set(record["mistake_fingerprints"])
    data = read_training_data(train, replace(_RECIPE, seed=seed), concepts=concepts, **choice)
    advice = f"{BRING_A_SAMPLE} From {ROWS_TO_LEARN[0]} such rows, `conceptx learn` may help."
    require_enough_rows((data.train + data.validation).toxic, *ROWS_TO_REPAIR, advice)
    data, tests = _read_tests(train, data, test or (), **choice)
    # The training rows taught the mistakes, and would dilute what new rows teach.
    candidates = load_pools(pool or (), **choice) or mine(data.train, data.sources[0])

    folder = audited_pair(audited, model, data.train.texts)
    pair = Pair.load(folder)
    checked = data.train.select(data.train.decided).sample(_CHECKED_ROWS, 0).scorable()
    require_both_sides(checked.toxic, score_texts(pair.scorer(), checked.texts).flagged)
    mixed = np.random.default_rng(seed).permutation(len(data.train))[:rows]
    if missing := [name for name in concepts if name not in data.train.concepts]:
        logger.warning("With no column in the data, these are model-labelled by the pair: %s.", ", ".join(missing))
        data = data.labelled_by(folder, concepts, mixed, rater_shares=pair.manifest.rater_shares)
    if open_llm:
        candidates += generate(open_llm(), lexicons, sentences)
    held_out = HeldOut(sum(tests.values(), data.validation).texts + load_suite().texts)
    recipe = _recipe_for(pair, seed)
    return Repair(folder, pair, recipe, lexicons, mistakes, data, mixed, candidates, sentences, tests, held_out)
