"""Read and check what a repair needs, before any training."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from conceptx_hub.adapting.repair.arms import training_order
from conceptx_hub.adapting.repair.generation import generate
from conceptx_hub.adapting.repair.pool import load_pools
from conceptx_hub.adapting.repair.repairing import REPAIR_RECIPE, Repair
from conceptx_hub.adapting.samples import require_enough_rows
from conceptx_hub.audit.behaviour import load_suite
from conceptx_hub.audit.lexicons import LEXICONS_FILE, Lexicons, load_lexicons
from conceptx_hub.audit.one_sided import BRING_A_SAMPLE
from conceptx_hub.audit.report import Audit
from conceptx_hub.checks import ROWS_TO_LEARN, ROWS_TO_REPAIR
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import ColumnChoice, load_corpus, read_corpus
from conceptx_hub.data.sources import find_split, source_name
from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.protocol import ChatModel
from conceptx_hub.modelling.fitting.lookup import pair_for
from conceptx_hub.modelling.training.data import TrainingData, hold_out, read_training_data
from conceptx_hub.modelling.training.model_labels import cache_folder
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest, shipped_as
from conceptx_hub.toxicity.networks.pair import Pair

logger = logging.getLogger(__name__)

_MOST_TEST_ROWS = 10_000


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
    tests = {name: test.scorable() for name, test in tests.items()}
    for name, test in tests.items():
        if not test.decided.any():
            raise ConceptXError(f"Every label in '{name}' is exactly 0.5, which is neither toxic nor harmless.")
        if test.decided.sum() > _MOST_TEST_ROWS:
            logger.warning("The arms are compared on a sample of %d rows of '%s'.", _MOST_TEST_ROWS, name)
    return data, {name: test.select(test.decided).sample(_MOST_TEST_ROWS, 0) for name, test in tests.items()}


def plan_repair(
    audit: Path,
    train: str,
    open_llm: Callable[[], ChatModel] | None,
    *,
    model: str | None,
    pool: Sequence[str] | None,
    test: Sequence[str] | None,
    hate: str | None,
    sentences: int,
    rows: int,
    folds: int | None,
    seed: int,
    **choice: Unpack[ColumnChoice],
) -> tuple[Pair, Repair]:
    """Return the pair that was audited, and all that its repair works from."""
    lexicons, audited = read_audit(audit)
    recipe, record = replace(REPAIR_RECIPE, seed=seed), audited.to_dict()
    concepts = record["concepts"]
    data = read_training_data(train, recipe, concepts=concepts, **choice)
    advice = f"{BRING_A_SAMPLE} From {ROWS_TO_LEARN[0]} such rows, `conceptx learn` may help."
    require_enough_rows((data.train + data.validation).toxic, ROWS_TO_REPAIR, advice)
    data, tests = _read_tests(train, data, test or (), **choice)
    candidates, suite = load_pools(pool or (), **choice), load_suite(hate)
    folder = audited_pair(audited, model, data.train.texts)
    pair = Pair.load(folder)
    if missing := [name for name in concepts if name not in data.train.concepts]:
        logger.warning("With no column in the data, these are model-labelled by the pair: %s.", ", ".join(missing))
        shared = training_order(data.train, seed)[:rows]
        data = data.labelled_by(folder, concepts, shared, rater_shares=pair.manifest.rater_shares)
    if open_llm:
        candidates += generate(open_llm(), lexicons, sentences)
    mistakes = set(record["mistake_fingerprints"])
    return pair, Repair(lexicons, mistakes, data, candidates, tests, suite, recipe, sentences, rows, folds)
