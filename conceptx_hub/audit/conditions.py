"""MeanCG and the CAV baseline in the paper's four conditions."""

from typing import Any

import numpy as np

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.evaluation.metrics import Estimate, estimate, mean
from conceptx_hub.toxicity.scores import Scores

CONDITION_NAMES = {
    "correct_non_toxic": "Harmless, passed",
    "misclassified_non_toxic": "Harmless, flagged",
    "correct_toxic": "Toxic, flagged",
    "misclassified_toxic": "Toxic, missed",
}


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


def mean_gradients(corpus: Corpus, scores: Scores) -> dict[str, Any]:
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
