"""Measure the checker on the test cases, beside word overlap and the untuned entailment model.

    python -m benchmarks.support DATA WORK

WORK keeps each method's answers, so a stopped run goes on. Delete a method's file there to measure it again.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.support.baselines import entailment, overlap
from benchmarks.support.cases import Case
from benchmarks.support.splits import SPLITS, read_split
from conceptx_hub.display import with_interval
from conceptx_hub.modelling.evaluation.metrics import auc, estimate
from conceptx_hub.tracing.checking.checker import check_claims
from conceptx_hub.tracing.plan import TracePlan, plan_trace
from conceptx_hub.tracing.support import CUT_OFF


def checker(plan: TracePlan, reply: str) -> float:
    return max((1 - one.support for one in check_claims(plan, reply)[0] if one.support is not None), default=0.0)


METHODS = {method.__name__: method for method in (checker, entailment, overlap)}


def doubts_of(method: Callable[[TracePlan, str], float], cases: Sequence[Case], path: Path) -> np.ndarray:
    found = list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
    with path.open("a") as file:
        for case in cases[len(found) :]:
            found.append(method(plan_trace(case.chat, response=case.reply), case.reply))
            print(json.dumps(found[-1]), file=file, flush=True)
    return np.array(found)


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
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    cases = read_split(options.data, options.split)
    paths = {name: options.work / f"{options.split}-{name}.jsonl" for name in options.method or METHODS}
    print("| Replies | Method | AUC | Wrong ones doubted | Right ones passed |\n|---|---|---|---|---|")
    for row in rows_of(cases, {name: doubts_of(METHODS[name], cases, path) for name, path in paths.items()}):
        print("|", " | ".join(row), "|")
