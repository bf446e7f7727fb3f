"""The benchmark's figures, with 95% intervals."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import gmean

from benchmarks.tracing.rows import CONCEPTX, CONTEXT_CITE, REMOVED
from conceptx_hub.prompts.evaluation.metrics import chance_in_top, summarise

Row = dict[str, Any]


def _found(row: Row, method: str, places: int) -> list[float]:
    """Return each relevant source's chance of a top place, with ties broken at random."""
    places -= method == CONCEPTX and row["question_first"]
    scores = np.array(row["methods"][method]["scores"])
    return [chance_in_top(scores, at, places) for at in np.flatnonzero(row["relevant"])]


def _interval(values: list[float], *, proportion: bool = False, shown: Callable[[float], float] = float) -> str:
    if len(values) < 2:
        return f"{shown(values[0]):.2f}"
    return "{:.2f} ({:.2f} to {:.2f})".format(*map(shown, summarise(values, proportion=proportion).values()))


def print_tables(title: str, rows: list[Row]) -> None:
    """Print what a set's rows measured."""
    methods = list(rows[0]["methods"])
    print(f"\n### {title}: {len(rows)} rows, {np.mean([row['chat_tokens'] for row in rows]):,.0f} tokens on average\n")
    print("Called supported:", _interval([float(row["supported"]) for row in rows], proportion=True), "\n")
    if not any(rows[0]["relevant"]):
        return
    compared = CONTEXT_CITE in methods
    measures: dict[str, Callable[[Row, str], float]] = {
        "A supporting sentence ranks first": lambda row, method: sum(_found(row, method, 1))
    }
    if compared:
        measures["Share of supporting sentences in the top 3"] = lambda row, method: np.mean(_found(row, method, 3))
        for at, count in enumerate(REMOVED):
            measures[f"Drop without the top {count}, nats"] = lambda row, method, at=at: row["methods"][method][
                "drops"
            ][at]
    titles = ["Measure", *methods, *[f"{CONCEPTX} less {CONTEXT_CITE}"] * compared]
    print("|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")
    for name, measure in measures.items():
        values = {method: [float(measure(row, method)) for row in rows] for method in methods}
        shown = float if name.startswith("Drop") else lambda share: min(max(share, 0.0), 1.0)
        cells = [_interval(values[method], proportion="first" in name, shown=shown) for method in methods]
        if compared:
            cells.append(_interval(list(np.subtract(values[CONCEPTX], values[CONTEXT_CITE]))))
        print(f"| {name} |", " | ".join(cells), "|")
    print()
    for cost in ("seconds", "tokens"):
        ours = np.array([row["methods"][CONCEPTX][cost] for row in rows])
        print(f"{CONCEPTX}: {gmean(ours):,.1f} {cost}", end="")
        if compared:
            theirs = np.array([row["methods"][CONTEXT_CITE][cost] for row in rows])
            ratio = _interval(list(np.log(theirs / ours)), shown=np.exp)
            print(f"; {CONTEXT_CITE}: {gmean(theirs):,.1f}; ratio {ratio}", end="")
        print(" (geometric means)")
    checking = sum(row["checking_seconds"] for row in rows)
    tracing = sum(row["methods"][CONCEPTX]["seconds"] for row in rows) - checking
    print(f"Those seconds include checking, which adds {checking / tracing:.0%} to tracing alone.")
