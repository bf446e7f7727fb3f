"""Which values of a label column a visitor can mark as toxic, and the labels that follow."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from conceptx_hub.app.tabs.file_form import filled_cells
from conceptx_hub.data.cells import cell_text
from conceptx_hub.data.label_values import label_or_none
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError

_MOST_VALUES = 60


@dataclass(frozen=True)
class Value:
    text: str
    rows: int
    toxic: bool  # Whether it starts out ticked.


@dataclass(frozen=True)
class LabelChoices:
    """A column's values to tick. There are none if the library reads it as it stands, or if it has a `problem`."""

    values: tuple[Value, ...] = ()
    problem: str = ""


def label_choices(table: Table, column: str) -> LabelChoices:
    counts = Counter(filled_cells(table, column))
    meanings = {text: meaning for text in counts if (meaning := label_or_none(text)) is None or not math.isnan(meaning)}
    known = None not in meanings.values()
    if not meanings:
        return LabelChoices(problem="This column is empty.")
    if known and (len(meanings) > _MOST_VALUES or set(meanings.values()) - {0, 1}):
        return LabelChoices()
    if len(meanings) > _MOST_VALUES:
        return LabelChoices(problem=f"This column has {len(meanings):,} different values, too many for labels.")
    # Among 0, 1 and 2, nothing says that 1 is the toxic one.
    return LabelChoices(tuple(Value(text, counts[text], known and meanings[text] == 1) for text in sorted(meanings)))


def chosen_labels(table: Table, column: str, ticked: Any) -> list[Any]:
    """Return each row's label, given the positions of the values that were ticked."""
    labels, cells = _labels_by_value(table, column, ticked), [row[column] for row in table.rows()]
    return [labels.get(cell_text(cell).strip()) for cell in cells] if labels else cells


def toxic_values(table: Table, column: str, ticked: Any) -> list[str]:
    """Return the ticked values as `--toxic-values` needs them: none, if it would read the column so by itself."""
    labels = _labels_by_value(table, column, ticked)
    usual = all(label_or_none(text) == label for text, label in labels.items())
    return [] if usual else [text for text, label in labels.items() if label]


def _labels_by_value(table: Table, column: str, ticked: Any) -> dict[str, int]:
    choices = label_choices(table, column)
    if choices.problem:
        raise ConceptXError(f"{choices.problem} Choose another label column.")
    ticked = ticked if isinstance(ticked, list) else []
    labels = {value.text: int(str(position) in ticked) for position, value in enumerate(choices.values)}
    if not any(labels.values()) and any(label_or_none(text) != 0 for text in labels):
        raise ConceptXError("Tick the values that mean toxic.")
    return labels
