"""Write a round's sheets: comments for a large model to label by docs/rubric.md.

Sheet NAME.txt has a comment on each line. Its labels go in NAME.labels, as `1:0 2:7i 3:5o`, and
scripts.labelling.collect gathers them. Without --model, rows are drawn at random from each set.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.answers import GROUP
from conceptx_hub.modelling.training.ratings import read_ratings
from conceptx_hub.modelling.training.teacher import teacher_logits
from conceptx_hub.toxicity.gradients import sigmoid
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest
from scripts.labelling.pool import ENGLISH, LABELS, OTHER_LANGUAGES, Source, read_pool

_SHEET_ROWS = 500
_VIOLENT = r"(?i)\b(?:kill|murder|shoot|stab|die|dead|hang|burn|beat|destroy|attack|bomb|punch|hurt)"


def draw(rows: pd.DataFrame, weights: pd.Series, count: int) -> pd.DataFrame:
    """Sample without replacement, and never a row of no weight."""
    waits = np.random.default_rng(count).exponential(size=len(rows)) / weights.where(weights > 0)
    return rows.loc[waits.dropna().nsmallest(count).index]


def set_weights(pool: pd.DataFrame, sources: dict[str, Source]) -> pd.Series:
    """Give each set its share, and favour what its raters flagged where that is rare."""
    flagged = pool.people >= 0.5
    weights = 1 + flagged * (0.3 / flagged.groupby(pool.source).transform("mean").clip(0.01, 0.3) - 1)
    return weights / weights.groupby(pool.source).transform("sum") * pool.source.map(lambda name: sources[name].share)


def by_model(pool: pd.DataFrame, model: Path, weights: pd.Series, count: int) -> pd.DataFrame:
    """Choose what the model doubts, what it disputes with people, rare kinds, and harmless rows that look otherwise."""
    logits = teacher_logits(model, lambda rows: pool.text.iloc[rows].tolist(), np.arange(len(pool)))
    said = pd.DataFrame(sigmoid(logits), pool.index, ["toxicity", *Manifest.load(model).concepts])
    # A 0 in a hate set disputes only an identity attack.
    gap = (said.toxicity.mask(pool.one_kind & (pool.people == 0), said.identity_attack) - pool.people).abs()
    suspect = (pool.text.map(GROUP.search).notna() | pool.text.str.contains(_VIOLENT)) & ~(pool.people > 0)
    wanted = (
        (0.12, said.threat.where(said.threat > 0.12)),
        (0.04, said.sexual_explicit.where(said.sexual_explicit > 0.15)),
        (0.25, gap.where(gap > 0.55)),
        (0.17, said.toxicity.clip(0.1, 0.4).where(suspect & (said.toxicity < 0.7))),
        (1.0, (said.toxicity * (1 - said.toxicity)) ** 2),
    )
    chosen = pool[:0]
    for share, interest in wanted:
        left = (interest * weights.pow(0.7)).mask(pool.index.isin(chosen.index))
        chosen = pd.concat([chosen, draw(pool, left, min(round(share * count), count - len(chosen)))])
    return chosen


def write_sheets(rows: pd.DataFrame, folder: Path) -> None:
    folder.mkdir(parents=True)
    rows = rows.sample(frac=1, random_state=0).sort_values("lang", kind="stable")
    for number, start in enumerate(range(0, len(rows), _SHEET_ROWS)):
        sheet = rows[start : start + _SHEET_ROWS]
        (folder / f"{number:03}.txt").write_text("".join(f"{' '.join(text.split())}\n" for text in sheet.text), "utf-8")
        sheet[["key", "lang"]].to_csv(folder / f"{number:03}.keys", index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--rows", type=int, required=True)
    parser.add_argument("--other-languages", action="store_true")
    parser.add_argument("--model", help="Choose rows by this model's scores.")
    parser.add_argument("--screen", type=int, default=10**6, help="The most rows that the model scores.")
    parser.add_argument("--again", action="store_true", help="Draw labelled rows, for a second reading.")
    options = parser.parse_args()
    sources = OTHER_LANGUAGES if options.other_languages else ENGLISH
    pool = read_pool(options.data, sources)
    pool = pool[pool.key.isin(read_ratings(LABELS)) == options.again]
    weights = set_weights(pool, sources)
    if options.model:
        pool = draw(pool, weights, options.screen)
        rows = by_model(pool, locate(options.model), weights[pool.index], options.rows)
    else:
        rows = pool.sample(options.rows, random_state=0) if options.again else draw(pool, weights, options.rows)
    write_sheets(rows, options.output)


if __name__ == "__main__":
    main()
