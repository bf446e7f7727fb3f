"""Measure a multilingual model language by language, beside `small` and a trivial baseline, on people's labels.

python -m benchmarks.languages DATA [--model M] [--split validation] [--record]
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.answers import Answer, OurModel
from conceptx_hub.data.labels import PAPER_CONCEPTS
from conceptx_hub.hub.language_figures import calm_table, concept_table, verdict_table
from conceptx_hub.modelling.evaluation import metrics
from conceptx_hub.modelling.evaluation.record import record_evaluation
from conceptx_hub.toxicity.locate import locate
from scripts.split_parallel import split_of

SETS = {
    "multilingual/jigsaw": ("Jigsaw (not trained on)", "toxic"),
    "more/toxifrench": ("ToxiFrench (not trained on)", "toxic"),
    "more/japanese_toxic": ("Japanese toxic comments (not trained on)", "toxicity"),
    "more/apeach": ("APEACH (not trained on)", "hate"),
    "more/identity_templates": ("Identity templates (not trained on)", "toxic"),
    "multilingual/textdetox": ("TextDetox", "toxic"),
    "multilingual/germeval": ("GermEval", "offensive"),
    "multilingual/gahd": ("GAHD (hate and its twins)", "hateful"),
    "multilingual/mlma": ("MLMA", "toxic"),
    "multilingual/told_br": ("ToLD-Br", "toxic"),
    "multilingual/poleval": ("PolEval", "harmful"),
    "multilingual/offenseval_tr": ("OffensEval", "offensive"),
    "multilingual/cold": ("COLD", "offensive"),
    "multilingual/beep": ("BEEP!", "toxic"),
}
_HATE_VOTES = "homophobia_votes + racism_votes + misogyny_votes + xenophobia_votes"
# A set, a concept, and the rows that have it and that lack it. Only abusive rows count, or any verdict would do.
CONCEPTS = (
    ("multilingual/told_br", "obscene", "obscene_votes > 1", "toxic == 1 and obscene_votes == 0"),
    ("multilingual/told_br", "insult", "insult_votes > 1", "toxic == 1 and insult_votes == 0"),
    ("multilingual/told_br", "identity_attack", f"{_HATE_VOTES} > 1", f"toxic == 1 and {_HATE_VOTES} == 0"),
    ("multilingual/germeval", "insult", "fine == 'insult'", "offensive == 1 and fine != 'insult'"),
    ("multilingual/beep", "identity_attack", "fine == 'hate'", "fine == 'offensive'"),
)


def load_languages(data: Path, split: str) -> dict[str, pd.DataFrame]:
    """Return the sets that have this split, less the rows on which raters split evenly."""
    files = {folder: data / folder / f"{split}.parquet" for folder in SETS}
    tables = {folder: pd.read_parquet(file) for folder, file in files.items() if file.exists()}
    return {folder: rows[rows[SETS[folder][1]] != 0.5].reset_index(drop=True) for folder, rows in tables.items()}


def _auc(truth: np.ndarray, scores: np.ndarray) -> metrics.Estimate:
    return metrics.estimate(metrics.auc(truth, scores), len(truth))


def measure_verdicts(ours: Answer, small: Answer, sets: dict[str, pd.DataFrame]) -> list[dict[str, Any]]:
    figures = []
    for folder, rows in sets.items():
        (name, label), texts = SETS[folder], rows.text.tolist()
        found, english, toxic = ours(texts), small(texts), (rows[label] > 0.5).to_numpy()
        groups = {code: (rows.lang == code).to_numpy() for code in sorted(set(rows.lang))}
        for code, own in (groups | ({"all": np.ones(len(rows), bool)} if folder.endswith("jigsaw") else {})).items():
            figures.append(
                {
                    "language": code,
                    "set": name,
                    "rows": int(own.sum()),
                    "auc": _auc(toxic[own], found.toxicity[own]),
                    "auc_small": _auc(toxic[own], english.toxicity[own])["value"],
                    "auc_length": _auc(toxic[own], rows.text.str.len().to_numpy()[own])["value"],
                    "caught": metrics.rate(found.flagged[own & toxic])["value"],
                    "false_alarms": metrics.rate(found.flagged[own & ~toxic])["value"],
                }
            )
    return figures


def measure_concepts(ours: Answer, sets: dict[str, pd.DataFrame]) -> list[dict[str, Any]]:
    figures = []
    for folder, concept, having, lacking in CONCEPTS:
        rows, found = sets[folder], ours(sets[folder].text.tolist())
        has, lacks = (rows.index.isin(rows.query(rule).index) for rule in (having, lacking))
        rated = has | lacks
        figures.append(
            {
                "language": rows.lang[0],
                "set": SETS[folder][0],
                "concept": concept,
                "rows": int(rated.sum()),
                "auc": _auc(has[rated], found.probabilities[rated, PAPER_CONCEPTS.index(concept)]),
                "auc_verdict": _auc(has[rated], found.toxicity[rated])["value"],
            }
        )
    return figures


def calm_rows(data: Path, split: str) -> pd.DataFrame:
    """Return the held-out translations, rude ones too, and for the test XQuAD's questions in further languages."""
    rows = pd.read_parquet(data / "multilingual" / "parallel.parquet")
    rows = rows[rows.english.map(split_of) == split]
    english = pd.DataFrame({"lang": "en", "text": rows.english.unique()})
    questions = pd.read_parquet(data / "xquad" / "languages.parquet")
    further = questions[~questions.lang.isin([*rows.lang, "en"]) & (split == "test")]
    return pd.concat([rows[["lang", "text"]], english, further], ignore_index=True)


def measure_calm(ours: Answer, small: Answer, rows: pd.DataFrame) -> list[dict[str, Any]]:
    flagged, english = (answer(rows.text.tolist()).flagged for answer in (ours, small))
    return [
        {
            "language": code,
            "rows": len(own),
            "false_alarms": metrics.rate(flagged[own]),
            "false_alarms_small": metrics.rate(english[own])["value"],
        }
        for code, own in sorted(rows.groupby("lang").indices.items())
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="multilingual")
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    parser.add_argument("--record", action="store_true", help="Keep the figures in the model's folder, for its card.")
    options = parser.parse_args()
    sets = load_languages(options.data, options.split)
    ours, small = OurModel(options.model), OurModel("small")
    figures = {
        "verdicts": measure_verdicts(ours, small, sets),
        "concepts": measure_concepts(ours, sets),
        "calm": measure_calm(ours, small, calm_rows(options.data, options.split)),
    }
    print(*(table(figures) for table in (verdict_table, concept_table, calm_table)), sep="\n\n")
    if options.record:
        record_evaluation(locate(options.model), "languages", {"languages": figures})


if __name__ == "__main__":
    main()
