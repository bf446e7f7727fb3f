"""Train a classifier plainly, audit it on Civil Comments, repair it, and compare the arms on rows that nobody saw.

    python -m benchmarks.repair DATA --output FOLDER --trained-on wikipedia|civil_comments

DATA holds the folders `civil_comments`, `civil_comments_clear`, `wikipedia` and `surge`. The classifier learns one of
the two sets. The repair's pool is the audited rows, and Civil Comments' training rows if the classifier did not learn
them. The same command resumes from FOLDER.
"""

import argparse
import json
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np

from benchmarks.plain_classifier import train_plainly
from conceptx_hub.cli.figures import print_comparison
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.data.writers import write_table

SETS = ("wikipedia", "civil_comments")
TRAINING_ROWS, VALIDATION_ROWS = 6000, 600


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


def conceptx(*arguments: object, output: Path) -> None:
    if not output.exists():
        subprocess.run([sys.executable, "-m", "conceptx_hub", *map(str, arguments), "--output", output], check=True)


def main(data: Path, output: Path, trained_on: str) -> None:
    work = output / trained_on
    agreed = agreed_rows(data)
    files = {name: save(agreed[name], output / f"{name}.parquet") for name in ("audit", "agreed")}
    train, validation = training_rows(data / trained_on)
    model = train_plainly(train.sample(TRAINING_ROWS, 0), validation, work / "classifier")
    save(train, work / "data" / "train.parquet")
    # Every arm, the control too, gets its threshold on the kind of comment that it is judged on.
    save(agreed["development"], work / "data" / "validation.parquet")

    conceptx("audit", files["audit"], "--model", model, output=work / "audit")
    options = ["--model", model, "--train", work / "data", "--pool", files["audit"]]
    options += ["--test", files["agreed"], "--test", data / "surge" / "toxicity_en.csv"]
    if trained_on == "wikipedia":
        options += ["--pool", data / "civil_comments", "--test", data / "wikipedia"]
    if (report := work / "repaired" / "repair.json").exists():
        print_comparison(json.loads(report.read_text()))
    conceptx("repair", work / "audit", *options, output=report.parent)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--trained-on", choices=SETS, required=True)
    arguments = parser.parse_args()
    main(arguments.data, arguments.output, arguments.trained_on)
