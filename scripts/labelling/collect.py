"""Gather a round's labelled sheets into one table of keys and ratings, with no text."""

import argparse
import re
from pathlib import Path

import pandas as pd

from conceptx_hub.files import atomic_file
from conceptx_hub.modelling.training.ratings import RATING

_ITEM = re.compile(rf"(?<!\S)(\d+):({RATING.pattern})(?!\S)")


def read_sheet(keys: Path) -> pd.DataFrame:
    rows = pd.read_csv(keys, dtype=str)
    found = {int(line): rating for line, rating in _ITEM.findall(keys.with_suffix(".labels").read_text("utf-8"))}
    if found.keys() != set(range(1, len(rows) + 1)):
        raise SystemExit(f"The labels of sheet {keys.with_suffix('')} do not match its {len(rows)} lines.")
    return rows.assign(rating=[found[line] for line in sorted(found)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheets", type=Path, nargs="+", help="Folders of sheets.")
    parser.add_argument("--output", type=Path, required=True, help="A CSV file in recipes/model_labels.")
    options = parser.parse_args()
    rows = pd.concat(read_sheet(keys) for folder in options.sheets for keys in sorted(folder.glob("*.keys")))
    with atomic_file(options.output) as draft:
        rows.sort_values(["lang", "key"]).to_csv(draft, index=False, lineterminator="\n")
    print(f"Wrote {len(rows):,} ratings, {(rows.lang != 'en').sum():,} of them not of English.")


if __name__ == "__main__":
    main()
