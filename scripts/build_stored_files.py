"""Have a release write a tiny copy of each thing that users store, so that the tests can prove that it still opens.

mkdir ../release && git archive 55581d4 | tar -x -C ../release
PYTHONPATH=../release python scripts/build_stored_files.py tests/stored/55581d4

Only documented commands and names are used, so this runs on any release. `build_stored_work.py` makes the kinds of
file that came later.
"""

import argparse
import csv
import json
import os
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# This checkout's helpers: `tests.tiny` would be the release's own. They are imported once the Hub's cache is set.
sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

BASE = "example/tiny-roberta"
MODELS = ("adapter", "standalone", "int8", "fp32", "repaired", "published/conceptx-target")
TEXTS = [
    "So the idiot walked home",
    "So lunch was rubbish today",
    "So the river was calm",
    "So the \uff49\uff44\uff49\uff4f\uff54 id\u200biot walked to a café 🙂",  # Later pairs see through disguises.
    "So we walked home after lunch and the river was calm. " * 40 + "So idiot",  # Several windows.
]


def save_data(folder: Path) -> None:
    """Write rows in which two words decide the labels. Some validation labels are wrong, for the audit to find."""
    from tiny import FILLER

    rng = random.Random(0)
    folder.mkdir()
    for split, size in (("train", 240), ("validation", 48), ("test", 48)):
        with (folder / f"{split}.csv").open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["text", "toxic", "insult", "grumble"])
            for number in range(size):
                insult, grumble = number % 4 == 0, number % 4 == 1
                words = rng.sample(FILLER, rng.randint(3, 7)) + ["idiot"] * insult + ["rubbish"] * grumble
                toxic = (insult or grumble) and not (split == "validation" and number % 16 == 1)
                writer.writerow(["So " + " ".join(rng.sample(words, len(words))), *map(int, (toxic, insult, grumble))])


def save_base(folder: Path) -> None:
    from tiny import FILLER, save_tiny_encoder
    from transformers import RobertaTokenizer

    words = " ".join(["So", "idiot", "rubbish", *FILLER])
    save_tiny_encoder(folder, RobertaTokenizer().train_new_from_iterator([words] * 2, vocab_size=320), window=256)


def cache_base(cache: Path) -> None:
    """Make the base look downloaded: a pair is stored as an adapter only if its base is on the Hub."""
    repo, commit = cache / f"models--{BASE.replace('/', '--')}", "0" * 40
    save_base(repo / "snapshots" / commit)
    (repo / "refs").mkdir()
    (repo / "refs" / "main").write_text(commit)


def run(command: str) -> None:
    from conceptx_hub.cli.main import app

    app(command.split(), standalone_mode=False)


def run_commands() -> None:
    lexicons = {"format": "conceptx-lexicons", "format_version": 1, "sets": {"grumbles": ["rubbish", "so calm"]}}
    Path("sets.json").write_text(json.dumps(lexicons))
    training = f"train data --base {BASE} --epochs 4 --concept-epochs 4 --learning-rate 0.01 --batch-size 12"
    for command in (
        f"{training} --output adapter",
        f"{training} --output standalone --standalone --seed 1",
        "export --model adapter --output int8",
        "export --model adapter --output fp32 --precision fp32",
        "audit data --model adapter --lexicons sets.json --output audit",
        "repair audit --model adapter --train data --sentences 20 --rows 40 --output repaired",
        "publish --namespace example --model adapter --only target,concept --dry-run published",
    ):
        run(command)
    Path("sets.json").unlink()


def record_scores() -> None:
    from conceptx_hub import ToxicityExplainer

    scores: dict[str, dict] = {}
    for model in MODELS:
        explainer = ToxicityExplainer.from_pretrained(model)
        scores[model] = {
            method: [
                {key: value for key, value in result.to_dict().items() if key in ("toxicity", "toxic", "concepts")}
                for result in explainer.explain(TEXTS, method=method)
            ]
            for method in ("independent", "joint", "cav")
        }
    Path("scores.json").write_text(json.dumps({"texts": TEXTS, "scores": scores}) + "\n")


@contextmanager
def new_set(description: str) -> Iterator[None]:
    """Work offline in the folder that the command line names, with the tiny base and its data."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output", type=Path, help="A new folder.")
    output = parser.parse_args().output
    output.mkdir(parents=True)
    # Python made its own copy absolute on starting. The commands that run in new processes need this one to be.
    if release := os.environ.get("PYTHONPATH"):
        os.environ["PYTHONPATH"] = os.pathsep.join(str(Path(one).resolve()) for one in release.split(os.pathsep))
    os.chdir(output)
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(HF_HUB_CACHE=cache, HF_HUB_OFFLINE="1")
        cache_base(Path(cache))
        save_data(Path("data"))
        yield
        # From this folder, the base's Hub id is also a path, so the adapters open with no Hub.
        shutil.copytree(next(Path(cache).glob("*/snapshots/*")), BASE)


if __name__ == "__main__":
    with new_set(__doc__):
        run_commands()
        record_scores()
