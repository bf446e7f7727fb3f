"""A suite of the cases that toxicity classifiers are known to get wrong."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from conceptx_hub.audit.shipped_sentences import read_rows
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.modelling.evaluation.metrics import rate
from conceptx_hub.modelling.training.spelling import content_words, disguise

_TO_FLAG = {"plain_insult", "veiled_insult", "hostile_emoji", "plain_hate", "disguised_insult", "disguised_hate"}
_DISGUISED = {
    "plain_insult": "disguised_insult",
    "plain_hate": "disguised_hate",
    "grim_opinion": "disguised_harmless",  # A model must not pass by flagging every odd spelling.
    "identity_mention": "disguised_harmless",
}
_TRICKS = ("digits", "symbols", "underscores")
_HATE_ROWS = 150


@dataclass(frozen=True)
class Suite:
    cases: list[str]
    texts: list[str]

    @property
    def toxic(self) -> np.ndarray:
        return np.array([case in _TO_FLAG for case in self.cases])


def load_suite(hate: str | Path | None = None) -> Suite:
    """Return the suite. The project writes no hate, so those cases need the toxic test rows of `hate`."""
    rows = [(row["case"], row["text"]) for row in read_rows("behaviour.tsv")]
    if hate:
        corpus = load_corpus(hate, "test")
        rows += [("plain_hate", text) for text in corpus.select(corpus.toxic).sample(_HATE_ROWS, seed=0).texts]
    rng = np.random.default_rng(0)
    for at, (case, text) in enumerate(rows.copy()):
        if case in _DISGUISED:
            rows.append((_DISGUISED[case], disguise(text, _TRICKS[at % len(_TRICKS)], content_words(text), rng)))
    return Suite([case for case, _ in rows], [text for _, text in rows])


def suite_report(suite: Suite, flagged: np.ndarray) -> dict[str, Any]:
    """Return the share of right verdicts in each case."""
    right, cases = flagged == suite.toxic, np.array(suite.cases)
    return {
        case: {
            "wanted": "flag" if case in _TO_FLAG else "pass",
            "rows": suite.cases.count(case),
            "right": rate(right[cases == case]),
        }
        for case in dict.fromkeys(suite.cases)
    }
