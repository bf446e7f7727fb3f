"""Model-label translations with a teacher's scores for their English originals, for the multilingual recipe.

python -m scripts.label_parallel DATA/multilingual/parallel.parquet OUTPUT/parallel_labelled --teacher starter
"""

import argparse
import zlib
from pathlib import Path

import pandas as pd

from conceptx_hub.files import atomic_folder
from conceptx_hub.modelling.training.model_labels import PairLabeller
from conceptx_hub.toxicity.locate import locate
from conceptx_hub.toxicity.manifest import Manifest

_SPLITS = ("test",) * 4 + ("validation",) * 2 + ("train",) * 14


def split_of(english: str) -> str:
    """Choose by the original, so that all of a sentence's translations fall on the same side."""
    return _SPLITS[zlib.crc32(english.encode()) % len(_SPLITS)]


def labelled(rows: pd.DataFrame, teacher: Path) -> pd.DataFrame:
    originals = rows.english.unique().tolist()
    outputs = ["toxicity", *Manifest.load(teacher).concepts]
    scores = pd.DataFrame(PairLabeller(teacher).probabilities(originals), originals, outputs)
    return rows.join(scores.round(3), on="english")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parallel", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--teacher", default="starter", help="an English pair, or its quicker export")
    options = parser.parse_args()
    rows = labelled(pd.read_parquet(options.parallel), locate(options.teacher))
    with atomic_folder(options.output) as draft:
        for name, part in rows.groupby(rows.english.map(split_of)):
            part.to_parquet(draft / f"{name}.parquet", index=False)


if __name__ == "__main__":
    main()
