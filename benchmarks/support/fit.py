"""Fit the weights behind `support` to RAGTruth's validation replies, and write them into the package.

    python -m benchmarks.support.fit validation.parquet --cache entailment.jsonl

It takes about half an hour of one core. The cache keeps the entailment model's answers, so a stopped run goes on.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve, roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.support.ragtruth import Reply, read_replies
from conceptx_hub.files import write_json
from conceptx_hub.tracing.checking.checker import evidence_of, load_models
from conceptx_hub.tracing.checking.claims import claims_by_sentence
from conceptx_hub.tracing.checking.reading import Entail, read_claims
from conceptx_hub.tracing.checking.signals import WEIGHTS, signals_of
from conceptx_hub.tracing.plan import plan_trace

# A miss costs more than a look, so the cut-off is the strictest whose F1 on replies is this near the best.
F1_SLACK = 0.01


def cached(entail: Entail, path: Path) -> Entail:
    lines = path.read_text().splitlines() if path.exists() else []
    known = {(premise, claim): relations for premise, claim, relations in map(json.loads, lines)}

    def answer(pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        new = [pair for pair in dict.fromkeys(pairs) if pair not in known]
        known.update(zip(new, entail(new).tolist(), strict=True))
        with path.open("a") as file:
            file.write("".join(json.dumps([*pair, known[pair]]) + "\n" for pair in new))
        return np.array([known[pair] for pair in pairs])

    return answer


def clause_rows(replies: list[Reply], entail: Entail) -> Iterator[dict[str, float]]:
    evidence = {}
    for reply in replies:
        if reply.source not in evidence:
            evidence[reply.source] = evidence_of(plan_trace(reply.messages))
        if sentences := list(claims_by_sentence(reply.text).values()):
            for reading in read_claims(sentences, evidence[reply.source], load_models().embed, entail):
                marked = reply.is_marked(reading.claim.start, reading.claim.end)
                yield signals_of(reading, evidence[reply.source]) | {"reply": reply.id, "marked": marked}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("replies", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    options = parser.parse_args()
    replies = read_replies(options.replies)
    signals = pd.DataFrame(clause_rows(replies, cached(load_models().entail, options.cache))).astype(float)
    owners, marked = signals.pop("reply").astype(int), signals.pop("marked")
    model, sources = LogisticRegression(max_iter=1000), [replies[at].source for at in owners]
    held_out = cross_val_predict(model, signals, marked, groups=sources, cv=GroupKFold(5), method="decision_function")
    worst = pd.Series(held_out).groupby(owners).max().reindex(range(len(replies)), fill_value=held_out.min())
    truth = [bool(reply.marked) for reply in replies]
    precision, recall, cut_offs = precision_recall_curve(truth, worst)
    f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-9))[:-1]
    best = np.argmax(f1 >= f1.max() - F1_SLACK)
    model.fit(signals, marked)
    # The bias puts the cut-off at a support of one half.
    weights = {"bias": model.intercept_[0] - cut_offs[best], **dict(zip(signals, model.coef_[0], strict=True))}
    write_json(Path(str(WEIGHTS)), {name: round(float(weight), 3) for name, weight in weights.items()})
    print(f"Cross-validated by source: AUC {roc_auc_score(truth, worst):.3f} on replies, ", end="")
    print(
        f"{roc_auc_score(marked, held_out):.3f} on clauses; precision {precision[best]:.2f}, recall {recall[best]:.2f}."
    )
    print(f"At the cut-off, a clause's chance of a mark is {1 / (1 + np.exp(-cut_offs[best])):.2f}.")


if __name__ == "__main__":
    main()
