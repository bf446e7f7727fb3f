"""Run the paper's five-fold protocol on Civil Comments: its lexicon-free arm, ours and the control.

    python -m benchmarks.folds DATA --output FOLDER

FOLDER is the one that `python -m benchmarks.repair --trained-on wikipedia` wrote. That audit gives the sets, and that
classifier, which never saw these rows, ranks the counter-examples. Each arm is a small encoder, trained from the start
on four folds. The pool is the audited rows, and the training rows that are in no fold. The same command resumes.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.paper.arms import arm_corpora, compare, print_arms, toxicity_by, without_words
from benchmarks.plain_classifier import BASE, RECIPE
from conceptx_hub.adapting.repair.inputs import read_audit
from conceptx_hub.adapting.repair.mining import Toxicity, counter_examples
from conceptx_hub.adapting.repair.pool import HeldOut, Sentence, load_pools, mine
from conceptx_hub.audit.lexicons import Lexicons
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.modelling.training.calibration import verdict_threshold
from conceptx_hub.modelling.training.examples import Examples
from conceptx_hub.modelling.training.loop import new_accelerator
from conceptx_hub.modelling.training.rows import CorpusRows, TrainingSet
from conceptx_hub.modelling.training.target import TrainedTarget, train_target
from conceptx_hub.toxicity.networks.models import scoring_tokenizer
from conceptx_hub.toxicity.networks.target import Target

FOLDS, ROWS, VALIDATION_ROWS, WATCHED_ROWS, SENTENCES = 5, 4000, 600, 48, 500
ONE_EPOCH = replace(RECIPE, epochs=1)


def verdicts(base: Target, train: Corpus, validation: Corpus, texts: list[str], work: Path) -> np.ndarray:
    """Train a bare classifier, as the paper's are, and flag texts from the threshold that the validation rows set."""
    training_set = TrainingSet([], CorpusRows(train, []), validation.sample(WATCHED_ROWS, 0))
    examples, accelerator = Examples(training_set, scoring_tokenizer(base.tokenizer()), ONE_EPOCH), new_accelerator()
    target = train_target(TrainedTarget(base), examples, accelerator, work).target
    to_choose, to_judge = np.split(
        toxicity_by(target, validation.texts + texts, ONE_EPOCH, accelerator), [len(validation)]
    )
    return to_judge >= verdict_threshold(to_choose, validation)


def cross_validate(
    base: Target,
    rows: Corpus,
    validation: Corpus,
    lexicons: Lexicons,
    pool: list[Sentence],
    toxicity: Toxicity,
    work: Path,
) -> dict[str, np.ndarray]:
    """Return each arm's verdict on each row while its fold was held out."""
    fold_of = np.random.default_rng(0).permutation(len(rows)) % FOLDS
    flags = {arm: np.zeros(len(rows), dtype=bool) for arm in ("control", "paper", "ours")}
    for fold in range(FOLDS):
        held, rest = rows.select(fold_of == fold), rows.select(fold_of != fold)
        guard = HeldOut(held.texts + validation.texts)
        added = {
            "control": [],
            "paper": without_words(lexicons, pool + mine(rest, "civil_comments"), guard, size=SENTENCES, seed=0),
            "ours": counter_examples(lexicons, pool, guard, toxicity, size=SENTENCES, seed=0),
        }
        for arm, train in arm_corpora(rest, added, rows=len(rest), seed=0).items():
            flags[arm][fold_of == fold] = verdicts(base, train, validation, held.texts, work / f"fold-{fold}" / arm)
    return flags


def main(data: Path, output: Path) -> None:
    corpus = load_corpus(data / "civil_comments", "train")
    corpus = Corpus(corpus.texts, corpus.toxicity).select(corpus.decided)
    order = np.random.default_rng(0).permutation(len(corpus))
    rows, validation = corpus.select(order[:ROWS]), corpus.select(order[-VALIDATION_ROWS:])
    lexicons, _ = read_audit(output / "wikipedia" / "audit")
    pool = mine(corpus.select(order[ROWS:-VALIDATION_ROWS]), "spare rows") + load_pools([output / "audit.parquet"])
    miner = Target(str(output / "wikipedia" / "classifier"))
    toxicity = partial(toxicity_by, miner, recipe=ONE_EPOCH, accelerator=new_accelerator())
    flags = cross_validate(Target(BASE), rows, validation, lexicons, pool, toxicity, output / "folds")
    print_arms("cross-validation", compare(rows, lexicons, flags))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    main(arguments.data, arguments.output)
