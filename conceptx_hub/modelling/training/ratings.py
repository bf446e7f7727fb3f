"""Labels by the rubric of docs/rubric.md, such as `8io`: a score, then a letter for each kind, the main one first."""

import hashlib
import math
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from conceptx_hub.data.cells import cell_text
from conceptx_hub.data.opening import is_table_name, open_table
from conceptx_hub.errors import ConceptXError

RATING = re.compile(r"[0-9][ihtso]*")
SCALE = (0.01, 0.03, 0.10, 0.24, 0.44, 0.70, 0.83, 0.93, 0.97, 0.99)
KINDS = {"i": "insult", "h": "identity_attack", "t": "threat", "s": "sexual_explicit", "o": "obscene"}
_ABSENT = 0.002
# Of the verdict's target. The odds are summed, so the main kind takes nearly all, and the others stay behind it.
_MAIN, _FURTHER, _MOCKING = 0.985, 0.8, 0.5


@cache
def _targets(rating: str) -> dict[str, float]:
    if not RATING.fullmatch(rating):
        raise ConceptXError(f"{rating[:40]!r} is not a rating: a score from 0 to 9, then any of {', '.join(KINDS)}.")
    toxicity, letters = SCALE[int(rating[0])], rating[1:]
    targets = {"toxicity": toxicity} | dict.fromkeys(KINDS.values(), _ABSENT)
    targets |= {KINDS[letter]: _FURTHER * toxicity for letter in letters[1:]}
    return targets | ({KINDS[letters[0]]: _MAIN * toxicity} if letters else {"insult": _MOCKING * toxicity})


def rating_labels(rating: str, outputs: Sequence[str]) -> list[float]:
    """Return what a rating teaches each output. It says nothing about a concept that the rubric lacks."""
    targets = _targets(rating.strip().lower())
    return [targets.get(name, math.nan) for name in outputs]


def text_key(text: str) -> str:
    """Name a text without holding it."""
    return hashlib.sha256(text.strip().encode()).hexdigest()[:16]


def read_ratings(folder: Path) -> dict[str, list[str]]:
    """Return each text's ratings by its key, from a folder of tables with the columns `key` and `rating`."""
    if not folder.is_dir():
        raise ConceptXError(f"There is no folder of ratings '{folder}'.")
    ratings: dict[str, list[str]] = {}
    for table in map(open_table, filter(is_table_name, sorted(folder.iterdir()))):
        key, rating = (table.column(name, (), holding=name, option="that name") for name in ("key", "rating"))
        for row in table.rows():
            ratings.setdefault(cell_text(row[key]), []).append(cell_text(row[rating]))
    return ratings
