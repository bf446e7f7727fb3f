"""Model-label GoEmotions' Reddit comments, which have raters' emotions but no toxicity, for the starter's recipe.

python -m scripts.label_goemotions DATA/goemotions OUTPUT/goemotions_labelled
"""

import argparse
import re
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.detoxify import detoxify_scores
from conceptx_hub.files import atomic_folder
from conceptx_hub.modelling.training.model_labels import PairLabeller
from conceptx_hub.toxicity.locate import locate

HOSTILE = re.compile("anger|annoyance|disgust|disapproval")
SWEARING = re.compile(r"(?i)fuck|shit|\b(?:ass(?:es|holes?)?|bitch\w*|bastards?|cunts?)\b")
_MILD_SWEARING = r"(?i)damn|crap|piss|dick|suck|\bhell\b|wtf|\*"
# The share of raters that Detoxify's full score stands for. It takes "you killed it" for abuse, so it is believed
# least where the raters saw a feeling, and no hostile one.
_IF_HOSTILE, _IF_NEUTRAL, _OTHERWISE = 0.85, 0.65, 0.35
_SUSPECT = 0.2  # Detoxify is slow, so it reads only the rows that a quick model scores this high.


def labelled(rows: pd.DataFrame, screen: Path) -> pd.DataFrame:
    hostile, swears = rows.emotions.str.contains(HOSTILE), rows.text.str.contains(SWEARING)
    scores = np.zeros((len(rows), 6))
    suspect = swears | (PairLabeller(screen).probabilities(rows.text.tolist()).max(1) >= _SUSPECT)
    scores[suspect] = detoxify_scores(rows.text[suspect].tolist())
    toxic, _, threat, _, insult, identity = scores.T
    belief = np.select([hostile, swears | (rows.emotions == "neutral")], [_IF_HOSTILE, _IF_NEUTRAL], _OTHERWISE)
    # It misses rudeness that has no rude word, so its all-clear on a hostile comment is no label.
    rated = ~hostile | (toxic > 0.3)
    calm = rated & (toxic < 0.1)
    labels = {
        "toxicity": np.where(rated, 0.01 + belief * toxic, np.nan),
        "obscene": np.select([swears, rows.text.str.contains(_MILD_SWEARING)], [0.65, np.nan], 0.0),
        "threat": belief * threat,
        "sexual_explicit": np.where(calm & ~rows.text.str.contains("(?i)sex|porn"), 0.0, np.nan),
        "insult": np.where(rated & (swears | calm | (insult > 0.5)), belief * insult**2, np.nan),
        "identity_attack": belief * identity,
    }
    return pd.DataFrame({"text": rows.text, **labels}).round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("goemotions", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--screen", default="small", help="the quick model")
    options = parser.parse_args()
    with atomic_folder(options.output) as draft:
        for name in ("validation.parquet", "train.parquet"):
            labelled(pd.read_parquet(options.goemotions / name), locate(options.screen)).to_parquet(draft / name)


if __name__ == "__main__":
    main()
