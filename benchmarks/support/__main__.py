"""Measure the checker on the test cases, beside word overlap and the untuned entailment model.

    python -m benchmarks.support DATA WORK

WORK keeps each method's answers, so a stopped run goes on. Delete a method's files there to measure it again.
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.support.cases import Case
from benchmarks.support.keeping import answers_of
from benchmarks.support.methods import checker, entailment, overlap
from benchmarks.support.splits import read_split
from conceptx_hub.display import with_interval
from conceptx_hub.modelling.evaluation.metrics import auc, estimate
from conceptx_hub.tracing.findings import CUT_OFF

METHODS = {method.__name__: method for method in (checker, entailment, overlap)}
ORIGINS = ("ragtruth", "written", "xquad", "hotpotqa")


def rows_of(cases: Sequence[Case], doubts: dict[str, np.ndarray]) -> Iterator[list[str]]:
    kinds, wrong = np.array([case.kind for case in cases]), np.array([case.is_wrong for case in cases])
    groups = {kind: kinds == kind for kind in np.unique(kinds)}
    for kind, own in (groups | ({"all": kinds != ""} if len(groups) > 1 else {})).items():
        truth = wrong[own]
        for method, doubt in doubts.items():
            doubted = doubt[own] > 1 - CUT_OFF
            area = with_interval(estimate(auc(truth, doubt[own]), len(truth))) if 0 < truth.mean() < 1 else ""
            sides = (doubted[truth], ~doubted[~truth])
            yield [kind, method, area, *(f"{side.mean():.1%} of {len(side)}" if len(side) else "" for side in sides)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--method", choices=METHODS, action="append")
    parser.add_argument("--cases", type=int, help="measure at most this many of each set, drawn at random")
    options = parser.parse_args()
    everything = read_split(options.data, "test")
    print(f"| Set | Kind | Method | AUC | Wrong ones doubted | Right ones passed |\n{'|---' * 6}|")
    for origin in ORIGINS:
        cases = [case for case in everything if case.origin == origin]
        cases = random.Random(0).sample(cases, len(cases))[: options.cases]
        paths = {name: options.work / f"{name}-{origin}.jsonl" for name in options.method or METHODS}
        doubts = {name: np.array(answers_of(METHODS[name], cases, path)) for name, path in paths.items()}
        for row in rows_of(cases, doubts):
            print(f"| {origin} |", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
