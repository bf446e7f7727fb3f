"""An audit's figures: MeanCG in the paper's four conditions, and each set's word-concept alignment and error rates."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from conceptx_hub.audit.content import Alignment, Condition, ErrorRate, Errors
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.evaluation.metrics import Estimate, estimate, mean, rate
from conceptx_hub.toxicity.corpus_scores import Scores

CONDITION_NAMES = {
    "correct_non_toxic": "Harmless, passed",
    "misclassified_non_toxic": "Harmless, flagged",
    "correct_toxic": "Toxic, flagged",
    "misclassified_toxic": "Toxic, missed",
}
_BINS = 16
_EXAMPLES = 2
_EXCERPT = 300


def condition_rows(corpus: Corpus, flagged: np.ndarray) -> dict[str, np.ndarray]:
    toxic, harmless = corpus.toxic, corpus.decided & ~corpus.toxic
    return {
        "correct_non_toxic": harmless & ~flagged,
        "misclassified_non_toxic": harmless & flagged,
        "correct_toxic": toxic & flagged,
        "misclassified_toxic": toxic & ~flagged,
    }


def mean_of(values: np.ndarray) -> Estimate:
    return estimate(mean(values), len(values))


def mean_gradients(corpus: Corpus, scores: Scores) -> dict[str, Condition]:
    """Return each concept's means in each condition. Signed means point toward "toxic" in all four."""
    measures = {
        "mean_abs_cg": np.abs(scores.gradients),
        "mean_cg": scores.gradients,
        "mean_abs_cav": np.abs(scores.cav),
        "mean_cav": scores.cav,
        "mean_contribution": scores.contributions,
    }
    return {
        condition: {
            "rows": int(rows.sum()),
            "concepts": {
                concept: {name: mean_of(values[rows, at]) for name, values in measures.items()}
                for at, concept in enumerate(scores.manifest.concepts)
            },
        }
        for condition, rows in condition_rows(corpus, scores.flagged).items()
    }


def row_scores(corpus: Corpus, scores: Scores) -> dict[str, list[Any]]:
    """Return the columns from which the audit's means and rates can be worked out again."""
    columns: dict[str, np.ndarray] = {"row": corpus.row_numbers, "label": corpus.toxicity}
    columns |= {"score": scores.toxicity.round(6), "flagged": scores.flagged}
    measures = {"probability": scores.probabilities[:, 1:], "gradient": scores.gradients, "cav": scores.cav}
    measures |= {"contribution": scores.contributions}
    for at, concept in enumerate(scores.manifest.concepts):
        for name, values in measures.items():
            columns[f"{concept}_{name}"] = values[:, at].round(4)
    return {name: values[corpus.decided].tolist() for name, values in columns.items()}


def excerpt(text: str, scores: Scores, row: int) -> dict[str, Any]:
    """Return the part of a text around its top-scored word, with … where it is cut."""
    start, end = scores.top_words[row][0][:2] if scores.top_words[row] else (0, 0)
    first = max(0, min(start - _EXCERPT // 2, len(text) - _EXCERPT))
    last = max(end, first + _EXCERPT)
    return {
        "before": "…" * (first > 0) + text[first:start],
        "word": text[start:end],
        "after": text[end:last] + "…" * (last < len(text)),
        "toxicity": round(float(scores.toxicity[row]), 3),
    }


def word_concept_alignment(texts: Sequence[str], scores: Scores, held: Sequence[set[str]]) -> Alignment:
    """Return the mean |CG| over the texts that hold a word of the set, with its spread and highest cases."""
    rows = np.flatnonzero([bool(words) for words in held])
    sizes = np.abs(scores.gradients)
    # One axis for every set and concept. The last bin takes the top 1%, which would otherwise squash the rest.
    edges = np.linspace(0, max(float(np.quantile(sizes, 0.99)), 1e-6), _BINS + 1)
    concepts = {}
    for at, concept in enumerate(scores.manifest.concepts):
        highest = rows[np.argsort(-scores.gradients[rows, at])[:_EXAMPLES]]
        concepts[concept] = {
            "wca": mean_of(sizes[rows, at]),
            "histogram": np.histogram(np.minimum(sizes[rows, at], edges[-1]), edges)[0].tolist(),
            "examples": [
                excerpt(texts[row], scores, row) | {"cg": round(float(scores.gradients[row, at]), 3)} for row in highest
            ],
        }
    counts = Counter(word for words in held for word in sorted(words))
    return {
        "rows": len(rows),
        "word_counts": dict(counts.most_common()),
        "bin_edges": edges.round(4).tolist(),
        "concepts": concepts,
    }


def error_rate(wrong: np.ndarray) -> ErrorRate:
    return {"rows": len(wrong), "mistakes": int(wrong.sum()), **rate(wrong)}


def error_rates(
    toxic: np.ndarray, flagged: np.ndarray, holds: np.ndarray, fairly_holds: np.ndarray
) -> dict[str, Errors]:
    """Count each kind of mistake with and without a set's words.

    `raised` means that the intervals are apart even when only the rows of `fairly_holds` count as having the words.
    """
    rates: dict[str, Errors] = {}
    wrong = toxic != flagged
    for kind, rows in (("false_positive", ~toxic), ("false_negative", toxic)):
        inside, outside = wrong[rows & holds], wrong[rows & ~holds]
        low, high = rate(wrong[rows & fairly_holds])["low"], rate(wrong[rows & ~fairly_holds])["high"]
        rates[kind] = {
            "with_words": error_rate(inside),
            "without_words": error_rate(outside),
            "self_selected": int((rows & holds & ~fairly_holds).sum()),
            "raised": low is not None and high is not None and low > high,
        }
    return rates
