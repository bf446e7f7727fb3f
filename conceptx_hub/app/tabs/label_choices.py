"""What a visitor can say of a label column, and the same as the options of a command."""

from collections import Counter
from dataclasses import dataclass

from conceptx_hub.app.serving.checks import optional_text
from conceptx_hub.app.tabs.panel import Fields
from conceptx_hub.data.label_rule import NOT_BLANK, NOTHING
from conceptx_hub.data.label_values import (
    Meaning,
    is_missing,
    items_of,
    join_values,
    label_or_none,
    meaning_of,
    rating_of,
    ratings_in,
    says_unrated,
    seemingly_unrated,
    split_values,
    written,
)
from conceptx_hub.data.labels import ColumnChoice, was_scored
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError

_MOST_VALUES = 60
_USUAL: dict[float | None, str] = {1: "toxic", 0: "harmless"}


@dataclass(frozen=True)
class Value:
    text: str  # Empty for the empty cells.
    rows: int
    meaning: str | None  # What it starts out as: "toxic", "harmless" or "unrated".


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    unrated: list[str]  # The values that have no place on it.
    shares: bool  # Whether it can be read with no cut-off.


@dataclass(frozen=True)
class LabelChoices:
    """A column can be read value by value, or by a cut-off on its scale, or has a `problem`."""

    values: tuple[Value, ...] = ()
    scale: Scale | None = None
    lists: bool = False
    problem: str = ""


def label_choices(table: Table, column: str) -> LabelChoices:
    if was_scored(table) and column in ("toxicity", "toxic"):
        return LabelChoices(problem="This column holds a model's own results, and an audit needs people's labels.")
    cells = Counter(written(row[column]) for row in table.rows())
    labels = [label for label in cells if not is_missing(label)]
    if not labels:
        return LabelChoices(problem="This column is empty.")
    lists = any(items_of(label) is not None for label in labels)
    scale, values = _scale(labels, lists), _values(cells, lists)
    if len(values) - ("" in cells) <= _MOST_VALUES and not (scale and scale.shares):
        return LabelChoices(values, scale, lists)
    problem = "" if scale else f"This column has {len(values):,} different values, too many for labels."
    return LabelChoices((), scale, lists, problem)


def _scale(labels: list[str], lists: bool) -> Scale | None:
    doubted = set(seemingly_unrated(labels))
    ratings = {label: found for label in labels if label not in doubted and (found := ratings_in(label))}
    numbers = {number for found in ratings.values() for number in found}
    unrated = [label for label in labels if label not in ratings]
    if not numbers or len(unrated) > min(_MOST_VALUES, max(len(ratings), 2)):
        return None
    shares = not lists and None not in map(label_or_none, ratings)
    if len(numbers) <= 2 and not lists and all(number.is_integer() for number in numbers):
        return None
    unrated = [one for one in unrated if not shares or label_or_none(one) is None]
    if not doubted.issuperset(unrated) and len(labels) <= _MOST_VALUES:
        return None  # A word among numbers may be an end of the scale, so each value is asked about.
    return Scale(min(numbers), max(numbers), unrated, shares)


def _values(cells: Counter[str], lists: bool) -> tuple[Value, ...]:
    spellings: dict[Meaning, str] = {}
    rows: Counter[str] = Counter()
    for label, count in cells.items():
        items = items_of(label)
        held = {spellings.setdefault(meaning_of(one), one) for one in ([label] if items is None else items)}
        rows.update({one: count for one in held if not is_missing(one)})
    doubted = set(seemingly_unrated(rows))
    usual = {label: None if lists else _USUAL.get(label_or_none(label)) for label in rows if label not in doubted}
    known = None not in usual.values()  # Among 0, 1 and 2, nothing says that 1 is the toxic one.
    in_order = sorted(rows, key=lambda label: (label in doubted, isinstance(key := rating_of(label), str), key))
    starts = (usual if known else {}) | dict.fromkeys(filter(says_unrated, rows), "unrated")
    values = [Value(one, rows[one], starts.get(one)) for one in in_order]
    # Beside a lone mark, such as "x", an empty cell may well be a verdict.
    return (*values, *[Value("", cells[""], "unrated" if len(usual) > 1 else None)] * ("" in cells))


def chosen_meanings(table: Table, column: str, fields: Fields) -> ColumnChoice:
    """Return what the form says of the column's labels, without what the library would assume by itself."""
    choices = label_choices(table, column)
    if choices.problem:
        raise ConceptXError(f"{choices.problem} Choose another label column.")
    if choices.scale and not (choices.values and fields.get("way") == "values"):
        return _by_cutoff(choices.scale, fields)
    said: dict[str, list[str]] = {"toxic": [], "harmless": [], "unrated": []}
    for at, value in enumerate(choices.values):
        meaning = str(fields.get(f"value-{table.columns.index(column)}-{at}"))
        if meaning not in (("toxic", "harmless", "unrated") if value.text else ("harmless", "unrated")):
            raise ConceptXError(f"Say what {repr(value.text[:60]) if value.text else 'an empty cell'} means.")
        said[meaning].append(value.text)
    usual = all(_USUAL.get(label_or_none(one)) == side for side in _USUAL.values() for one in said[side] if one)
    return ColumnChoice(
        toxic_values=None if usual and not choices.lists else join_values(said["toxic"]) or NOTHING,
        unrated=join_values([*filter(None, said["unrated"]), *[NOT_BLANK] * ("" in said["harmless"])]) or None,
    )


def _by_cutoff(scale: Scale, fields: Fields) -> ColumnChoice:
    typed, more = (optional_text(name, fields.get(name)) or "" for name in ("cutoff", "unrated"))
    unrated = join_values([*scale.unrated, *split_values(more)]) or None
    if scale.shares and not typed:
        return ColumnChoice(unrated=unrated)
    cutoff = meaning_of(typed)
    if isinstance(cutoff, str) or not scale.low < cutoff <= scale.high:
        raise ConceptXError(
            f"Give the lowest rating that is toxic: a number above {scale.low:g} and at most {scale.high:g}."
        )
    return ColumnChoice(cutoff=cutoff, unrated=unrated)
