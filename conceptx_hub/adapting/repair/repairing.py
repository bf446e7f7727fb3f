"""Repair a pair: train it further on counter-examples, compare it with the original, and write it."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import Accelerator
from pyarrow import parquet

from conceptx_hub.adapting.comparing import Comparison, compare_models
from conceptx_hub.adapting.learning.forgetting import Sentences
from conceptx_hub.adapting.repair.inputs import Repair
from conceptx_hub.adapting.repair.mining import counter_examples
from conceptx_hub.adapting.repair.pool import Sentence, as_table
from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.audit.auditing import fingerprint
from conceptx_hub.audit.lexicons import LEXICONS_FILE, save_lexicons
from conceptx_hub.audit.samples import enough_rows
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.files import StoredFormat
from conceptx_hub.modelling.evaluation.quality import evaluate_scores
from conceptx_hub.modelling.training.checkpoint import checkpoint_folder
from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.modelling.training.loop import new_accelerator
from conceptx_hub.modelling.training.model_labels import PairLabeller
from conceptx_hub.modelling.training.pair_training import complete_pair, finish_run
from conceptx_hub.modelling.training.rows import CorpusRows, TrainingSet
from conceptx_hub.modelling.training.target import TrainedTarget, train_target
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.networks.models import scoring_tokenizer
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.policy import Policy

logger = logging.getLogger(__name__)

_FORMAT = StoredFormat("conceptx-repair", 2)
# Of each weight's change. Going only part of the way keeps what the pair knew, and most of what it learns.
_KEPT_SHARE = 0.6
_ROWS_TO_WATCH_LOSS = 48
_ROWS_FOR_A_THRESHOLD = 50


@dataclass(frozen=True)
class Judged:
    tests: dict[str, tuple[Comparison, list[str]]]  # Each with what to say about its rows.
    forgotten: str | None  # On the built-in sentences, which stand for the kinds and languages that the rows lack.


def rows_to_add(repair: Repair) -> list[Sentence]:
    scored = PairLabeller(repair.model).probabilities  # Cached, so that a resumed run draws the same rows.
    size, seed = repair.sentences, repair.recipe.seed
    return counter_examples(
        repair.lexicons, repair.pool, repair.held_out, lambda texts: scored(texts)[:, 0], size=size, seed=seed
    )


def as_corpus(sentences: Sequence[Sentence], train: Corpus) -> Corpus:
    typical = train.toxicity[train.toxic].mean()  # Keeps unrated toxic rows on the training labels' scale.
    labels = [one.toxic * typical if one.fraction is None else one.fraction for one in sentences]
    return Corpus([one.text for one in sentences], np.array(labels, dtype=float))


def _record(repair: Repair, summary: dict[str, Any]) -> dict[str, Any]:
    """Return what the repaired pair's card says of its training."""
    training = repair.pair.manifest.training | {"repair": summary | {"data": repair.data.describe()}}
    if not training.get("target_trained"):  # These describe a classifier that was left as it was.
        training = {key: value for key, value in training.items() if key not in ("fitted", "target_trained")}
    return training | ({"concept_labels": "model-labelled"} if repair.data.model_labelled else {})


def retrained(
    repair: Repair, rows: Corpus, summary: dict[str, Any], accelerator: Accelerator, work: Path
) -> tuple[Pair, dict[str, Any]]:
    """Train the pair on `rows`, or resume from `work`. Returns the new pair, and its figures on the validation rows."""
    pair, data, recipe = repair.pair, repair.data, repair.recipe
    old, concepts = pair.manifest, list(data.train.concepts)
    watched = data.validation.sample(_ROWS_TO_WATCH_LOSS, recipe.seed)
    tokenizer = scoring_tokenizer(pair.source.tokenizer(), read_as=recipe.read_as)
    examples = Examples(TrainingSet(concepts, CorpusRows(rows, concepts), watched), tokenizer, recipe)
    start = TrainedTarget(pair.source, pair.networks.concept_head(), summed_odds=old.summed_odds)
    # A plain classifier has more to learn here than to forget.
    kept_share = 1.0 if "fitted" in old.training else _KEPT_SHARE
    trained = train_target(start, examples, accelerator, work, kept_share=kept_share)

    whole = replace(data.training_set(recipe), flagging_concepts=old.flagging_concepts)
    examples = Examples(whole, pair.networks.tokenizer, recipe)
    new, scores = complete_pair(trained, examples, accelerator, work, _record(repair, summary))
    thresholds = new.manifest.thresholds
    if not enough_rows(data.validation.toxic, 0, _ROWS_FOR_A_THRESHOLD):
        thresholds = [old.thresholds[0], *thresholds[1:]]
        why = f"choosing one takes {_ROWS_FOR_A_THRESHOLD} validation rows of each class"
        logger.warning("The threshold stays %g: %s.", thresholds[0], why)
    kept: Any = {key: getattr(old, key) for key in ("added_concepts", "unnamed_concepts", "allows_swearing")}
    manifest = replace(new.manifest, thresholds=thresholds, **kept)
    return replace(new, manifest=manifest), evaluate_scores(replace(scores, manifest=manifest), whole.validation)


def _against_original(repair: Repair, repaired: Pair, policy: Policy | None, device: str) -> Judged:
    old = ToxicityExplainer(repair.pair.scorer(device), policy)
    new = ToxicityExplainer(repaired.scorer(device), policy and policy.for_another_model())
    compared = {}
    for name, test in repair.tests.items():
        comparison, notes = compare_models(test, old, new)
        if audited := sum(fingerprint(text) in repair.audited_mistakes for text in test.texts):
            notes.append(f"The sets came in part from {audited} of these rows, which flatters the repair.")
        compared[name] = comparison, notes
    sentences = Sentences.load(old.scorer.manifest.languages)
    return Judged(compared, sentences.forgotten(*(Verdicts.by(one, sentences.texts).flagged for one in (old, new))))


def repair_pair(repair: Repair, output: Path, policy: Policy | None = None) -> Judged | None:
    """Write the repaired pair into the new folder `output`. The same call resumes a run.

    Of several processes, only the one that wrote the pair returns how it did.
    """
    if not (added := rows_to_add(repair)):
        logger.warning("No row is short, clear and unlike the held-out ones, so no counter-examples are added.")
    rows = repair.data.train.select(repair.rows) + as_corpus(added, repair.data.train)
    summary = {
        "steps": -(-len(rows) // repair.recipe.batch_size),
        "added": dict(Counter(one.kind for one in added)),
        "sources": dict(Counter(one.source for one in added)),
    }
    accelerator = new_accelerator()
    repaired, figures = retrained(repair, rows, summary, accelerator, checkpoint_folder(output))
    judged = Judged({}, None)
    if accelerator.is_main_process:
        judged = _against_original(repair, repaired, policy, str(accelerator.device))

    def save(folder: Path) -> None:
        repaired.save(folder)
        results = {name: comparison.to_dict() for name, (comparison, _) in judged.tests.items()}
        _FORMAT.write(folder / "repair.json", summary | {"against_original": results, "forgotten": judged.forgotten})
        save_lexicons(folder / LEXICONS_FILE, repair.lexicons)
        parquet.write_table(as_table(added), folder / "augmented.parquet")

    return judged if finish_run(output, save, figures, accelerator) else None
