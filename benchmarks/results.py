"""Measure what lies between a model's scores and its user: the named kind and a policy.

python -m benchmarks.results DATA_FOLDER --model small

The folder holds civil_comments/ and civil_comments_clear/ with their splits.
"""

import argparse
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np

from conceptx_hub import ToxicityExplainer
from conceptx_hub.adapting.false_alarms import calibrated_policy, score_labelled
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.data.sources import open_source
from conceptx_hub.display import with_interval
from conceptx_hub.modelling.evaluation.metrics import rate
from conceptx_hub.toxicity.policy import Policy
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.scoring.scorer import Reading
from conceptx_hub.toxicity.text.language import language_of


def named_kinds(results: list[ToxicityResult], shares: np.ndarray, concepts: list[str]) -> None:
    """On flagged rows where one kind leads, with at least 30% of the raters, print how often each rule names it."""
    leads = (shares == shares.max(1, keepdims=True)).sum(1) == 1
    rows = np.flatnonzero(leads & (shares.max(1) >= 0.3) & [result.toxic for result in results])
    truth = np.array(concepts)[shares[rows].argmax(1)]
    rules = {
        "main_concept": lambda result: result.main_concept,
        "contribution": lambda result: max(concepts, key=lambda name: result.concepts[name].contribution),
        "probability": lambda result: max(concepts, key=lambda name: result.concepts[name].probability),
        "always insult": lambda _: "insult",
    }
    print(f"  {len(rows)} rows: {', '.join(f'{(truth == kind).sum()} {kind}' for kind in concepts)}")
    for name, rule in rules.items():
        right = np.array([rule(results[row]) for row in rows]) == truth
        by_kind = [right[truth == kind].mean() for kind in concepts if kind in truth]
        print(f"  {name}: {np.mean(by_kind):.1%} with equal weights ({', '.join(f'{one:.0%}' for one in by_kind)})")


def cost(explainer: ToxicityExplainer, readings: list[Reading]) -> None:
    for name, work in (("A verdict", explainer.judge.of), ("A language check", lambda one: language_of(one.text))):
        seconds = np.min([[timeit(partial(work, reading), number=1) for reading in readings] for _ in range(5)], 0)
        print(f"{name}: median {1e6 * np.median(seconds):.0f} µs, mean {1e6 * seconds.mean():.0f} µs")


def policies(explainer: ToxicityExplainer, validation: Corpus, test: Corpus, readings: list[Reading]) -> None:
    rows = score_labelled(explainer.scorer, validation.select(validation.decided), Policy())
    for accepted in (None, 0.02, 0.05, 0.1):
        policy = calibrated_policy(rows, Policy(), accepted, "") if accepted else None
        judge = ToxicityExplainer(explainer.scorer, policy).judge
        flags = np.array([judge.of(reading).toxic for reading in readings])
        alarms, caught = (with_interval(rate(flags[side & test.decided]), ".1%") for side in (~test.toxic, test.toxic))
        print(f"Calibrated for {accepted}: on test rows, false alarms {alarms}, caught {caught}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    options = parser.parse_args()
    explainer = ToxicityExplainer.from_pretrained(options.model)
    for name in ("civil_comments_clear", "civil_comments"):
        rows = list(open_source(options.data / name, "test").rows())
        shares = np.nan_to_num(np.array([[row[kind] for kind in explainer.concepts] for row in rows], dtype=float))
        readings = list(explainer.scorer.read([row["text"] for row in rows]))
        print(f"The raters' kind, {name}:")
        named_kinds(explainer.results_of(list(map(explainer.judge.of, readings))), shares, explainer.concepts)
    cost(explainer, readings)
    validation, test = (load_corpus(options.data / "civil_comments", split) for split in ("validation", "test"))
    policies(explainer, validation, test, readings)


if __name__ == "__main__":
    main()
