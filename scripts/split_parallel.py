"""Write the translations that training may read: the rest measure false alarms on calm text.

python -m scripts.split_parallel DATA/multilingual/parallel.parquet OUTPUT
"""

import argparse
import zlib
from pathlib import Path

import pandas as pd

from conceptx_hub.files import atomic_folder

_SPLITS = ("test",) * 4 + ("validation",) * 2 + ("train",) * 14


def split_of(english: str) -> str:
    """Choose by the original, so that all of a sentence's translations fall on the same side."""
    return _SPLITS[zlib.crc32(english.encode()) % len(_SPLITS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parallel", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    rows = pd.read_parquet(options.parallel)
    with atomic_folder(options.output) as draft:
        rows[rows.english.map(split_of) == "train"][["lang", "text"]].to_parquet(draft / "train.parquet", index=False)


if __name__ == "__main__":
    main()
