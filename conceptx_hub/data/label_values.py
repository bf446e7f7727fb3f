"""Labels in the spellings that people use."""

import json
import math
import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from conceptx_hub.data.cells import cell_text
from conceptx_hub.data.columns import spelling

# Labels that a user names, as a list or with commas between them.
ToxicValues = str | Sequence[str] | None
Meaning = float | str

_YES = ("true", "t", "yes", "y", "toxic", "hate", "hateful", "hatespeech", "offensive", "abusive")
_NO = ("false", "f", "no", "n", "nontoxic", "nottoxic", "normal", "clean", "benign", "ok", "nothate", "nonhateful")
_WORDS = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0) | dict.fromkeys(("", "na", "n/a", "nan", "null"), math.nan)
_WORDS["#n/a"] = math.nan
_NO_VERDICT = re.compile(
    r"\?+|pending.*|awaiting.*|tbd|todo|skip(ped)?|un(rated|label+ed|reviewed|known|sure|clear|decided)|"
    r"not(rated|label+ed|reviewed|sure)|(in|under|needs)review|do(n.t|not)know"
)
_POINT = r"(?P<number>[-+]?\d{1,3}(?:[.,]\d+)?)"
_CAPTIONED = (  # As surveys write a point of a scale: "1 - not toxic", "Very toxic (5)".
    re.compile(rf"{_POINT}[-\u2013\u2014\s:=.()]+(?P<caption>[^\W\d].*?)\)?"),
    re.compile(rf"(?P<caption>[^\W\d].*)\({_POINT}\)"),
)
_NAMED = re.compile(r'\s*"((?:[^"]|"")*)"\s*(?:,|$)|([^,]+)')
_ITEM = r""""(?:[^"\\]|\\.)*"|'[^']*'|[-+.\d][-+.\de]*+|true|false|null|none|nan"""
_LIST = re.compile(rf"\[(?:[\s,]*+(?:{_ITEM}))*+\s*\]", re.IGNORECASE)


@lru_cache(maxsize=2**14, typed=True)
def _meaning(cell: Any) -> Meaning:
    spelled = unicodedata.normalize("NFKC", cell_text(cell)).strip()
    try:
        number = float(spelled.replace(",", ".").removesuffix("%")) / (100 if spelled.endswith("%") else 1)
    except ValueError:
        return spelling(spelled).rstrip(".")
    if not abs(number) < 1e30:
        return spelling(spelled)
    # Stored as float32, 0.2 comes back as 0.20000000298, on the wrong side of a threshold of 0.2.
    single = np.float32(number)
    return float(str(single)) if float(single) == number and 0 < number < 1 else number


def meaning_of(cell: Any) -> Meaning:
    """Return a cell as a number, or as a word in the form in which words are compared."""
    return _meaning(written(cell) if isinstance(cell, list | dict | np.ndarray) else cell)


def written(cell: Any) -> str:
    """Return a label as its user wrote it. A list or an object is JSON."""
    if isinstance(cell, list | tuple | dict | np.ndarray):
        cell = json.dumps(cell.tolist() if isinstance(cell, np.ndarray) else cell, ensure_ascii=False, default=str)
    return cell_text(cell).strip()


def items_of(label: str) -> list[str] | None:
    """Return the items of a list, as JSON, pandas or NumPy writes one, or None if the label is no list."""
    if not _LIST.fullmatch(label):
        return None
    items = re.findall(_ITEM, label, re.IGNORECASE)
    return [item[1:-1] if item[0] in "\"'" else "" if item == "None" else item for item in items]


def parse_label(cell: Any) -> float:
    """Return a label as a fraction from 0 to 1, or NaN for none. Raises ValueError for anything else."""
    meaning = meaning_of(cell)
    if isinstance(meaning, float):
        if 0 <= meaning <= 1:
            return meaning
    elif meaning in _WORDS:
        return _WORDS[meaning]
    raise ValueError(cell)


def label_or_none(cell: Any) -> float | None:
    try:
        return parse_label(cell)
    except ValueError:
        return None


def is_missing(label: str) -> bool:
    meaning = meaning_of(label)
    return isinstance(meaning, str) and math.isnan(_WORDS.get(meaning, 0))


def _captioned(label: str) -> re.Match[str] | None:
    return next(filter(None, (form.fullmatch(label) for form in _CAPTIONED)), None)


def rating_of(label: str) -> Meaning:
    """Return a label's meaning on a scale, where "5 - very toxic" is 5."""
    return meaning_of(found["number"] if (found := _captioned(label)) else label)


def is_among(label: str, named: Container[Meaning]) -> bool:
    """Tell whether the user named this label, in full or by its rating."""
    return meaning_of(label) in named or rating_of(label) in named


def ratings_in(label: str) -> list[float] | None:
    """Return a label's number, or a list's numbers, or None if it holds anything else."""
    items = items_of(label)
    meanings = [rating_of(one) for one in ([label] if items is None else items) if not is_missing(one)]
    numbers = [one for one in meanings if isinstance(one, float)]
    return numbers if len(numbers) == len(meanings) else None


def says_unrated(label: str) -> bool:
    """Tell whether a label's words say that there is no verdict, as "pending", "?" and "9 - not sure" do."""
    if found := _captioned(label):
        return is_missing(found["caption"]) or says_unrated(found["caption"])
    return bool(_NO_VERDICT.fullmatch(str(meaning_of(label))))


def seemingly_unrated(labels: Iterable[str]) -> list[str]:
    """Return those of a column's labels that may stand for no verdict: by their words, or as a lone negative like -1.

    Beside only one other label, as in -1 and 1, a negative is the second class.
    """
    meanings = {label: meaning_of(label) for label in labels}
    verdicts = {rating_of(label) for label in meanings if not says_unrated(label)}
    negatives = [one for one in verdicts if isinstance(one, float) and one < 0]
    code = negatives[0] if len(negatives) == 1 and negatives[0].is_integer() and len(verdicts) > 2 else None
    return [label for label, one in meanings.items() if one == code or says_unrated(label)]


def split_values(given: ToxicValues) -> list[str]:
    """Return the labels that a user named. One with a comma of its own is in double quotes, as in CSV."""
    parts = (_NAMED.findall(str(one)) for one in ([given] if isinstance(given, str | int | float) else given or ()))
    return [value for found in parts for quoted, bare in found if (value := (quoted.replace('""', '"') + bare).strip())]


def join_values(labels: Iterable[str]) -> str:
    """Write labels as `split_values` reads them."""
    return ",".join('"' + one.replace('"', '""') + '"' if "," in one or one[:1] == '"' else one for one in labels)
