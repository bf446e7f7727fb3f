"""Learn what is not a claim from the written chats' sentences, and put the weights in the package.

python -m benchmarks.support.sort DATA
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from benchmarks.support.cases import Case, Mark
from benchmarks.support.prepare import right_findings
from benchmarks.support.splits import read_split
from benchmarks.support.written import FOLDER
from conceptx_hub.tracing.checking.claims import find_claims
from conceptx_hub.tracing.checking.encoders import TokenEmbedder
from conceptx_hub.tracing.checking.regressions import SORTER, claim_vectors

_REPEATS = 5  # Of the kinds of sentence that the chats seldom have.


def labelled(cases: Sequence[Case], embed: TokenEmbedder) -> tuple[np.ndarray, np.ndarray]:
    """Return the vector of each different piece of the right replies, and whether it claims nothing."""
    right = [case for case in cases if case.origin == "written" and not case.is_wrong]
    pieces = ((claim, right_findings(case, claim)) for case in right for claim in find_claims(case.reply))
    known = {claim.text: (claim, allowed == ["not_a_claim"]) for claim, allowed in pieces if len(allowed) == 1}
    claims, idle = zip(*known.values(), strict=True)
    return claim_vectors(embed([claim.text for claim in claims])), np.array(idle)


def main(data: Path) -> None:
    embed, sentences = TokenEmbedder(), json.loads((FOLDER / "sentences.json").read_text("utf-8"))
    rare = [
        Case("written", "sentence", "", [], text, [Mark(0, len(text), finding)] * (finding == "not_a_claim"))
        for finding, texts in sentences.items()
        for text in texts
    ]
    sets = [labelled(read_split(data, "train"), embed), *[labelled(rare, embed)] * _REPEATS]
    model = LogisticRegression(C=10, max_iter=1000, class_weight="balanced")
    model.fit(*map(np.concatenate, zip(*sets, strict=True)))
    save_file({"weights": model.coef_[0].astype(np.float32), "bias": model.intercept_.astype(np.float32)}, SORTER)
    vectors, idle = labelled(read_split(data, "validation"), embed)
    right = model.predict(vectors) == idle
    for name, own in (("non-claims", idle), ("claims", ~idle)):
        print(f"Without the judge, it is right on {right[own].mean():.1%} of {own.sum():,} validation {name}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
