"""Measure the checker on the test cases, beside word overlap and the untuned entailment model.

    python -m benchmarks.support DATA WORK

WORK keeps each method's answers, so a stopped run goes on. Delete a method's file there to measure it again.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.support.cases import Case
from benchmarks.support.keeping import answers_of
from benchmarks.support.methods import checker, entailment, overlap
from benchmarks.support.splits import SPLITS, read_split
from conceptx_hub.display import with_interval
from conceptx_hub.modelling.evaluation.metrics import auc, estimate
from conceptx_hub.tracing.support import CUT_OFF

METHODS = {method.__name__: method for method in (checker, entailment, overlap)}


def rows_of(cases: Sequence[Case], doubts: dict[str, np.ndarray]) -> Iterator[list[str]]:
    groups, wrong = defaultdict(list), np.array([case.is_wrong for case in cases])
    for at, case in enumerate(cases):
        for kind in ("all", case.kind) if case.origin in ("written", "ragtruth") else ("all",):
            groups[f"{case.origin}, {kind}"].append(at)
    for name, own in sorted(groups.items()):
        truth = wrong[own]
        for method, doubt in doubts.items():
            doubted = doubt[own] > 1 - CUT_OFF
            area = with_interval(estimate(auc(truth, doubt[own]), len(own))) if 0 < truth.mean() < 1 else ""
            rates = [
                f"{side.mean():.1%} of {len(side)}" if len(side) else "" for side in (doubted[truth], ~doubted[~truth])
            ]
            yield [name, method, area, *rates]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--split", choices=SPLITS, default="test")
    parser.add_argument("--method", choices=METHODS, action="append")
    parser.add_argument("--cases", type=int, help="measure a random sample of this size")
    options = parser.parse_args()
    cases = read_split(options.data, options.split)
    cases = random.Random(0).sample(cases, len(cases))[: options.cases]
    paths = {name: options.work / f"{options.split}-{name}.jsonl" for name in options.method or METHODS}
    print("| Replies | Method | AUC | Wrong ones doubted | Right ones passed |\n|---|---|---|---|---|")
    for row in rows_of(cases, {name: np.array(answers_of(METHODS[name], cases, path)) for name, path in paths.items()}):
        print("|", " | ".join(row), "|")
