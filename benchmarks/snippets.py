"""Count the verdicts on which a model card's snippet differs from the package, on real comments.

DATA is the folder of datasets that docs/remaking.md describes. A pair is compared through its int8 export.
"""

import argparse
import runpy
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.platforms import load_platforms
from conceptx_hub import ToxicityExplainer
from conceptx_hub.hub.snippets import snippet
from conceptx_hub.modelling.evaluation.record import record_evaluation
from conceptx_hub.modelling.export.graph import export_onnx
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.scoring.windows import long_text_window

_MOST_TOKENS = 512  # Of the encoders that export. The snippet fails on more, which counts as a difference.


def compare(export: Path, texts: list[str], script: Path) -> dict[str, int]:
    explainer = ToxicityExplainer.from_pretrained(export)
    manifest, tokenizer = explainer.scorer.manifest, explainer.scorer.backend.tokenizer
    script.write_text(snippet(manifest, ["id"]).replace('snapshot_download("id")', repr(str(export))), "utf-8")
    judge, counts = runpy.run_path(str(script))["judge"], Counter[str]()
    for text, judgement in zip(texts, explainer.judge.judgements(texts), strict=True):
        tokens = len(tokenizer.encode(text))
        long = tokens - 2 > long_text_window(manifest.window)
        differs = tokens > _MOST_TOKENS or judge(text)[0] != judgement.toxic
        counts.update(rows=1, differ=int(differs), long_rows=int(long), long_differ=int(long and differs))
    return dict(counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="+", help="Folders of pairs or exports.")
    parser.add_argument("--rows", type=int, default=100, help="From each of the five places.")
    parser.add_argument("--record", action="store_true", help="Keep the counts in each model's folder, for its card.")
    options = parser.parse_args()
    places, rng = load_platforms(options.data, "test").values(), np.random.default_rng(0)
    texts = [text for rows, _ in places for text in rng.permutation(rows)[: options.rows]]
    for folder in map(locate, options.models):
        with TemporaryDirectory() as work:
            export = folder
            if Manifest.load(folder).storage["layout"] != "onnx":
                export_onnx(Pair.load(folder), export := Path(work, "export"))
            counts = compare(export, texts, Path(work, "snippet.py"))
        print(folder.name, counts)
        if options.record:
            record_evaluation(folder, "snippet", {"snippet": counts})


if __name__ == "__main__":
    main()
