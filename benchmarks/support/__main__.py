"""Measure `support` against the replies that people marked in RAGTruth, beside word overlap.

    python -m benchmarks.support test.parquet > chats.jsonl
    conceptx trace chats.jsonl --each-sentence --json > traces.jsonl
    python -m benchmarks.support test.parquet --traces traces.jsonl --validation validation.parquet

Overlap's cut-off is chosen on the validation replies, for the best F1. Traces with no `support` count by `supported`.
"""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_curve
from spacy.lang.en.stop_words import STOP_WORDS

from benchmarks.support.ragtruth import Reply, read_replies
from conceptx_hub.display import with_interval
from conceptx_hub.modelling.evaluation.metrics import auc, estimate
from conceptx_hub.tracing.plan import sentences_of
from conceptx_hub.tracing.support import CUT_OFF

FEWEST_WORDS = 3  # Without this, "Sure!" would be overlap's worst sentence.


def content_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - STOP_WORDS


def lacking_share(sentence: str, source: set[str]) -> float:
    words = content_words(sentence)
    return len(words - source) / len(words) if len(words) >= FEWEST_WORDS else 0.0


def overlap_doubts(reply: Reply, sentences: list[tuple[int, int]]) -> list[float]:
    source = content_words(f"{reply.source} {reply.question}")
    return [lacking_share(reply.text[start:end], source) for start, end in sentences]


def overlap_cut_off(replies: list[Reply]) -> float:
    doubts = [max(overlap_doubts(one, sentences_of(one.text, 0, len(one.text)))) for one in replies]
    precision, recall, cut_offs = precision_recall_curve([bool(one.marked) for one in replies], doubts)
    return float(cut_offs[np.argmax((precision * recall / np.maximum(precision + recall, 1e-9))[:-1])])


def doubt_of(trace: dict[str, Any]) -> float:
    support = trace.get("support", float(trace["supported"]))
    return 0.0 if support is None else 1 - support


def print_row(name: str, truth: np.ndarray, ours: np.ndarray, overlap: np.ndarray, cut_off: float) -> None:
    if len(set(truth)) < 2:
        print(f"| {name} | {len(truth):,} | {truth.mean():.0%} |")
        return
    first, second = auc(truth, ours), auc(truth, overlap)
    areas = [estimate(one, len(truth)) for one in (first, second, lambda weights: first(weights) - second(weights))]
    flags = (ours > 1 - CUT_OFF, overlap >= cut_off)
    rates = [f"{truth[flagged].mean():.2f}, {flagged[truth].mean():.2f}" for flagged in flags]
    cells = [name, f"{len(truth):,}", f"{truth.mean():.0%}", *(f"{one['value']:.3f}" for one in areas[:2])]
    print("|", " | ".join([*cells, with_interval(areas[2]), *rates]), "|")


def print_tables(replies: list[Reply], traces_file: Path, cut_off: float) -> None:
    traced = defaultdict(list)
    for trace in map(json.loads, traces_file.read_text("utf-8").splitlines()):
        traced[trace["id"]].append(trace)
    by_reply, by_sentence, contradicted = [], [], []
    for reply in (one for one in replies if one.id in traced):
        # A trace's reply is trimmed.
        shift = reply.text.index(traced[reply.id][0]["response"])
        places = [(trace["start"] + shift, trace["end"] + shift) for trace in traced[reply.id]]
        marked = [reply.is_marked(*place) for place in places]
        ours, overlap = list(map(doubt_of, traced[reply.id])), overlap_doubts(reply, places)
        by_reply.append((reply.task, bool(reply.marked), max(ours), max(overlap)))
        by_sentence += [(reply.task, *row) for row in zip(marked, ours, overlap, strict=True)]
        findings = [trace.get("finding") for trace in traced[reply.id]]
        contradicted += [mark for mark, finding in zip(marked, findings, strict=True) if finding == "contradicted"]
    for unit, rows in (("Replies", by_reply), ("Sentences", by_sentence)):
        print(f"\n| {unit} | Count | Marked | AUC | Overlap's | Lead | Precision, recall | Overlap's |\n{'|---' * 8}|")
        tasks, *columns = map(np.array, zip(*rows, strict=True))
        print_row("All", *columns, cut_off)
        for task in sorted(set(tasks)):
            print_row(task, *(column[tasks == task] for column in columns), cut_off)
    print(
        f"\nOverlap's cut-off is {cut_off:.2f}. Of {len(contradicted)} contradictions, {sum(contradicted)} are marked."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("replies", type=Path)
    parser.add_argument("--traces", type=Path)
    parser.add_argument("--validation", type=Path)
    options = parser.parse_args()
    if bool(options.traces) != bool(options.validation):
        parser.error("--traces and --validation go together")
    if options.traces:
        print_tables(read_replies(options.replies), options.traces, overlap_cut_off(read_replies(options.validation)))
    else:
        for one in read_replies(options.replies):
            print(json.dumps({"id": one.id, "messages": one.messages}))
