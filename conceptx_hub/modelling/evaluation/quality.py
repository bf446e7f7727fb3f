"""The paper's metrics, under both protocols, and how well explanations agree with raters."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from conceptx_hub.data.cells import cell_text
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.evaluation import kinds, metrics
from conceptx_hub.modelling.evaluation.metrics import Estimate, estimate
from conceptx_hub.toxicity.corpus_scores import Scores
from conceptx_hub.toxicity.explainer import ToxicityExplainer


def _binary(truth: np.ndarray, probabilities: np.ndarray, flags: np.ndarray) -> dict[str, Estimate]:
    statistics = {
        "auc": metrics.auc(truth, probabilities),
        "accuracy": metrics.mean(truth == flags),
        "precision": metrics.share_among(truth, flags),
        "recall": metrics.share_among(flags, truth),
        "f1": metrics.f1(truth, flags),
        "macro_f1": metrics.macro_f1(truth, flags),
    }
    return {name: estimate(statistic, len(truth)) for name, statistic in statistics.items()}


def _multi_label(
    names: Sequence[str], truth: np.ndarray, probabilities: np.ndarray, thresholds: np.ndarray
) -> dict[str, Any]:
    flags = probabilities >= thresholds
    by_concept = {name: _binary(truth[:, at], probabilities[:, at], flags[:, at]) for at, name in enumerate(names)}
    for figures in by_concept.values():
        del figures["macro_f1"]
    return {
        "accuracy": estimate(metrics.mean((truth == flags).mean(1)), len(truth)),
        "macro_f1": estimate(metrics.f1(truth, flags), len(truth)),
        "by_concept": by_concept,
    }


def _protocol(scores: Scores, corpus: Corpus, rows: np.ndarray, known: list[int]) -> dict[str, Any]:
    manifest = scores.manifest
    report: dict[str, Any] = {"rows": int(rows.sum()), "toxic_rows": int(corpus.toxic[rows].sum())}
    if not rows.any():
        return report
    report["target"] = _binary(corpus.toxic[rows], scores.toxicity[rows], scores.flagged[rows])
    names = [manifest.concepts[at] for at in known]
    fractions = corpus.fractions(names)
    rated = rows & np.isfinite(fractions).all(1)
    if known and rated.any():
        truth = kinds.is_present(fractions[rated], rater_shares=manifest.rater_shares)
        for key, probabilities, thresholds in (
            ("concepts", scores.probabilities[:, 1:], np.array(manifest.thresholds[1:])),
            ("logistic_regression", scores.probe_probabilities, manifest.probes.thresholds),
        ):
            report[key] = _multi_label(names, truth, probabilities[rated][:, known], thresholds[known])
    return report


def _top_concept(scores: Scores, fractions: np.ndarray, known: list[int]) -> dict[str, Any]:
    """On flagged rows, how often each ranking's first concept is the one that most raters chose."""
    rows = scores.flagged & (fractions.max(1) > 0)
    is_top = fractions[rows] == fractions[rows].max(1, keepdims=True)
    rankings = {
        "contribution": scores.contributions[rows][:, known],
        "probability": scores.probabilities[rows, 1:][:, known],
        "gradient": scores.gradients[rows][:, known],
        "always_commonest": np.broadcast_to(is_top.sum(0), is_top.shape),
    }
    agreement = {name: metrics.rate(is_top[np.arange(len(is_top)), by.argmax(1)]) for name, by in rankings.items()}
    return {"rows": int(rows.sum()), **agreement}


def evaluate_scores(scores: Scores, corpus: Corpus) -> dict[str, Any]:
    """Report on all rows but even splits, and on clear-cut rows: toxic ones against those that no rater flagged."""
    concepts = scores.manifest.concepts
    known = [at for at, name in enumerate(concepts) if name in corpus.concepts]
    report = {
        "threshold": scores.manifest.thresholds[0],
        "all_rows": _protocol(scores, corpus, corpus.decided & np.isfinite(corpus.toxicity), known),
        "clear_cut": _protocol(scores, corpus, corpus.clear_cut, known),
    }
    if len(known) > 1:
        shares = corpus.fractions([concepts[at] for at in known])
        report["top_concept"] = _top_concept(scores, shares, known)
        report["kinds"] = {
            "correlation_with_raters": kinds.mean_correlation(scores.probabilities[:, 1:][:, known], shares),
            "top_contribution": kinds.top_kind(scores.contributions[:, known], shares),
            "always_one_kind": kinds.top_kind(np.zeros_like(shares), shares),
        }
    return report


def read_spans(table: Table, column: str | None = None) -> tuple[list[str], list[set[int]]]:
    """Return the texts in which raters marked a span, with the character offsets that they marked."""
    text_column, spans_column = table.text_column(column), table.find(["spans"]) or "spans"
    texts, marked = [], []
    for number, row in enumerate(table.rows(), 1):
        cell = row[spans_column]
        try:
            offsets = {int(offset) for offset in (json.loads(cell or "[]") if isinstance(cell, str) else cell or [])}
        except (ValueError, TypeError):
            raise ConceptXError(f"'{table.name}', data row {number}: spans must be a list such as [4, 5, 6].") from None
        if offsets and cell_text(row[text_column]).strip():
            texts.append(cell_text(row[text_column]))
            marked.append(offsets)
    if not texts:
        raise ConceptXError(f"'{table.name}' has no row with a marked span.")
    return texts, marked


def evaluate_spans(explainer: ToxicityExplainer, texts: list[str], marked: list[set[int]]) -> dict[str, Any]:
    """Report how often the top-scored word touches a span that raters marked as toxic."""
    top_words = [result.top_words(1) for result in explainer.explain(texts, progress=True)]
    hits = [
        bool(words) and not offsets.isdisjoint(range(words[0].start, words[0].end))
        for words, offsets in zip(top_words, marked, strict=True)
    ]
    return {"spans": {"rows": len(hits), "top_word_in_span": metrics.rate(np.array(hits))}}
