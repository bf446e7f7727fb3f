"""Turn one table's rows into texts and labels, as its entry in a recipe file says."""

import logging
import math
import random
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from conceptx_hub.checks import text_problem
from conceptx_hub.data.cells import Row, cell_text, text_only
from conceptx_hub.data.label_values import parse_label
from conceptx_hub.data.opening import open_table
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.training.ratings import rating_labels
from conceptx_hub.modelling.training.recipe_file import Dataset, Feed
from conceptx_hub.sentences import split_sentences

logger = logging.getLogger(__name__)

_SLOT = re.compile(r"\{(\w+)\}")
_NO_LETTER = re.compile(r"[\W_]+")


class LabelledRow(NamedTuple):
    text: str
    labels: list[float]


def letters_of(text: str) -> str:
    """Return the form in which two texts count as the same: without case, spacing or punctuation."""
    return _NO_LETTER.sub("", text.casefold()) or text.strip()


@lru_cache(maxsize=4096)
def _value_key(cell: str) -> str | float:
    """Return the form in which cells are compared with a feed's `values`: 1, 1.0 and TRUE are one value."""
    try:
        label = parse_label(cell)
    except ValueError:
        return cell.strip().casefold()
    return "" if math.isnan(label) else label


class _Labeller:
    def __init__(self, table: Table, feed: Feed) -> None:
        self.table, self.always = table, feed.always
        self.column = feed.column and table.column(feed.column, (), holding="label", option="`outputs` in the recipe")
        self.values = {_value_key(cell): share for cell, share in (feed.values or {}).items()}
        self.unseen = {_value_key(cell): cell for cell in feed.values or ()}

    def __call__(self, row: Row, number: int) -> float:
        if not self.column:
            return self.always or 0.0
        cell = row[self.column]
        if self.values:
            self.unseen.pop(key := _value_key(cell_text(cell)), None)
            return self.values.get(key, math.nan)
        try:
            return parse_label(cell)
        except ValueError:
            raise ConceptXError(
                f"'{self.table.name}', data row {number}: {str(cell)[:40]!r} in column '{self.column}' is not a "
                "label. Use a share from 0 to 1, or say what each value means with `values` in the recipe."
            ) from None


def _texts(table: Table, dataset: Dataset, frames: Path | None) -> Iterator[tuple[Row, str, list[str]]]:
    """Yield each row, its own text, and the texts to train on: that one, or some frames filled from the row."""
    if frames is None:
        try:
            column = table.text_column(dataset.text)
        except ConceptXError as error:
            raise ConceptXError(str(error).replace("--column", "`text` in the recipe")) from None
        yield from ((row, text := text_only(row[column]), [text]) for row in table.rows())
        return
    patterns = [cell_text(next(iter(row.values()))) for row in open_table(frames).rows()]
    slots = sorted({slot for pattern in patterns for slot in _SLOT.findall(pattern)})
    columns = {slot: table.column(slot, (), holding="text", option=f"a slot in {frames.name}") for slot in slots}
    rng = random.Random(0)
    for row in table.rows():
        cells = {slot: cell_text(row[column]).strip() for slot, column in columns.items()}
        chosen = rng.sample(patterns, min(dataset.frames_per_row, len(patterns)))
        filled = [
            "".join(cells[part] if at % 2 else part for at, part in enumerate(_SLOT.split(one))) for one in chosen
        ]
        yield row, " ".join(cells.values()), [text[:1].upper() + text[1:] for text in filled]


def labelled_rows(
    table: Table, dataset: Dataset, outputs: list[str], frames: Path | None, tests: set[str], left_out: Counter[str]
) -> Iterator[LabelledRow]:
    """Yield the usable rows, and count the others in `left_out` by the reason. `tests` are as `letters_of` gives."""
    labellers = {name: _Labeller(table, feed) for name, feed in dataset.outputs.items()}
    rating = dataset.rating and table.column(dataset.rating, (), holding="rating", option="`rating` in the recipe")
    for number, (row, own_text, texts) in enumerate(_texts(table, dataset, frames), 1):
        labels = [labellers[name](row, number) if name in labellers else math.nan for name in outputs]
        if rating:
            labels = rating_labels(cell_text(row[rating]), outputs)
        if dataset.sentence:
            own_text = next(filter(dataset.sentence.search, split_sentences(own_text)), "").strip()
            texts = [own_text]
        if dataset.sentence and not own_text:
            left_out["with no such sentence"] += 1
        elif dataset.longest and len(own_text) > dataset.longest:
            left_out[f"over {dataset.longest} characters"] += 1
        elif text_problem(own_text):
            left_out["with a blank, broken or overlong text"] += 1
        elif labellers and all(map(math.isnan, labels)):
            left_out["with no label"] += 1
        else:
            for text in texts:
                if tests and letters_of(text) in tests:
                    left_out["that `held_out` has"] += 1
                else:
                    yield LabelledRow(text, labels)
    for column, cell in {(one.column, cell) for one in labellers.values() for cell in one.unseen.values()}:
        logger.warning("'%s': no cell of '%s' reads %r, which the recipe lists.", table.name, column, cell)
