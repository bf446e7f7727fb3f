"""List the common words of English comments, from training rows.

python -m scripts.build_english_words DATA
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from conceptx_hub.toxicity.text.english import WORD, WORDS_FILE

_ENGLISH_SETS = ("civil_comments", "civil_comments_clear", "wikipedia", "goemotions", "conda", "more/davidson")
_FEWEST_ROWS = 8
_MOST_TIMES_COMMONER = 150  # In another language. English comments also hold "que" and "ich", but "die" is their own.


def rows_with_each_word(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in set(WORD.findall(text.lower())) if word.isascii())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    english = pd.concat(pd.read_parquet(data / name / "train.parquet").text for name in _ENGLISH_SETS)
    others = pd.concat(pd.read_parquet(file)[["lang", "text"]] for file in data.glob("multilingual/*/train.parquet"))
    counts = rows_with_each_word(english)
    words = {word for word, count in counts.items() if count >= _FEWEST_ROWS}
    for _, rows in others.groupby("lang"):
        most = _MOST_TIMES_COMMONER * len(rows) / len(english)
        words -= {word for word, count in rows_with_each_word(rows.text).items() if count > most * counts[word]}
    WORDS_FILE.write_text("".join(f"{word}\n" for word in sorted(words)), "ascii")
    print(f"Wrote {len(words):,} words to {WORDS_FILE}.")


if __name__ == "__main__":
    main()
