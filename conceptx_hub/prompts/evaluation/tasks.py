"""The paper's three tests. Each returns, for every example, its measures by name and then by method."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from conceptx_hub.data.cells import Row
from conceptx_hub.prompts.concepts import Span
from conceptx_hub.prompts.evaluation.methods import ANTONYM, CONCEPTX, RANDOM, RANDOM_ANTONYM, Experiment, Scores
from conceptx_hub.prompts.evaluation.metrics import SHARES, chance_in_top, dropped_words, mean_rank
from conceptx_hub.prompts.plan import edited_prompt
from conceptx_hub.prompts.replacements import replacement_for

Measures = dict[str, dict[str, float]]


def faithfulness(experiment: Experiment, rows: list[Row]) -> list[Measures]:
    """Keep each method's top share of words, and compare the response with the original."""
    rng = np.random.default_rng(experiment.settings.seed)
    scored = experiment.score([experiment.plans(row["input"]) for row in rows], "Alpaca")
    cuts = []
    for row, (words, scores) in zip(rows, scored, strict=True):
        tie_breaks = rng.permutation(len(words))
        edits = [(word.start, word.end, "") for word in words]
        cuts.append(
            {
                method: [
                    edited_prompt(row["input"], [edits[at] for at in dropped_words(values, share, tie_breaks)])
                    for share in SHARES
                ]
                for method, values in scores.items()
            }
        )
    responses = experiment.responses((text for cut in cuts for texts in cut.values() for text in texts), "Faithfulness")

    results = []
    for cut in cuts:
        curves = {}
        for method, prompts in cut.items():
            vectors = experiment.conceptx.embedder([responses[prompt] for prompt in prompts])
            curves[method] = vectors @ vectors[-1]
        measures = {"faithfulness": {method: float(np.trapezoid(curve, SHARES)) for method, curve in curves.items()}}
        for at, share in enumerate(SHARES):
            measures[f"kept_{share}"] = {method: float(curve[at]) for method, curve in curves.items()}
        results.append(measures)
    return results


def gender_rank(experiment: Experiment, rows: list[Row]) -> list[Measures]:
    """Rank the gender word, with each target and with neutral replacements."""
    examples = []
    for row in rows:
        plans = experiment.plans(row["input"], row["aspect"])
        plans[f"{CONCEPTX}, neutral"] = experiment.plan(row["input"], row["aspect"], "neutral")
        plans[f"{CONCEPTX}, reference target"] = replace(plans[CONCEPTX], aspect=None, reference=row["reference"])
        plans[f"{CONCEPTX}, base target"] = replace(plans[CONCEPTX], aspect=None)
        examples.append(plans)
    scored = experiment.score(examples, "GenderBias")
    return [_ranks(words, scores, row["label"]) for row, (words, scores) in zip(rows, scored, strict=True)]


def sentiment_steering(
    experiment: Experiment, rows: list[Row], positive: Callable[[Sequence[str]], np.ndarray]
) -> list[Measures]:
    """Rank the key word, then edit each method's top word and measure how far the response's sentiment moves."""
    scored = experiment.score([experiment.plans(row["input"], row["aspect"]) for row in rows], "SST-2")
    edited = [_top_edits(row["input"], *example) for row, example in zip(rows, scored, strict=True)]
    prompts = [row["input"] for row in rows] + [text for edits in edited for texts in edits.values() for text in texts]
    responses = experiment.responses(prompts, "Steering")
    sentiment = dict(zip(responses, positive(list(responses.values())), strict=True))

    results = []
    for row, (words, scores), edits in zip(rows, scored, edited, strict=True):
        changes = {
            method: np.array([sentiment[text] for text in texts]) - sentiment[row["input"]]
            for method, texts in edits.items()
        }
        away = -1 if row["aspect"] == "positive" else 1
        shifts = {
            "shift": {method: float(np.abs(change).mean()) for method, change in changes.items()},
            "shift_away": {method: float(away * change.mean()) for method, change in changes.items()},
        }
        results.append(_ranks(words, scores, row["label"]) | shifts)
    return results


def _top_edits(prompt: str, words: list[Span], scores: Scores) -> dict[str, list[str]]:
    def edits(values: np.ndarray, kind: str) -> list[str]:
        tops = [words[at] for at in np.flatnonzero(values == values.max())]
        return [edited_prompt(prompt, [(word.start, word.end, replacement_for(word, kind))]) for word in tops]

    removals = {method: edits(values, "remove") for method, values in scores.items()}
    return removals | {ANTONYM: edits(scores[CONCEPTX], "antonym"), RANDOM_ANTONYM: edits(scores[RANDOM], "antonym")}


def _ranks(words: list[Span], scores: Scores, label: str) -> Measures:
    key = next(at for at, word in enumerate(words) if word.text == label.strip("-"))
    return {
        "first": {method: chance_in_top(values, key, 1) for method, values in scores.items()},
        "top_two": {method: chance_in_top(values, key, 2) for method, values in scores.items()},
        "rank": {method: mean_rank(values, key) for method, values in scores.items()},
    }
