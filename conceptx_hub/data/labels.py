"""Labels in the spellings that people use, and labelled tables as a corpus."""

import logging
import math
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.sources import open_source
from conceptx_hub.data.tables import Table, cell_text, column_key
from conceptx_hub.errors import ConceptXError

logger = logging.getLogger(__name__)

LABEL_COLUMNS = ("toxicity", "toxic", "is_toxic", "label", "labels", "target", "hate", "class")
PAPER_CONCEPTS = ("obscene", "threat", "sexual_explicit", "insult", "identity_attack")
_NOT_CONCEPTS = {*LABEL_COLUMNS, "severe_toxicity", "severe_toxic", "id", "idx", "index"}

_YES = ("true", "t", "yes", "y", "toxic", "hate", "hateful", "hatespeech", "offensive", "abusive")
_NO = ("false", "f", "no", "n", "nontoxic", "nottoxic", "normal", "clean", "benign", "ok", "nothate", "nonhateful")
_WORDS = dict.fromkeys(_YES, 1.0) | dict.fromkeys(_NO, 0.0) | dict.fromkeys(("", "na", "n/a", "nan", "null"), math.nan)


def parse_label(cell: Any) -> float:
    """Return a label as a fraction from 0 to 1, or NaN for none. Raises ValueError for anything else."""
    if isinstance(cell, int | float) and 0 <= cell <= 1:
        return float(cell)
    spelled = unicodedata.normalize("NFKC", cell_text(cell)).strip()
    word = column_key(spelled).replace("_", "").rstrip(".")
    if word in _WORDS:
        return _WORDS[word]
    number = float(spelled.replace(",", ".").removesuffix("%")) / (100 if spelled.endswith("%") else 1)
    if not 0 <= number <= 1:
        raise ValueError(spelled)
    return number


def _parse_column(table: Table, column: str, cells: list[Any]) -> np.ndarray:
    values = np.empty(len(cells))
    for at, cell in enumerate(cells):
        try:
            values[at] = parse_label(cell)
        except ValueError:
            raise ConceptXError(
                f"'{table.name}', data row {at + 1}: {str(cell)[:40]!r} in column '{column}' is not a label. "
                "Use 0 or 1, a fraction between them, true or false, or Toxic or Not Toxic."
            ) from None
    return values


def _guess_concepts(table: Table, cells: dict[str, list[Any]]) -> dict[str, np.ndarray]:
    concepts = {}
    for column, column_cells in cells.items():
        try:
            values = _parse_column(table, column, column_cells)
        except ConceptXError:
            if column_key(column) in PAPER_CONCEPTS:
                raise
            continue
        if (values > 0).any() and (values == 0).any():
            concepts[column_key(column)] = values
    return {name: concepts[name] for name in (*PAPER_CONCEPTS, *concepts) if name in concepts}


def read_corpus(
    table: Table, *, column: str | None = None, label: str | None = None, concepts: Sequence[str] | None = ()
) -> Corpus:
    """Read texts, toxicity and whichever of `concepts` the table has; None takes every other column of labels."""
    text_column = table.text_column(column)
    label_column = table.column(label, LABEL_COLUMNS, holding="label", option="--label")
    if concepts is None:
        taken = (text_column, label_column)
        wanted = {name: name for name in table.columns if name not in taken and column_key(name) not in _NOT_CONCEPTS}
    else:
        wanted = {name: found for name in concepts if (found := table.find([name]))}
    cells: dict[str, list[Any]] = {name: [] for name in (text_column, label_column, *wanted.values())}
    for row in table.rows():
        for name, column_cells in cells.items():
            column_cells.append(row[name])
    if concepts is None:
        fractions = _guess_concepts(table, {name: cells[name] for name in wanted})
    else:
        fractions = {name: _parse_column(table, found, cells[found]) for name, found in wanted.items()}
    texts = [cell_text(cell) for cell in cells[text_column]]
    corpus = Corpus(texts, _parse_column(table, label_column, cells[label_column]), fractions)
    usable = np.isfinite(corpus.toxicity) & np.array([bool(text.strip()) for text in texts])
    if not usable.any():
        raise ConceptXError(f"'{table.name}' has no row with both a text and a label.")
    if not usable.all():
        logger.warning(
            "'%s': left out %d rows with no text or no label; the first is data row %d.",
            *(table.name, (~usable).sum(), usable.argmin() + 1),
        )
    return corpus.select(usable)


def load_corpus(
    source: str | Path,
    split: str,
    *,
    column: str | None = None,
    label: str | None = None,
    concepts: Sequence[str] | None = (),
) -> Corpus:
    """Read a labelled file, or one split of a folder or Hub dataset."""
    return read_corpus(open_source(source, split, column=column), column=column, label=label, concepts=concepts)
