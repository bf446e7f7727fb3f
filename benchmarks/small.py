"""Time the small export's whole explanations against unitary/toxic-bert's bare scores in torch, in one run.

python -m benchmarks.small DATA
"""

import argparse
import json
from collections.abc import Callable

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks import cost
from conceptx_hub import ToxicityExplainer
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.modelling.evaluation.record import record_evaluation
from conceptx_hub.toxicity.locate import locate

PEER = "unitary/toxic-bert"
PEER_BATCH = 16


def peer_scorer() -> Callable[[list[str]], object]:
    """Return the peer at its best on a CPU: batches sorted by their count of tokens, and no autograd."""
    model, tokenizer = AutoModelForSequenceClassification.from_pretrained(PEER), AutoTokenizer.from_pretrained(PEER)

    @torch.inference_mode()
    def score(texts: list[str]) -> list[torch.Tensor]:
        ids = sorted(tokenizer(texts, truncation=True)["input_ids"], key=len)
        batches = ({"input_ids": ids[start : start + PEER_BATCH]} for start in range(0, len(ids), PEER_BATCH))
        return [model(**tokenizer.pad(batch, return_tensors="pt")).logits.sigmoid() for batch in batches]

    return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="labelled comments: a file, or a folder or Hub dataset with a test split")
    parser.add_argument("--model", default="small", help="an int8 export")
    parser.add_argument("--threads", type=int, help="for both models; by default every core")
    parser.add_argument("--timed-rows", type=int, default=192)
    parser.add_argument("--memory-rows", type=int, default=800)
    parser.add_argument("--record", metavar="HARDWARE", help="keep the figures in the model's folder, for its card")
    options = parser.parse_args()
    corpus, folder, clock = load_corpus(options.data, "test"), locate(options.model), cost.clock_for(options.threads)
    if options.threads:
        torch.set_num_threads(options.threads)
    texts, peer = corpus.sample(options.timed_rows, seed=0).texts, peer_scorer()
    explain = ToxicityExplainer.from_pretrained(folder, threads=options.threads).explain
    times = cost.milliseconds_each({"ours": (explain, 3), "peer": (peer, 1)}, texts, clock)
    figures = {
        "rows": len(texts),
        "ms_a_comment": times["ours"],
        "toxic_bert_ms_a_comment": times["peer"],
        "times_toxic_bert": times["peer"] / times["ours"],
        "ms_alone": cost.milliseconds_alone(explain, texts[:32], clock),
        "toxic_bert_ms_alone": cost.milliseconds_alone(peer, texts[:32], clock),
        **cost.start_up(folder, clock),
        **cost.trunk_efficiency(folder, texts),
        **cost.memory(folder, corpus.sample(options.memory_rows, seed=0).texts),
    }
    print(json.dumps(cost.rounded(figures), indent=2))
    if options.record:
        record_evaluation(folder, "speed", {"speed": cost.rounded(figures) | {"hardware": options.record}})


if __name__ == "__main__":
    main()
