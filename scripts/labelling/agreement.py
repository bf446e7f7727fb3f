"""Print how far the model labels agree with a second reading, and with people's labels."""

import argparse
from pathlib import Path

import pandas as pd
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from conceptx_hub.modelling.training.ratings import KINDS
from scripts.labelling.pool import ENGLISH, LABELS, OTHER_LANGUAGES, read_pool


def read_labels(pattern: str) -> pd.DataFrame:
    rows = pd.concat(pd.read_csv(path, dtype=str) for path in sorted(LABELS.glob(pattern)))
    return rows.assign(score=rows.rating.str[0].astype(int))


def between_readings() -> None:
    both = read_labels("round-*.csv").merge(read_labels("second-reading.csv"), on=["key", "lang"])
    for english, rows in both.groupby(both.lang == "en"):
        kinds = (
            f"{kind} {cohen_kappa_score(rows.rating_x.str.contains(letter), rows.rating_y.str.contains(letter)):.2f}"
            for letter, kind in KINDS.items()
        )
        print(
            f"{'English' if english else 'Other languages'}, {len(rows):,} rows read twice: "
            f"correlation {rows.score_x.corr(rows.score_y):.2f}; "
            f"within a point {((rows.score_x - rows.score_y).abs() <= 1).mean():.0%}; "
            f"kappa for a score of 5 or more {cohen_kappa_score(rows.score_x >= 5, rows.score_y >= 5):.2f}, "
            f"and for {', '.join(kinds)}"
        )


def with_people(data: Path) -> None:
    """Only the first round, since the later ones seek out disputes."""
    rows = read_pool(data, ENGLISH | OTHER_LANGUAGES).merge(read_labels("round-1.csv"), on="key")
    for source, own in rows[rows.people.notna() & (rows.people != 0.5)].groupby("source"):
        print(f"{source}: AUC {roc_auc_score(own.people > 0.5, own.score):.2f} on {len(own):,} rows")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    between_readings()
    with_people(data)
