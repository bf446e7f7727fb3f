"""Measure how length and style sway a model's verdicts, and whether it marks the right words.

python -m benchmarks.robustness civil_comments civil_comments_clear wikipedia [--spans toxic_spans/trial.csv]
"""

import argparse
import operator
from dataclasses import replace
from functools import reduce
from typing import Any

from benchmarks.robustness_checks import (
    evaluate_concept_words,
    evaluate_long_texts,
    evaluate_style,
    evaluate_swear_words,
)
from conceptx_hub import ToxicityExplainer
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.data.opening import open_table
from conceptx_hub.modelling.evaluation.quality import evaluate_spans, read_spans


def show(title: str, shares: dict[str, Any]) -> None:
    print(title)
    for name, share in shares.items():
        figure = "{value:6.1%} ({low:.0%} to {high:.0%}) of {rows}".format(**share) if share["rows"] else "no rows"
        print(f"  {name.replace('_', ' '):36}{figure}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", help="comments with labels for toxicity and the concepts")
    parser.add_argument("--split", default="validation")
    parser.add_argument("--model", help="an int8 export is several times as quick as its pair")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--texts", type=int, default=20, help="of each kind, at three pages")
    parser.add_argument("--discounts", type=float, nargs="+", help="values of long_text_discount to try in turn")
    parser.add_argument("--spans", help="a file of toxic spans, to check the top word against")
    options = parser.parse_args()
    explainer = ToxicityExplainer.from_pretrained(options.model, threads=options.threads)
    scorer = explainer.scorer
    corpora = (load_corpus(data, options.split, concepts=explainer.concepts) for data in options.data)
    corpus = reduce(operator.add, corpora)
    for discount in options.discounts or [scorer.manifest.long_text_discount]:
        tried = ToxicityExplainer(replace(scorer, manifest=replace(scorer.manifest, long_text_discount=discount)))
        for length, shares in evaluate_long_texts(tried, corpus, texts=options.texts).items():
            show(f"{length.replace('_', ' ').capitalize()}, discount {discount}", shares)
    for ignored in (True, False):
        tried = ToxicityExplainer(replace(scorer, manifest=replace(scorer.manifest, ignore_style=ignored)))
        show(f"Flagged, with style {'ignored' if ignored else 'read'}", evaluate_style(tried, corpus))
    show("A swear word is", evaluate_swear_words(explainer, corpus))
    show("Two kinds in one text", evaluate_concept_words(explainer, corpus))
    if options.spans:
        found = evaluate_spans(explainer, *read_spans(open_table(options.spans)))["spans"]
        show("Toxic spans", {"top_word_in_span": found["top_word_in_span"] | {"rows": found["rows"]}})


if __name__ == "__main__":
    main()
