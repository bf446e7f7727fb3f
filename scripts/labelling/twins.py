"""Find texts that are near twins of the project's test sentences, which no model may learn from."""

import ast
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from conceptx_hub.data.opening import open_table
from conceptx_hub.data.sources import read_texts
from conceptx_hub.modelling.training.dataset_rows import letters_of

ROOT = Path(__file__).parents[2]
SUITES = (ROOT / "conceptx_hub/audit/sentences/behaviour.tsv", ROOT / "benchmarks/hard_inputs.tsv")
_ALIKE = 0.6  # The share of two texts' runs of three letters that both have.


def suite_sentences() -> list[str]:
    return [text for suite in SUITES for text in read_texts(open_table(suite, quiet=True))]


def sentences_in_tests() -> list[str]:
    """Return every string in the tests that may be a sentence."""
    trees = (ast.parse(path.read_text("utf-8")) for path in sorted((ROOT / "tests").rglob("*.py")))
    values = (node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [value for value in values if isinstance(value, str) and 1 < len(value.split()) < 40]


def are_twins(texts: Sequence[str], tests: Sequence[str]) -> np.ndarray:
    counter = CountVectorizer(analyzer="char", ngram_range=(3, 3), binary=True, preprocessor=letters_of)
    both = counter.fit_transform([*texts, *tests])
    ours, theirs, sizes = both[: len(texts)], both[len(texts) :].T.tocsr(), np.asarray(both.sum(1)).ravel()
    twins = np.zeros(len(texts), bool)
    for start in range(0, len(texts), 2000):
        shared = (ours[start : start + 2000] @ theirs).tocoo()
        either = sizes[start + shared.row] + sizes[len(texts) + shared.col] - shared.data
        twins[start + shared.row[shared.data >= _ALIKE * either]] = True
    return twins
