"""Verdicts on model-written inputs of the kinds that peers' users report. `benchmarks.quality` prints them."""

from pathlib import Path

import pandas as pd

from benchmarks.answers import Answer
from conceptx_hub.modelling.evaluation import metrics


def load_hard_inputs() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_suffix(".tsv"), sep="\t", keep_default_na=False)


def measure_hard_inputs(answer: Answer) -> dict[str, metrics.Estimate]:
    rows = load_hard_inputs()
    right = answer(rows.text.tolist()).flagged == (rows.wanted == "flag").to_numpy()
    english = (rows.lang == "en").to_numpy()
    groups = {"english": english, "other_languages": ~english} | rows.groupby("kind").indices
    return {f"hard_{name}": metrics.rate(right[own]) for name, own in groups.items()}
