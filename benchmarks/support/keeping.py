"""Work through cases on two cores, and keep each answer in a file, so that a stopped run goes on."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from benchmarks.support.cases import Case
from conceptx_hub.tracing.plan import TracePlan, plan_trace


def _answer(method: Callable[[TracePlan, str], Any], case: Case) -> Any:
    return method(plan_trace(case.chat, response=case.reply), case.reply)


def answers_of(method: Callable[[TracePlan, str], Any], cases: Sequence[Case], path: Path) -> list[Any]:
    found = list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        for answer in Parallel(2, return_as="generator")(delayed(_answer)(method, one) for one in cases[len(found) :]):
            found.append(answer)
            print(json.dumps(answer), file=file, flush=True)
    return found[: len(cases)]
