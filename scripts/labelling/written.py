"""Add model-written comments to recipes/model_written, and drop repeats and twins of test sentences from all of them.

Each new file is named LANG.TOPIC-N.txt, and has lines of RATING|TEXT.
"""

import argparse
from pathlib import Path

import pandas as pd

from conceptx_hub.files import atomic_file
from conceptx_hub.modelling.training.dataset_rows import letters_of
from scripts.labelling.twins import ROOT, are_twins, sentences_in_tests, suite_sentences

FOLDER = ROOT / "recipes" / "model_written"
_ALLOWED = r"[0-9][ito]*"  # Sexual content and attacks on groups come from human-written sets alone.


def read_written(path: Path) -> pd.DataFrame:
    language, topic = path.stem.split(".")
    lines = [line.partition("|")[::2] for line in path.read_text("utf-8").splitlines() if line.strip()]
    rows = pd.DataFrame(lines, columns=["rating", "text"]).map(str.strip)
    return rows.assign(lang=language, topic=topic.partition("-")[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    kept = [pd.read_csv(path, dtype=str, keep_default_na=False) for path in sorted(FOLDER.glob("*.csv"))]
    rows = pd.concat([*kept, *map(read_written, parser.parse_args().files)], ignore_index=True)
    rows = rows[~rows.text.map(letters_of).duplicated()]
    usable = rows.rating.str.fullmatch(_ALLOWED) & (rows.text != "")
    twins = are_twins(rows.text.tolist(), [*suite_sentences(), *sentences_in_tests()])
    print(f"Of {len(rows):,} distinct rows, left out {(~usable).sum()} for their label and {twins.sum()} twins.")
    for english, own in rows[usable & ~twins].groupby(rows.lang == "en"):
        with atomic_file(FOLDER / ("english.csv" if english else "other_languages.csv")) as draft:
            own[["lang", "topic", "rating", "text"]].to_csv(draft, index=False, lineterminator="\n")


if __name__ == "__main__":
    main()
