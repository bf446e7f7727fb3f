"""Measure models beside Detoxify and a trivial baseline, on the same human-labelled rows.

DATA is the folder of datasets that docs/remaking.md describes. Scores are cached, under CONCEPTX_CACHE if that is set.
"""

import argparse
import re
from pathlib import Path

import numpy as np

from benchmarks.answers import GROUP, IDENTITY, INSULT, SWEARING, Answer, OurModel, detoxify, read, word_list
from benchmarks.deletion import load_swearing, measure_deletion
from benchmarks.detoxify import DETOXIFY
from benchmarks.hard_inputs import measure_hard_inputs
from benchmarks.platforms import load_platforms, measure_platforms
from conceptx_hub.audit.behaviour import load_suite
from conceptx_hub.data.labels import PAPER_CONCEPTS
from conceptx_hub.display import with_interval
from conceptx_hub.modelling.evaluation import kinds, metrics
from conceptx_hub.modelling.evaluation.metrics import Estimate
from conceptx_hub.modelling.evaluation.record import record_evaluation
from conceptx_hub.toxicity.locate import locate

_SHORT = 140
_PERSON = re.compile(r"\b(you|your|u|he|she|they|him|her|them|people|bitch|cunt|off)\b", re.IGNORECASE)
_RARELY = 0.1


def right_kinds(present: np.ndarray, shares: np.ndarray, excused: np.ndarray) -> Estimate:
    """Of rows with one kind, return the share in which it is named, and no other but the `excused` concepts."""
    shares = np.nan_to_num(shares)
    own = np.arange(shares.shape[1]) == shares.argmax(1)[:, None]
    others = ~own & ~excused
    rows = (shares.max(1) >= 0.5) & ~(others & (shares > _RARELY)).any(1)
    hits = (present & own).any(1) & ~(present & others).any(1)
    return kinds.mean_over_kinds(hits[rows], shares.argmax(1)[rows])


def load_sets(data: Path, split: str) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return each set's texts and labels. Surge and the suite have no validation rows, so tuning never sees them."""
    sets = {"civil": read(data / "civil_comments", split, "toxicity", *PAPER_CONCEPTS)}
    texts, shares = read(data / "civil_comments_clear", split, *PAPER_CONCEPTS)
    one_kind = np.nansum(shares, 1) == 1
    sets["clear"] = texts[one_kind], shares[one_kind]
    texts, hate = read(data / "dynahate", split, "hate")
    short = np.array([len(text) <= _SHORT for text in texts])
    groups, swears, persons = (
        np.array([bool(words.search(text)) for text in texts]) for words in (GROUP, SWEARING, _PERSON)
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


def measure_kinds(answer: Answer, sets: dict[str, tuple[np.ndarray, np.ndarray]]) -> dict[str, metrics.Estimate]:
    got = {name: answer(texts.tolist()) for name, (texts, _) in sets.items()}
    civil, clear, hate = sets["civil"][1], sets["clear"][1], sets["twins"][1]
    decided, named = civil[:, 0] != 0.5, got["twins"].present[:, IDENTITY]
    short = np.array([len(text) <= _SHORT for name in ("civil", "clear") for text in sets[name][0]])
    present, shares = np.vstack([got["civil"].present, got["clear"].present]), np.vstack([civil[:, 1:], clear])
    rated = np.flatnonzero(got["civil"].probabilities.std(0) > 0)
    figures = {
        "right_kinds": right_kinds(present[short], shares[short], np.arange(5) == INSULT),
        "top_kind": kinds.top_kind(got["civil"].ranking, civil[:, 1:]),
        "top_kind_clear": kinds.top_kind(got["clear"].ranking, clear),
        "correlation": kinds.mean_correlation(got["civil"].probabilities[:, rated], civil[:, 1:][:, rated]),
        "civil_auc": metrics.estimate(
            metrics.auc(civil[decided, 0] > 0.5, got["civil"].toxicity[decided]), decided.sum()
        ),
        "hate_named": metrics.rate(named[hate == 1]),
        "twins_auc": metrics.estimate(metrics.auc(hate == 1, got["twins"].probabilities[:, IDENTITY]), len(hate)),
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
    parser.add_argument("--int8", action="store_true", help="Score pairs through their exports, four times as fast.")
    parser.add_argument("--record", action="store_true", help="Keep the figures in each model's folder, for its card.")
    options = parser.parse_args()
    platforms, sets, swearing = (
        load(options.data, options.split) for load in (load_platforms, load_sets, load_swearing)
    )
    rows = {name: len(texts) for name, (texts, _) in (platforms | sets).items()} | {"deletion": len(swearing)}

    def measure(answer: Answer) -> dict[str, metrics.Estimate]:
        real = measure_platforms(answer, platforms) | measure_kinds(answer, sets) | measure_deletion(answer, swearing)
        return real | (measure_hard_inputs(answer) if options.split == "test" else {})

    figures = {model: measure(OurModel(model, options.int8)) for model in options.models}
    others = {} if options.alone else {DETOXIFY: measure(detoxify), "word list": measure(word_list)}
    print(f"Rows: {rows}\n\n| Measure | {' | '.join(figures | others)} |")
    for name in figures[options.models[0]]:
        cells = (with_interval(one[name]) if name in one else "" for one in (figures | others).values())
        print(f"| {name} | {' | '.join(cells)} |")
    for model in options.models * options.record:
        report = {"rows": rows, "int8": options.int8, "comparison": {"this model": figures[model], **others}}
        record_evaluation(locate(model), "comparison", report)


if __name__ == "__main__":
    main()
