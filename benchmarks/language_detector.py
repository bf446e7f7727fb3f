"""Measure the language detector: what it names, how often it makes a model warn, and what it costs.

python -m benchmarks.language_detector DATA [--split validation]
"""

import argparse
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd

from benchmarks.languages import calm_rows
from conceptx_hub.hub.markdown import table
from conceptx_hub.toxicity.manifest import MULTILINGUAL, Manifest
from conceptx_hub.toxicity.text.language import is_plainly_english, is_unread, language_of

_ENGLISH_SETS = {"civil_comments": "news comments", "goemotions": "Reddit", "conda": "game chat"}
_HEADER = ["Text", "Rows", "Named rightly", "Named wrongly", "`multilingual` warns", "`small` warns", "Plainly English"]
_FEW_WORDS, _FEW_CHARACTERS = 3, 25


def measured(name: str, rows: pd.DataFrame, languages: list[str]) -> list[object]:
    started = process_time()
    found = [(text, language_of(text)) for text in rows.text]
    warned = [is_unread(*one, languages) for one in found]
    milliseconds = 1000 * (process_time() - started) / len(rows)
    codes = np.array([language.code or "" for _, language in found])
    shares = (
        codes == rows.lang,
        (codes != rows.lang) & (codes != ""),
        warned,
        [is_unread(*one, ["en"]) for one in found],
        list(map(is_plainly_english, rows.text)),
    )
    return [name, len(rows), *(f"{np.mean(share):.1%}" for share in shares), f"{milliseconds:.2f}"]


def first_words(text: str) -> str:
    return " ".join([word for word in text.split() if word[0] not in "@#"][:_FEW_WORDS])[:_FEW_CHARACTERS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    options = parser.parse_args()
    data, file, languages = options.data, f"{options.split}.parquet", Manifest.load(MULTILINGUAL).languages
    sets = {
        f"English, {name}": pd.read_parquet(data / folder / file).assign(lang="en")
        for folder, name in _ENGLISH_SETS.items()
    }
    rated = pd.concat(map(pd.read_parquet, sorted(data.glob(f"multilingual/*/{file}"))))
    calm = calm_rows(data, options.split).query("lang != 'en'")
    is_read = calm.lang.isin(languages)
    sets |= {
        "Its other languages, rated comments": rated,
        "Their first three words": rated.assign(text=rated.text.map(first_words)).query("text != ''"),
        "Calm, up to 25 characters": calm[is_read & (calm.text.str.len() <= _FEW_CHARACTERS)],
        "Outside the 17, calm": calm[~is_read],
    }
    language_of("The detector loads before it is timed.")
    figures = (measured(name, rows, languages) for name, rows in sets.items() if len(rows))
    print(table([*_HEADER, "Milliseconds"], figures))


if __name__ == "__main__":
    main()
