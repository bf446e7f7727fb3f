"""Time an audit beside scoring the same comments, at two sizes.

python -m benchmarks.audit DATA --model EXPORT
"""

import argparse
import time

from conceptx_hub import ToxicityExplainer
from conceptx_hub.audit.auditing import audit_scores
from conceptx_hub.audit.provenance import Request
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.data.sources import frame_table
from conceptx_hub.llm.embeddings import Embedder
from conceptx_hub.toxicity.corpus_scores import score_texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="labelled comments: a file, or a folder or Hub dataset with a train split")
    parser.add_argument("--model", default="starter")
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 1000])
    options = parser.parse_args()
    corpus = load_corpus(options.data, "train")
    started = time.perf_counter()
    explainer, embed = ToxicityExplainer.from_pretrained(options.model), Embedder()
    print(f"Start-up: {time.perf_counter() - started:.1f} s")
    for rows in options.rows:
        sample, started = corpus.sample(rows, seed=0), time.perf_counter()
        scores = score_texts(explainer.scorer, sample.texts)
        scoring = time.perf_counter() - started
        table = frame_table(sample.texts)
        audit_scores(sample, scores, name=options.data, table=table, request=Request(), embed=embed).to_html()
        whole = time.perf_counter() - started
        print(f"{len(sample)} rows: scoring {scoring:.1f} s, the whole audit {whole:.1f} s ({whole / scoring:.2f}x)")


if __name__ == "__main__":
    main()
