"""Train a classifier plainly, audit it on Civil Comments, repair it, and compare the arms on rows that nobody saw.

    python -m benchmarks.repair DATA --output FOLDER --trained-on wikipedia|civil_comments

DATA holds the folders `civil_comments`, `civil_comments_clear`, `wikipedia` and `surge`. The classifier learns one of
the two sets. The repair's pool is the audited rows, and Civil Comments' training rows if the classifier did not learn
them. The same command resumes from FOLDER.
"""

import argparse
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.paper.arms import arm_corpora, compare, print_arms, without_words
from benchmarks.plain_classifier import train_plainly
from conceptx_hub import ToxicityExplainer
from conceptx_hub.adapting.repair.inputs import Repair, plan_repair
from conceptx_hub.adapting.repair.mining import shuffled
from conceptx_hub.adapting.repair.pool import mine
from conceptx_hub.adapting.repair.repairing import retrained, rows_to_add
from conceptx_hub.adapting.verdicts import Verdicts
from conceptx_hub.audit import audit_classifier
from conceptx_hub.audit.behaviour import load_suite
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.data.writers import write_table
from conceptx_hub.files import write_json
from conceptx_hub.modelling.training.loop import new_accelerator
from conceptx_hub.toxicity.networks.pair import Pair

SETS = ("wikipedia", "civil_comments")
TRAINING_ROWS, VALIDATION_ROWS = 6000, 600
SENTENCES, MIXED_ROWS = 1000, 1500  # As in `conceptx repair`.


def save(corpus: Corpus, path: Path) -> Path:
    rows = ({"text": text, "label": label} for text, label in zip(corpus.texts, corpus.toxicity, strict=True))
    write_table(path, {"text": None, "label": "float64"}, rows)
    return path


def training_rows(folder: Path) -> tuple[Corpus, Corpus]:
    """Split a set's training rows into those to learn and those to hold out."""
    rows = load_corpus(folder, "train")
    order = np.random.default_rng(0).permutation(len(rows))
    return rows.select(order[VALIDATION_ROWS:]), rows.select(order[:VALIDATION_ROWS])


def agreed_rows(data: Path) -> dict[str, Corpus]:
    """Deal out the Civil Comments that most raters, or none, found toxic, and that no classifier here trains on."""
    ordinary, clear = data / "civil_comments", data / "civil_comments_clear"
    spare = load_corpus(clear, "train")
    fifth = np.array([zlib.crc32(text.encode()) % 5 for text in spare.texts])
    parts = {
        "audit": spare.select(fifth == 0) + load_corpus(ordinary, "validation") + load_corpus(clear, "validation"),
        # For the arms' thresholds, and the repair's settings.
        "development": spare.select(fifth == 1) + training_rows(ordinary)[1],
        "agreed": spare.select(fifth > 1)
        + load_corpus(ordinary, "test")
        + load_corpus(clear, "test")
        + load_corpus(ordinary / "extra_toxicity_only.parquet", "test"),
    }
    return {name: part.select(part.clear_cut) for name, part in parts.items()}


def compare_arms(repair: Repair, rows: int, work: Path) -> dict[str, Any]:
    """Train each arm as `conceptx repair` would, and judge it by the verdicts that its users would get."""
    train, seed, held_out = repair.data.train, repair.recipe.seed, repair.held_out
    ours, sources = rows_to_add(repair), [*repair.pool, *mine(train, repair.data.sources[0])]
    added = {
        "control": [],
        "paper": without_words(repair.lexicons, sources, held_out, size=repair.sentences, seed=seed),
        "pool": shuffled(repair.pool, held_out, len(ours), seed),
        "ours": ours,
    }
    suite, accelerator = load_suite(), new_accelerator()
    tests = repair.tests | {"behaviour suite": Corpus(suite.texts, suite.toxic * 1.0)}

    def flags_of(pair: Pair) -> dict[str, np.ndarray]:
        explainer = ToxicityExplainer(pair.scorer())
        return {title: Verdicts.by(explainer, test.texts, title).flagged for title, test in tests.items()}

    flags = {"original": flags_of(repair.pair)}
    for arm, corpus in arm_corpora(train, added, rows=rows, seed=seed).items():
        flags[arm] = flags_of(retrained(repair, corpus, {}, accelerator, work / arm)[0])
    return {
        title: compare(test, repair.lexicons, {arm: own[title] for arm, own in flags.items()})
        for title, test in tests.items()
    }


def main(data: Path, output: Path, trained_on: str) -> None:
    work = output / trained_on
    agreed = agreed_rows(data)
    files = {name: save(agreed[name], output / f"{name}.parquet") for name in ("audit", "agreed")}
    train, validation = training_rows(data / trained_on)
    model = train_plainly(train.sample(TRAINING_ROWS, 0), validation, work / "classifier")
    save(train, work / "data" / "train.parquet")
    # Every arm, the control too, gets its threshold on the kind of comment that it is judged on.
    save(agreed["development"], work / "data" / "validation.parquet")

    if not (audit := work / "audit").exists():
        audit_classifier(files["audit"], model=model, progress=True).save(audit)
    pool, tests = [str(files["audit"])], [str(files["agreed"]), str(data / "surge" / "toxicity_en.csv")]
    if trained_on == "wikipedia":
        pool.append(str(data / "civil_comments"))
        tests.append(str(data / "wikipedia"))
    if not (report := work / "arms.json").exists():
        settings = {"sentences": SENTENCES, "rows": MIXED_ROWS, "seed": 0}
        repair = plan_repair(audit, str(work / "data"), model=str(model), pool=pool, test=tests, **settings)
        write_json(report, compare_arms(repair, MIXED_ROWS, work / "arms"))
    for title, test in json.loads(report.read_text()).items():
        print_arms(title, test)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--trained-on", choices=SETS, required=True)
    arguments = parser.parse_args()
    main(arguments.data, arguments.output, arguments.trained_on)
