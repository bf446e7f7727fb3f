"""Experiments on a repair. Its arms start alike and take the same steps, and differ only in the rows that they add.

control  adds nothing.
paper    adds toxic sentences that hold no word of a set.
pool     adds real comments, drawn with no regard for words or mistakes.
ours     adds the counter-examples that `conceptx repair` does.
"""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from conceptx_hub.adapting.repair.augment import Chooser, written_sentences
from conceptx_hub.adapting.repair.pool import LONGEST, HeldOut, Sentence
from conceptx_hub.adapting.repair.repairing import as_corpus
from conceptx_hub.audit.lexicons import Lexicons, all_words, find_words
from conceptx_hub.cli.figures import print_table
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.evaluation.metrics import Statistic, change, estimate, f1, macro_f1
from conceptx_hub.modelling.training.recipes import Recipe
from conceptx_hub.progress import progress_bar
from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.networks.models import scoring_tokenizer
from conceptx_hub.toxicity.networks.target import Target, verdict_weights
from conceptx_hub.toxicity.networks.torch_backend import tensor_batches
from conceptx_hub.toxicity.scoring.preparation import prepare

logger = logging.getLogger(__name__)


def without_words(
    lexicons: Lexicons, pool: Sequence[Sentence], held_out: HeldOut, *, size: int, seed: int
) -> list[Sentence]:
    """Return the paper's sentences: `size` toxic ones that hold no word of a set."""
    chooser = Chooser(size, held_out, np.random.default_rng(seed))
    toxic = [sentence for sentence in [*written_sentences(chooser.rng), *pool] if sentence.toxic]
    found = find_words((sentence.text for sentence in toxic), all_words(lexicons))
    chooser.add("toxic_without_words", (sentence for sentence, held in zip(toxic, found, strict=True) if not held))
    if len(chooser.chosen) < size:
        logger.warning("Only %d of %d toxic sentences without the words were found.", len(chooser.chosen), size)
    return list(chooser.chosen.values())


def arm_corpora(train: Corpus, added: Mapping[str, Sequence[Sentence]], *, rows: int, seed: int) -> dict[str, Corpus]:
    """Return equally long training sets, given each arm's sentences. Each fills up from the same shuffled rows.

    The arm with the most sentences sees `rows` of them. The others see more, in place of the sentences that they lack,
    and get short rows first, so that every arm reads about as much text.
    """
    total = min(rows, len(train)) + max(map(len, added.values()))
    order = np.random.default_rng(seed).permutation(len(train)).tolist()
    order = np.resize(order[:rows] + sorted(order[rows:], key=lambda row: len(train.texts[row]) > LONGEST), total)
    return {arm: train.select(order[: total - len(extra)]) + as_corpus(extra, train) for arm, extra in added.items()}


@torch.no_grad()
def toxicity_by(target: Target, texts: list[str], recipe: Recipe, accelerator: Accelerator) -> np.ndarray:
    """Score with a bare classifier, in training's precision, and a long text in plain windows."""
    model = target.merged().to(accelerator.device)
    tokenizer = scoring_tokenizer(target.tokenizer(), read_as=recipe.read_as)
    verdict = verdict_weights(model.config, target.toxic_label)
    encoder = tokenizer.backend_tokenizer
    windows = [
        (row, ids) for row, text in enumerate(texts) for one in prepare(encoder, text, recipe) for ids in one.windows
    ]
    batches = list(tensor_batches([ids for _, ids in windows], tokenizer.pad_token_id, accelerator.device, 2048))
    logits = np.full(len(texts), -np.inf)
    for batch, ids, mask in progress_bar(batches, label="Scoring"):
        with accelerator.autocast():
            output = model(ids, mask).logits
        np.maximum.at(logits, [windows[at][0] for at in batch], (output.float().cpu() @ verdict).numpy())
    return sigmoid(logits)


def _fewer(errors: np.ndarray, control_errors: np.ndarray) -> Statistic:
    return lambda weights: 1 - (weights @ errors) / (weights @ control_errors)


def compare(test: Corpus, lexicons: Lexicons, flags: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Report each arm's F1 on all rows, and its errors on the rows that hold a word of a set, beside the control's."""
    toxic, rows, control = test.toxic, len(test), flags["control"]
    holds_words = np.array([bool(words) for words in find_words(test.texts, all_words(lexicons))])
    control_errors = (control != toxic)[holds_words]
    arms: dict[str, Any] = {}
    for name, flagged in flags.items():
        errors = (flagged != toxic)[holds_words]
        arms[name] = {
            "f1": estimate(f1(toxic, flagged), rows),
            "macro_f1": estimate(macro_f1(toxic, flagged), rows),
            "false_positives": int((flagged & ~toxic).sum()),
            "false_negatives": int((~flagged & toxic).sum()),
            "errors_with_words": int(errors.sum()),
        }
        if name != "control":
            arms[name]["f1_change"] = estimate(change(f1(toxic, control), f1(toxic, flagged)), rows)
            arms[name]["fewer_errors_with_words"] = estimate(_fewer(errors, control_errors), len(errors))
    return {"rows": rows, "rows_with_words": int(holds_words.sum()), "arms": arms}


def print_arms(title: str, test: dict[str, Any]) -> None:
    arms = test["arms"]
    rows = ([key.replace("_", " "), *(arm.get(key, "") for arm in arms.values())] for key in arms["ours"])
    print_table(f"{title}: {test['rows']} rows, {test['rows_with_words']} with a word of a set", ["", *arms], rows)
