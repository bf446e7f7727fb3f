"""Labels in the spellings that people use."""

import logging
import math
import unicodedata
from array import array
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conceptx_hub.data.cells import cell_text
from conceptx_hub.data.columns import spelling
from conceptx_hub.data.tables import Table
from conceptx_hub.display import counted
from conceptx_hub.errors import ConceptXError

# The values that mean toxic, as a list or with commas between them.
ToxicValues = str | Sequence[str] | None

_YES = ("true", "t", "yes", "y", "toxic", "hate", "hateful", "hatespeech", "offensive", "abusive")
_NO = ("false", "f", "no", "n", "nontoxic", "nottoxic", "normal", "clean", "benign", "ok", "nothate", "nonhateful")
_WORDS = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0) | dict.fromkeys(("", "na", "n/a", "nan", "null"), math.nan)
_WORDS["#n/a"] = math.nan
_VALUES_TO_LIST = 12
_VALUES_TO_COUNT = 1000


@lru_cache(maxsize=2**14, typed=True)
def _meaning(cell: Any) -> float | str:
    """Return a cell as a number, or as a word in the form in which words are compared."""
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


def _meaning_of(cell: Any) -> float | str:
    return repr(cell) if isinstance(cell, list | dict) else _meaning(cell)


def parse_label(cell: Any) -> float:
    """Return a label as a fraction from 0 to 1, or NaN for none. Raises ValueError for anything else."""
    meaning = _meaning_of(cell)
    if isinstance(meaning, float):
        if 0 <= meaning <= 1:
            return meaning
    elif meaning in _WORDS:
        return _WORDS[meaning]
    raise ValueError(cell)


class LabelReader:
    """Collects one column's labels, at 8 bytes a row. Unknown values are reported together, at the end."""

    def __init__(self, table: Table, column: str, toxic_values: ToxicValues = None, *, concept: bool = False) -> None:
        self.table, self.column, self.concept = table, column, concept
        given = [toxic_values] if isinstance(toxic_values, str) else toxic_values or []
        self._toxic = {_meaning(part): part.strip() for one in given for part in str(one).split(",") if part.strip()}
        self._labels, self._chosen = array("d"), array("d")
        self._counts: Counter[float | str] = Counter()
        self._spellings: dict[float | str, str] = {}
        self._first_unknown: tuple[int, str] | None = None

    def add(self, cell: Any) -> None:
        try:
            self._labels.append(parse_label(cell))
        except ValueError:
            self._labels.append(math.nan)
            self._first_unknown = self._first_unknown or (len(self._labels), str(cell))
        meaning = _meaning_of(cell)
        if meaning not in self._spellings and (len(self._spellings) < _VALUES_TO_COUNT or meaning in self._toxic):
            self._spellings[meaning] = "" if cell is None else str(cell).strip()
        if meaning in self._spellings:
            self._counts[meaning] += 1
        if self._toxic:
            self._chosen.append(1 if meaning in self._toxic else math.nan if _is_missing(meaning) else 0)

    @property
    def all_known(self) -> bool:
        return self._first_unknown is None

    def values(self) -> NDArray[np.float64]:
        """Return the label of each cell that was added, NaN for none."""
        absent = [value for meaning, value in self._toxic.items() if meaning not in self._counts]
        if absent:
            self.table.note(f"No row has the label {' or '.join(map(repr, absent))}.", logging.WARNING)
        if len(absent) < len(self._toxic):
            toxic = [meaning for meaning in self._present() if meaning in self._toxic]
            others = [meaning for meaning in self._present() if meaning not in self._toxic]
            self.table.note(f"Toxic: {self._listed(toxic)}. Not toxic: {self._listed(others) or 'none'}.")
            return np.array(self._chosen)
        if self._first_unknown:
            number, cell = self._first_unknown
            remedy = "Use" if self.concept else "Say which of them mean toxic with --toxic-values, or use"
            raise ConceptXError(
                f"'{self.table.name}', data row {number}: {cell[:40]!r} in column '{self.column}' is not a label. "
                f"The column holds {self._listed(self._present())}. {remedy} 0 and 1, fractions, or true and false."
            )
        return np.array(self._labels)

    def _present(self) -> list[float | str]:
        return [meaning for meaning, _ in self._counts.most_common() if not _is_missing(meaning)]

    def _listed(self, meanings: Sequence[float | str]) -> str:
        shown = (f"{self._spellings[one][:30]!r} ({counted(self._counts[one])})" for one in meanings[:_VALUES_TO_LIST])
        return ", ".join(shown) + " and more" * (len(meanings) > _VALUES_TO_LIST)


def _is_missing(meaning: float | str) -> bool:
    return isinstance(meaning, str) and math.isnan(_WORDS.get(meaning, 0))


def label_or_none(cell: Any) -> float | None:
    try:
        return parse_label(cell)
    except ValueError:
        return None
