"""Fit the regression behind `support` to the validation cases, which the judge has not seen, and put it in the package.

    python -m benchmarks.support.weigh DATA WORK

It prints what is lost without each signal. WORK keeps the judge's answers; delete them after a new fit.
"""

import random
import sys
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.support.cases import Case
from benchmarks.support.keeping import answers_of
from benchmarks.support.methods import judged_claims
from benchmarks.support.prepare import right_findings
from benchmarks.support.splits import read_split
from conceptx_hub.files import write_json
from conceptx_hub.tracing.checking.encoders import TokenEmbedder
from conceptx_hub.tracing.checking.reading import Reader
from conceptx_hub.tracing.checking.regressions import WEIGHTS, are_claims, signals_of
from conceptx_hub.tracing.plan import plan_trace

_WRITTEN = 500  # More would outvote people's labels.


def validation_cases(data: Path) -> list[Case]:
    cases = read_split(data, "validation")
    written = [case for case in cases if case.origin == "written"]
    return random.Random(0).sample(written, _WRITTEN) + [case for case in cases if case.origin != "written"]


def claim_rows(cases: Sequence[Case], judged: Sequence[Any]) -> Iterator[dict[str, Any]]:
    embed = TokenEmbedder()
    for number, (case, rows) in enumerate(zip(cases, map(np.array, judged), strict=True)):
        reader = Reader(plan_trace(case.chat, response=case.reply), case.reply, embed)
        claimed = are_claims(reader.claims, embed([claim.text for claim in reader.claims]), rows)
        for claim, chances in compress(zip(reader.claims, rows, strict=True), claimed):
            wrong = not {"supported", "not_a_claim"} & set(right_findings(case, claim))
            yield signals_of(claim, chances, reader.evidence) | {"case": number, "wrong": wrong}


def main(data: Path, work: Path) -> None:
    cases = validation_cases(data)
    signals = pd.DataFrame(claim_rows(cases, answers_of(judged_claims, cases, work / "judged.jsonl"))).astype(float)
    owners, wrong = signals.pop("case").astype(int), signals.pop("wrong")
    truth, origins = np.array([case.is_wrong for case in cases]), np.array([case.origin for case in cases])
    model, passages = LogisticRegression(C=10, max_iter=1000), [cases[at].passage for at in owners]

    def worst_by_reply(names: list[str]) -> np.ndarray:
        doubts = cross_val_predict(
            model, signals[names], wrong, groups=passages, cv=GroupKFold(5), method="decision_function"
        )
        return pd.Series(doubts).groupby(owners).max().reindex(range(len(cases)), fill_value=doubts.min()).to_numpy()

    choices = {"All signals": list(signals), "The judge alone": list(signals)[:1]}
    for title, names in (choices | {f"Without {name}": list(signals.drop(columns=name)) for name in signals}).items():
        worst = worst_by_reply(names)
        areas = (
            f"{one} {roc_auc_score(truth[origins == one], worst[origins == one]):.3f}" for one in np.unique(origins)
        )
        print(f"{title}: AUC on", ", ".join(areas))

    # The bias puts a support of one half where short answers are as often missed as doubted in error.
    worst, short = worst_by_reply(list(signals)), np.array([case.kind == "short" for case in cases])
    cut_off = min(
        worst[short], key=lambda bar: abs((worst[short & truth] <= bar).mean() - (worst[short & ~truth] > bar).mean())
    )
    model.fit(signals, wrong)
    weights = {"bias": model.intercept_[0] - cut_off, **dict(zip(signals, model.coef_[0], strict=True))}
    write_json(WEIGHTS, {name: round(float(weight), 3) for name, weight in weights.items()})
    for one in np.unique(origins):
        doubted, own = worst[origins == one] > cut_off, truth[origins == one]
        print(
            f"{one}: {doubted[own].mean():.1%} of the wrong doubted, {1 - doubted[~own].mean():.1%} of the right passed"
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
