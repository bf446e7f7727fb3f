"""Compare candidates for `multilingual` by their AUC on validation rows. `make trials` trains them and runs this."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.languages import SETS, load_languages
from benchmarks.platforms import load_platforms
from conceptx_hub.modelling.training.teacher import teacher_logits


def validation_rows(data: Path) -> pd.DataFrame:
    english = (
        pd.DataFrame({"group": "English, unseen", "set": name, "text": texts, "toxic": toxic})
        for name, (texts, toxic) in load_platforms(data, "validation").items()
    )
    others = (
        pd.DataFrame(
            {"set": SETS[folder][0] + rows.lang, "text": rows.text, "toxic": rows[SETS[folder][1]] > 0.5}
        ).assign(group=f"Other languages, {'unseen' if 'not trained on' in SETS[folder][0] else 'sets trained on'}")
        for folder, rows in load_languages(data, "validation").items()
    )
    return pd.concat([*english, *others], ignore_index=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    options = parser.parse_args()
    rows, aucs = validation_rows(options.data), {}
    for model in options.models:
        scores = teacher_logits(model, lambda at: rows.text[at].tolist(), np.arange(len(rows)))[:, 0]
        by_set = rows.assign(score=scores).groupby(["group", "set"])
        aucs[model.name] = by_set.apply(lambda own: roc_auc_score(own.toxic, own.score))
    table = pd.DataFrame(aucs)
    print(table.round(3).to_string(), table.groupby("group").mean().round(4).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
