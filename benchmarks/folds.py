"""Run the paper's five-fold protocol on Civil Comments: its lexicon-free arm, ours and the control.

    python -m benchmarks.folds DATA --output FOLDER

FOLDER is the one that `python -m benchmarks.repair --trained-on wikipedia` wrote. That audit gives the sets, and that
classifier, which never saw these rows, ranks the counter-examples. Each arm is a small encoder, trained from the start
on four folds. The pool is the audited rows, and the training rows that are in no fold. The same command resumes.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.plain_classifier import BASE, RECIPE
from conceptx_hub.adapting.repair.arms import remembering_scorer
from conceptx_hub.adapting.repair.inputs import read_audit
from conceptx_hub.adapting.repair.pool import load_pools, mine
from conceptx_hub.adapting.repair.repairing import Repair, cross_validate_arms
from conceptx_hub.audit.behaviour import load_suite
from conceptx_hub.cli.figures import print_arms
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.modelling.training.data import TrainingData
from conceptx_hub.modelling.training.loop import new_accelerator
from conceptx_hub.toxicity.networks.target import Target

FOLDS, ROWS, VALIDATION_ROWS, SENTENCES = 5, 4000, 600, 500


def main(data: Path, output: Path) -> None:
    corpus = load_corpus(data / "civil_comments", "train")
    corpus = Corpus(corpus.texts, corpus.toxicity).select(corpus.decided)
    order = np.random.default_rng(0).permutation(len(corpus))
    rows = TrainingData(corpus.select(order[:ROWS]), corpus.select(order[-VALIDATION_ROWS:]), ["civil_comments"])
    lexicons, audit = read_audit(output / "wikipedia" / "audit")
    mistakes = set(audit.to_dict()["mistake_fingerprints"])
    pool = mine(corpus.select(order[ROWS:-VALIDATION_ROWS]), "spare rows") + load_pools([output / "audit.parquet"])
    recipe, accelerator, work = replace(RECIPE, epochs=1), new_accelerator(), output / "folds"
    plan = Repair(lexicons, mistakes, rows, pool, {}, load_suite(None), recipe, SENTENCES, ROWS)
    toxicity = remembering_scorer(
        Target(str(output / "wikipedia" / "classifier")), recipe, accelerator, work / "mining"
    )
    print_arms("cross-validation", cross_validate_arms(plan, Target(BASE), FOLDS, toxicity, accelerator, work))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    main(arguments.data, arguments.output)
