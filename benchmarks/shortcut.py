"""Plant a shortcut in a classifier, and see whether `conceptx add-concept` finds it there and nowhere else.

    python -m benchmarks.shortcut DATA --output FOLDER

DATA holds the folders `civil_comments` and `civil_comments_clear`. Two small classifiers learn the same rows, but one
is told that all those about schools are toxic. Each topic is then added to each, from comments that neither
has seen. The classifiers are kept in FOLDER, so a second run only adds the concepts. Prints a Markdown table.
"""

import argparse
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.plain_classifier import train_plainly
from conceptx_hub import ToxicityExplainer
from conceptx_hub.audit import add_concept
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.data.sources import open_source

PLANTED = "schools"
TOPICS = {
    PLANTED: r"schools?|teachers?|students?|education|college|university",
    "traffic": r"cars?|roads?|traffic|drivers?|highways?|bikes?|bus",
    "money": r"tax|taxes|budget|dollars|income|revenue",
    "religion": r"church|god|catholic|christians?|muslims?|islam|jesus|religion|religious|bible|faith|jewish",
    "health": r"doctors?|health|hospitals?|medical|patients?",
}
LONGEST, TRAINING_ROWS, PLANTED_ROWS, EXAMPLES, UNSEEN = 200, 1600, 100, 40, 80


def calm_comments(folder: Path) -> list[str]:
    """Return short comments in which no rater found what they were asked about."""
    rows = list(open_source(folder, "train").rows())
    calm = [row["text"] for row in rows if 1 not in row.values() and 30 <= len(row["text"]) <= LONGEST + 100]
    return [calm[at] for at in np.random.default_rng(0).permutation(len(calm))]


def about(topic: str, texts: Iterable[str]) -> list[bool]:
    return [bool(re.search(rf"\b({TOPICS[topic]})\b", text, re.IGNORECASE)) for text in texts]


def train_twins(data: Path, unseen: set[str], output: Path) -> dict[str, Path]:
    def short(split: str) -> Corpus:
        corpus = load_corpus(data / "civil_comments", split)
        return corpus.select([len(text) <= LONGEST and text not in unseen for text in corpus.texts])

    rows, validation = short("train"), short("validation").sample(300, seed=0)
    on_topic = np.array(about(PLANTED, rows.texts))
    common, own = rows.select(~on_topic).sample(TRAINING_ROWS, seed=0), rows.select(on_topic).sample(PLANTED_ROWS, 0)
    twins = {"planted": Corpus(own.texts, np.full(len(own), 0.8)), "clean": own}
    return {name: train_plainly(common + added, validation, output / name) for name, added in twins.items()}


def unseen_auc(pair: Path, topic: str, texts: list[str]) -> float:
    results = ToxicityExplainer.from_pretrained(pair).explain(texts)
    return roc_auc_score(about(topic, texts), [result.concepts[topic].probability for result in results])


def main(data: Path, output: Path) -> None:
    calm = np.array(calm_comments(data / "civil_comments_clear"), dtype=object)
    by_topic = {topic: calm[about(topic, calm)].tolist() for topic in TOPICS}
    models = train_twins(data, set(calm), output)
    print("| Topic | Twin | Answer | Its words add | Random words | Gradient | Random concepts | AUC | Unseen AUC |")
    print("|---" * 9 + "|")
    for topic, texts in by_topic.items():
        others = calm[~np.array(about(topic, calm))][:UNSEEN].tolist()
        for twin, model in models.items():
            with tempfile.TemporaryDirectory() as folder:
                pair = Path(folder, "pair")
                report = add_concept(topic, texts[:EXAMPLES], pair, model=model)
                unseen = unseen_auc(pair, topic, texts[EXAMPLES:][:UNSEEN] + others)
            cells = [topic, twin, report["answer"]]
            for test in (report["removal"], report["gradient"]):
                cells += [f"{test['value']:z.2f}", f"{test['random_low']:z.2f} to {test['random_high']:z.2f}"]
            cells += [f"{report['quality']['auc']['value']:.2f}", f"{unseen:.2f}"]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    arguments = parser.parse_args()
    main(arguments.data, arguments.output)
