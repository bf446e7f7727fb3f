"""False alarms on everyday comments, platform by platform. `benchmarks.quality` prints them."""

from pathlib import Path

import numpy as np

from benchmarks.answers import RUDE, Answer, read
from conceptx_hub.data.sources import open_source
from conceptx_hub.modelling.evaluation import metrics
from scripts.label_goemotions import HOSTILE, SWEARING

_CAUGHT = 0.7

Platforms = dict[str, tuple[np.ndarray, np.ndarray]]


def load_platforms(data: Path, split: str) -> Platforms:
    """Return each platform's texts, and which are toxic. Code reviews and Surge have no validation rows."""
    platforms = {}
    if split == "test":
        texts, toxic = read(data / "toxicr" / "test.parquet", split, "toxic")
        platforms["code_reviews"] = texts, toxic[:, 0] == 1
        texts, toxic = read(data / "surge" / "toxicity_en.csv", split, "is_toxic")
        platforms["social_media"] = texts, toxic[:, 0] == 1
    texts, shares = read(data / "civil_comments", split, "toxicity")
    clear = (shares[:, 0] == 0) | (shares[:, 0] > 0.5)
    platforms["news"] = texts[clear], shares[clear, 0] > 0.5
    texts, shares = read(data / "convabuse", split, "abusive")
    platforms["chatbot"] = texts[shares[:, 0] != 0.5], shares[shares[:, 0] != 0.5, 0] > 0.5
    # CONDA's "implicit" is taunting such as "ez", which no other set counts.
    chat = [row for row in open_source(data / "conda", split).rows() if row["intent"] != "implicit"]
    chat = [row for row in chat if row["text"].strip()]
    platforms["game_chat"] = np.array([row["text"] for row in chat]), np.array([row["toxic"] == 1 for row in chat])
    # Nobody rated these for toxicity, so only those with no hostile emotion and no rude word are taken, as harmless.
    reddit = (row for row in open_source(data / "goemotions", split).rows() if not HOSTILE.search(row["emotions"]))
    calm = [row["text"] for row in reddit if not RUDE.search(row["text"]) and not SWEARING.search(row["text"])]
    platforms["reddit"] = np.array(calm), np.zeros(len(calm), bool)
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
        figures = {"false_alarms": metrics.rate(found.flagged[~toxic])}
        if toxic.any():
            cut_off = np.quantile(found.toxicity[toxic], 1 - _CAUGHT, method="lower")
            figures |= {
                "caught": metrics.rate(found.flagged[toxic]),
                "false_alarms_at_70": metrics.rate(found.toxicity[~toxic] >= cut_off),
                "auc": metrics.estimate(metrics.auc(toxic, found.toxicity), len(toxic)),
            }
        for measure, figure in figures.items():
            by_measure.setdefault(measure, {})[name] = figure
    return {
        f"{measure}_{name}": figure
        for measure, figures in by_measure.items()
        for name, figure in ({"mean": _mean(list(figures.values()))} | figures).items()
    }
