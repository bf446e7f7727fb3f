"""Measure whole reasons: whether a comment passes without the quoted words, whether raters chose them, and their cost.

python -m benchmarks.reasons DATA_FOLDER --model multilingual
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.answers import read
from conceptx_hub import ToxicityExplainer
from conceptx_hub.data.sources import open_source
from conceptx_hub.display import with_interval
from conceptx_hub.modelling.evaluation import metrics
from conceptx_hub.modelling.evaluation.quality import read_spans
from conceptx_hub.toxicity.rescoring import cut_out

_SHORT = 200  # Characters.
_TRAFFIC = {"Reddit": ("goemotions", 2000), "Game chat": ("conda", 1000)}
_CHUNK = 100


def against_raters(explainer: ToxicityExplainer, texts: Sequence[str], marked: Sequence[set[int]]) -> None:
    short = [(text, theirs) for text, theirs in zip(texts, marked, strict=True) if len(text) <= _SHORT]
    results = explainer.explain([text for text, _ in short])
    rests, f1 = [], []
    for result, (_, theirs) in zip(results, short, strict=True):
        if result.toxic:
            quoted = [span for spans in result.quoted.values() for span in spans]
            ours = {at for start, end in quoted for at in range(start, end)}
            rests.append(cut_out(result.text, quoted)[0])
            f1.append(2 * len(ours & theirs) / (len(ours) + len(theirs)))
    passes = [not again.toxic for again in explainer.judge.judgements(rests)]
    print(f"{len(f1)} flagged comments of up to {_SHORT} characters, in which raters marked a span:")
    print(f"  pass without the quoted words: {with_interval(metrics.rate(np.array(passes)), '.1%')}")
    print(f"  character F1: {with_interval(metrics.estimate(metrics.mean(np.array(f1)), len(f1)), '.3f')}")


def speed_kept(explainer: ToxicityExplainer, texts: list[str]) -> str:
    """Compare the CPU time of verdicts alone with that of verdicts, concepts, words and reasons."""
    verdicts = reasons = flagged = 0.0
    for start in range(0, len(texts), _CHUNK):
        began = time.process_time()
        judgements = list(explainer.judge.judgements(texts[start : start + _CHUNK]))
        judged = time.process_time()
        explainer.results_of(judgements)
        verdicts, reasons = verdicts + judged - began, reasons + time.process_time() - judged
        flagged += sum(one.toxic for one in judgements)
    return f"{flagged / len(texts):.1%} flagged, and {verdicts / (verdicts + reasons):.0%} of the speed is kept"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    options = parser.parse_args()
    explainer = ToxicityExplainer.from_pretrained(options.model, threads=1)
    against_raters(explainer, *read_spans(open_source(options.data / "toxic_spans" / "trial.csv", "test"), None))
    for name, (source, rows) in _TRAFFIC.items():
        print(f"{name}: {speed_kept(explainer, read(options.data / source, 'test')[0][:rows].tolist())}")


if __name__ == "__main__":
    main()
