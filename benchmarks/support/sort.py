"""Learn what is not a claim from the written chats' sentences, and put the weights in the package.

python -m benchmarks.support.sort DATA
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from benchmarks.support.cases import Case
from benchmarks.support.prepare import right_findings
from benchmarks.support.splits import read_split
from conceptx_hub.tracing.checking.claims import find_claims
from conceptx_hub.tracing.checking.encoders import TokenEmbedder
from conceptx_hub.tracing.checking.sorting import SORTER, claim_vectors


def labelled(cases: Sequence[Case], embed: TokenEmbedder) -> tuple[np.ndarray, np.ndarray]:
    """Return the vector of each different piece of the right replies, and whether it claims nothing."""
    right = [case for case in cases if case.origin == "written" and not case.is_wrong]
    pieces = ((claim, right_findings(case, claim)) for case in right for claim in find_claims(case.reply))
    known = {claim.text: (claim, allowed == ["not_a_claim"]) for claim, allowed in pieces if len(allowed) == 1}
    claims, idle = zip(*known.values(), strict=True)
    return claim_vectors(claims, embed), np.array(idle)


def main(data: Path) -> None:
    embed = TokenEmbedder()
    model = LogisticRegression(C=30, max_iter=1000, class_weight="balanced").fit(
        *labelled(read_split(data, "train"), embed)
    )
    save_file({"weights": model.coef_[0].astype(np.float32), "bias": model.intercept_.astype(np.float32)}, SORTER)
    vectors, idle = labelled(read_split(data, "validation"), embed)
    right = model.predict(vectors) == idle
    print(
        f"Alone, it is right on {right[idle].mean():.1%} of {idle.sum()} non-claims in the validation chats, ", end=""
    )
    print(f"and on {right[~idle].mean():.1%} of {(~idle).sum():,} claims.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
