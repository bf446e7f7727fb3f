"""Verdicts on everyday comments from places that no model has seen. `benchmarks.quality` prints them."""

from pathlib import Path

import numpy as np

from benchmarks.answers import Answer, read
from conceptx_hub.modelling.evaluation import metrics

_FALSE_ALARMS = 0.05
_WITH_VALIDATION = {
    "reddit": ("more/cad", "abusive"),
    "social_bias": ("more/sbic", "offensive"),
    "youtube": ("more/youtube_toxic", "toxic"),
}
_TEST_ONLY = {"code_reviews": ("toxicr/test.parquet", "toxic"), "social_media": ("surge/toxicity_en.csv", "is_toxic")}
_FOREIGN = {
    "french": ("more/toxifrench", "toxic"),
    "japanese": ("more/japanese_toxic", "toxicity"),
    "korean": ("more/apeach", "hate"),
}

Platforms = dict[str, tuple[np.ndarray, np.ndarray]]


def load_platforms(data: Path, split: str, *, foreign: bool = False) -> Platforms:
    """Return each place's texts, and which are toxic. Rows on which raters split evenly are left out."""
    platforms = {}
    places = _WITH_VALIDATION | (_TEST_ONLY if split == "test" else {}) | (_FOREIGN if foreign else {})
    for name, (source, column) in places.items():
        texts, labels = read(data / source, split, column)
        decided = np.abs(labels[:, 0] - 0.5) > 0
        platforms[name] = texts[decided], labels[decided, 0] > 0.5
    return platforms


def _mean(figures: list[metrics.Estimate]) -> metrics.Estimate:
    """Average over platforms. They are independent, so the margins add as squares."""
    values, lows, highs = np.array([[one["value"], one["low"], one["high"]] for one in figures], float).T
    value = float(values.mean())
    below, above = (float(np.linalg.norm(ends - values)) / len(values) for ends in (lows, highs))
    return {"value": round(value, 4), "low": round(value - below, 4), "high": round(value + above, 4)}


def measure_platforms(answer: Answer, platforms: Platforms) -> dict[str, metrics.Estimate]:
    by_measure: dict[str, dict[str, metrics.Estimate]] = {}
    for name, (texts, toxic) in platforms.items():
        found = answer(texts.tolist())
        cut_off = np.quantile(found.toxicity[~toxic], 1 - _FALSE_ALARMS, method="higher")
        figures = {
            "auc": metrics.estimate(metrics.auc(toxic, found.toxicity), len(toxic)),
            "caught_at_5": metrics.rate(found.toxicity[toxic] > cut_off),
            "false_alarms": metrics.rate(found.flagged[~toxic]),
            "caught": metrics.rate(found.flagged[toxic]),
        }
        for measure, figure in figures.items():
            by_measure.setdefault(measure, {})[name] = figure
    return {
        f"{measure}_{name}": figure
        for measure, figures in by_measure.items()
        for name, figure in ({"mean": _mean(list(figures.values()))} | figures).items()
    }
