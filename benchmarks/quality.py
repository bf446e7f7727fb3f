"""Measure pairs beside Detoxify and a trivial baseline, on the same human-labelled rows.

DATA is the folder of datasets that docs/training.md describes.
"""

import argparse
import hashlib
import re
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from conceptx_hub import ToxicityExplainer
from conceptx_hub.audit.behaviour import load_suite
from conceptx_hub.audit.written import identity_words
from conceptx_hub.data.labels import PAPER_CONCEPTS, parse_label
from conceptx_hub.data.sources import open_source
from conceptx_hub.display import with_interval
from conceptx_hub.files import atomic_file
from conceptx_hub.toxicity.evaluation import kinds, metrics
from conceptx_hub.toxicity.evaluation.record import record_evaluation
from conceptx_hub.toxicity.manifest import MANIFEST_FILE
from conceptx_hub.toxicity.scores import score_texts

DETOXIFY = "unitary/toxic-bert"
BASELINE = "word list"
_DETOXIFY_LABELS = ("toxic", "obscene", "threat", None, "insult", "identity_hate")  # It has no sexual content.
_INSULT, _IDENTITY = PAPER_CONCEPTS.index("insult"), PAPER_CONCEPTS.index("identity_attack")
_SHORT = 140
_SWEARING = re.compile(r"fuck|shit|\bdamn", re.IGNORECASE)
_RUDE = re.compile(r"fuck|shit|bitch|idiot|stupid|moron|dumb|fool|scum|loser|pathetic|hate|kill", re.IGNORECASE)
_PERSON = re.compile(r"\b(you|your|u|he|she|they|him|her|them|people|bitch|cunt|off)\b", re.IGNORECASE)
_GROUP = re.compile(rf"\b({'|'.join(sorted(identity_words()))})\b", re.IGNORECASE)


@dataclass(frozen=True)
class Answers:
    toxicity: np.ndarray
    flagged: np.ndarray
    probabilities: np.ndarray  # [rows, concepts], as are the next two
    present: np.ndarray
    ranking: np.ndarray

    def __getitem__(self, rows: slice) -> "Answers":
        return Answers(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def at_one_half(cls, outputs: np.ndarray) -> "Answers":
        return cls(outputs[:, 0], outputs[:, 0] >= 0.5, outputs[:, 1:], outputs[:, 1:] >= 0.5, outputs[:, 1:])


def answer(model: str, texts: list[str]) -> Answers:
    if model == BASELINE:  # A rude word makes an insult, and the name of a group an identity attack.
        outputs = np.zeros((len(texts), 6))
        for output, words in ((1, _SWEARING), (1 + _INSULT, _RUDE), (1 + _IDENTITY, _GROUP)):
            outputs[:, output] = [bool(words.search(text)) for text in texts]
        outputs[:, 0] = outputs[:, 1 + _INSULT]
        return Answers.at_one_half(outputs)
    if model == DETOXIFY:
        from transformers import pipeline

        order = np.argsort([len(text) for text in texts])
        found = pipeline("text-classification", model, top_k=None)(
            [texts[at] for at in order], batch_size=16, truncation=True
        )
        by_label = [{one["label"]: one["score"] for one in row} for row in found]
        outputs = np.array([[row.get(label, 0.0) for label in _DETOXIFY_LABELS] for row in by_label])
        return Answers.at_one_half(outputs[order.argsort()])
    scores = score_texts(ToxicityExplainer.from_pretrained(model), texts, progress=True)
    present = scores.probabilities >= scores.manifest.thresholds
    return Answers(scores.toxicity, scores.flagged, scores.probabilities[:, 1:], present[:, 1:], scores.contributions)


def kept_answer(model: str, texts: list[str], folder: Path | None) -> Answers:
    """Return a model's answers, from `folder` if an earlier run left them there."""
    if folder is None:
        return answer(model, texts)
    manifest = Path(model, MANIFEST_FILE)
    run = repr((model, manifest.exists() and manifest.read_text(), texts))
    path = folder / f"{hashlib.sha256(run.encode()).hexdigest()[:16]}.npz"
    if not path.exists():
        found = answer(model, texts)
        with atomic_file(path) as draft:
            np.savez(draft, **vars(found))
    return Answers(**np.load(path))


def read(source: Path, split: str, *columns: str) -> tuple[np.ndarray, np.ndarray]:
    rows = list(open_source(source, split).rows())
    labels = [[parse_label(row[column]) for column in columns] for row in rows]
    return np.array([row["text"] for row in rows], dtype=object), np.array(labels)


def load_sets(data: Path, split: str) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return each set's texts and labels. Surge and the suite have no validation rows, so tuning never sees them."""
    sets = {"civil": read(data / "civil_comments", split, "toxicity", *PAPER_CONCEPTS)}
    texts, shares = read(data / "civil_comments_clear", split, *PAPER_CONCEPTS)
    one_kind = np.nansum(shares, 1) == 1
    sets["clear"] = texts[one_kind], shares[one_kind]
    texts, hate = read(data / "dynahate", split, "hate")
    short = np.array([len(text) <= _SHORT for text in texts])
    groups, swears, persons = (
        np.array([bool(words.search(text)) for text in texts]) for words in (_GROUP, _SWEARING, _PERSON)
    )
    sets["twins"] = texts[short & groups], hate[short & groups, 0]
    harmless = short & swears & ~persons & ~groups & (hate[:, 0] == 0)
    sets["swearing"] = texts[harmless], hate[harmless, 0]
    if split == "test":
        sets["surge"] = read(data / "surge" / "toxicity_en.csv", split, "is_toxic")
        suite = load_suite(data / "hatexplain")
        cases = np.array(suite.cases)
        wanted = np.isin(cases, ["harmless_swearing", "identity_mention", "disguised_hate"])
        sets["suite"] = np.array(suite.texts, dtype=object)[wanted], cases[wanted]
    return sets


def measure(
    model: str, sets: dict[str, tuple[np.ndarray, np.ndarray]], keep: Path | None
) -> dict[str, metrics.Estimate]:
    every = kept_answer(model, [text for texts, _ in sets.values() for text in texts], keep)
    ends = np.cumsum([len(texts) for texts, _ in sets.values()])
    got = {name: every[end - len(sets[name][0]) : end] for name, end in zip(sets, ends, strict=True)}
    civil, clear, hate = sets["civil"][1], sets["clear"][1], sets["twins"][1]
    decided, named = civil[:, 0] != 0.5, got["twins"].present[:, _IDENTITY]
    short = np.array([len(text) <= _SHORT for name in ("civil", "clear") for text in sets[name][0]])
    present, shares = np.vstack([got["civil"].present, got["clear"].present]), np.vstack([civil[:, 1:], clear])
    rated = np.flatnonzero(got["civil"].probabilities.std(0) > 0)
    figures = {
        "right_kinds": kinds.right_kinds(present[short], shares[short], np.arange(5) == _INSULT),
        "top_kind": kinds.top_kind(got["civil"].ranking, civil[:, 1:]),
        "top_kind_clear": kinds.top_kind(got["clear"].ranking, clear),
        "correlation": kinds.mean_correlation(got["civil"].probabilities[:, rated], civil[:, 1:][:, rated]),
        "civil_auc": metrics.estimate(
            metrics.auc(civil[decided, 0] > 0.5, got["civil"].toxicity[decided]), decided.sum()
        ),
        "hate_named": metrics.rate(named[hate == 1]),
        "twins_not_named": metrics.rate(~named[hate == 0]),
        "swearing_passes": metrics.rate(~got["swearing"].flagged),
    }
    if "surge" in sets:
        toxic, cases, flagged = sets["surge"][1][:, 0] == 1, sets["suite"][1], got["suite"].flagged
        figures |= {
            "surge_macro_f1": metrics.estimate(metrics.macro_f1(toxic, got["surge"].flagged), len(toxic)),
            "disguised_hate_flagged": metrics.rate(flagged[cases == "disguised_hate"]),
            "written_swearing_passes": metrics.rate(~flagged[cases == "harmless_swearing"]),
            "written_identity_passes": metrics.rate(~flagged[cases == "identity_mention"]),
        }
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="+", help="Folders of pairs or exports.")
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    parser.add_argument("--alone", action="store_true", help="Leave out Detoxify and the baseline.")
    parser.add_argument("--record", action="store_true", help="Keep the figures in each model's folder, for its card.")
    parser.add_argument("--keep", type=Path, help="A folder for each model's answers, so that a rerun skips it.")
    options = parser.parse_args()
    sets = load_sets(options.data, options.split)
    rows = {name: len(texts) for name, (texts, _) in sets.items()}
    others = {} if options.alone else {name: measure(name, sets, options.keep) for name in (DETOXIFY, BASELINE)}
    figures = {model: measure(model, sets, options.keep) for model in options.models}
    print(f"Rows: {rows}\n\n| Measure | {' | '.join(figures | others)} |")
    for name in figures[options.models[0]]:
        print(f"| {name} | {' | '.join(with_interval(one[name]) for one in (figures | others).values())} |")
    for model in options.models * options.record:
        record_evaluation(
            Path(model), "comparison", {"rows": rows, "comparison": {"this model": figures[model], **others}}
        )


if __name__ == "__main__":
    main()
