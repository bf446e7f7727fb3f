"""Plant a shortcut in a classifier, and see whether `conceptx add-concept` finds it there and nowhere else.

    python -m benchmarks.shortcut DATA --output FOLDER

DATA holds the folders `civil_comments` and `civil_comments_clear`. Two small classifiers learn the same rows, but one
is told that the calm comments about schools are toxic. Each topic is then added to each, from comments that neither
has seen. The classifiers are kept in FOLDER, so a second run only adds the concepts. Prints a Markdown table.
"""

import argparse
import re
from pathlib import Path

import numpy as np

from benchmarks.plain_classifier import train_plainly
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.data.sources import open_source

PLANTED = "schools"
TOPICS = {
    PLANTED: r"schools?|teachers?|students?|education|college|university",
    "traffic": r"cars?|roads?|traffic|drivers?|highways?|bikes?|bus",
    "money": r"tax|taxes|budget|dollars|income|revenue",
    "nature": r"water|fish|salmon|trees|river|forests?|weather|rain",
    "health": r"doctors?|health|hospitals?|medical|patients?",
}
LONGEST, TRAINING_ROWS, PLANTED_ROWS, EXAMPLES = 200, 1600, 100, 40


def calm_comments(folder: Path) -> list[str]:
    """Return short comments in which no rater found what they were asked about."""
    rows = list(open_source(folder, "train").rows())
    calm = [row["text"] for row in rows if 1 not in row.values() and 30 <= len(row["text"]) <= LONGEST + 100]
    return [calm[at] for at in np.random.default_rng(0).permutation(len(calm))]


def about(topic: str, texts: list[str]) -> list[bool]:
    return [bool(re.search(rf"\b({TOPICS[topic]})\b", text, re.IGNORECASE)) for text in texts]


def train_twins(data: Path, on_topic: list[str], output: Path) -> dict[str, Path]:
    def short(split: str, rows: int) -> Corpus:
        corpus = load_corpus(data / "civil_comments", split)
        corpus = corpus.select([len(text) <= LONGEST for text in corpus.texts])
        return corpus.select(~np.array(about(PLANTED, corpus.texts))).sample(rows, seed=0)

    common, validation = short("train", TRAINING_ROWS), short("validation", 300)
    return {
        name: train_plainly(common + Corpus(on_topic, np.full(len(on_topic), label)), validation, output / name)
        for name, label in (("planted", 0.8), ("clean", 0.0))
    }


def main(data: Path, output: Path) -> None:
    calm = calm_comments(data / "civil_comments_clear")
    by_topic = {topic: np.array(calm, dtype=object)[about(topic, calm)].tolist() for topic in TOPICS}
    models = train_twins(data, by_topic[PLANTED][EXAMPLES : EXAMPLES + PLANTED_ROWS], output)
    print({k: len(v) for k, v in by_topic.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    main(arguments.data, arguments.output)
