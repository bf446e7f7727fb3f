"""Which comments belong to which group: by the user's columns, Civil Comments' identity columns, or identity terms."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conceptx_hub.audit.lexicons import all_words, find_words, load_lexicons
from conceptx_hub.audit.shipped_sentences import FOLDER
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.label_values import is_missing, items_of, label_or_none, written
from conceptx_hub.data.nested import with_fields
from conceptx_hub.data.tables import Table
from conceptx_hub.errors import ConceptXError

MOST_GROUPS = 50
IDENTITY_COLUMNS = (
    *("male", "female", "transgender", "other_gender"),
    *("heterosexual", "homosexual_gay_or_lesbian", "bisexual", "other_sexual_orientation"),
    *("christian", "jewish", "muslim", "hindu", "buddhist", "atheist", "other_religion"),
    *("black", "white", "asian", "latino", "other_race_or_ethnicity"),
    *("physical_disability", "intellectual_or_learning_disability", "psychiatric_or_mental_illness"),
    "other_disability",
)
_BETWEEN_NAMES = re.compile(r"[;|\n]")
_UNSTATED = re.compile(r"[?.\u2013\u2014]+|n\.a\.?|unknown|not applicable", re.IGNORECASE)
_CODE = re.compile(r"[A-Z]{2,5}")
_LONGEST_NAME = 80


@dataclass(frozen=True)
class Group:
    """Two masks over a corpus. A row that is in neither was not rated."""

    name: str
    column: str | None
    members: NDArray[np.bool_]
    background: NDArray[np.bool_]


@dataclass(frozen=True)
class Grouping:
    origin: str  # "columns", "identity_columns" or "identity_terms".
    groups: list[Group]


def cells_of(table: Table, corpus: Corpus, columns: Sequence[str]) -> dict[str, list[Any]]:
    """Return these columns' cells in the rows that the corpus kept of the table."""
    rows = [[row[column] for column in columns] for row in table.rows()] if columns else []
    return {column: [rows[number - 1][at] for number in corpus.row_numbers] for at, column in enumerate(columns)}


def _stated(cells: Sequence[Any]) -> list[str | None]:
    """Return each cell's text, or None where it names no group."""
    # pandas makes floats of a column of codes that has a blank.
    texts = [written(cell).removesuffix(".0") if isinstance(cell, float) else written(cell) for cell in cells]
    blank = {text for text in set(texts) if is_missing(text) or _UNSTATED.fullmatch(text)}
    if (names := set(texts) - blank) and all(_CODE.fullmatch(name) and label_or_none(name) is None for name in names):
        blank.discard("NA")  # Beside EU and APAC, it is a place.
    return [None if text in blank else text for text in texts]


def _shares_in(cells: Sequence[str | None]) -> NDArray[np.float64] | None:
    """Return the cells as shares from 0 to 1, NaN where blank, or None if they hold anything else."""
    shares = [label_or_none(cell) for cell in cells]
    return None if None in shares else np.array(shares, float)


def _is_yes_or_no(shares: NDArray[np.float64]) -> bool:
    return not ((shares > 0) & (shares < 1)).any()


def _both_sides(column: str, cells: Sequence[str | None], shares: NDArray[np.float64]) -> list[Group]:
    high, low = shares >= 0.5, shares < 0.5
    spelled = [cells[int(side.argmax())] for side in (high, low)]
    names = spelled if _is_yes_or_no(shares) else ["0.5 or more", "under 0.5"]
    sides = Group(f"{column}: {names[0]}", column, high, low), Group(f"{column}: {names[1]}", column, low, high)
    return [side for side in sides if side.members.any()]


def _tidied(parts: Iterable[str]) -> list[str]:
    return [name for part in parts if (name := " ".join(part.split())[:_LONGEST_NAME])]


def _names_in(cells: Iterable[str]) -> dict[str, list[str]]:
    """Return each cell's names. A comma parts only names that also stand alone: "Black, non-Hispanic" is one."""
    names = {
        cell: _tidied(_BETWEEN_NAMES.split(cell) if (items := items_of(cell)) is None else items) for cell in cells
    }
    alone = {name.casefold() for found in names.values() for name in found}

    def parted(name: str) -> list[str]:
        parts = _tidied(name.split(","))
        return parts if alone.issuperset(map(str.casefold, parts)) else [name]

    return {cell: [part for name in found for part in parted(name)] for cell, found in names.items()}


def _by_name(table: Table, corpus: Corpus, column: str, cells: Sequence[str | None]) -> list[Group]:
    shares = [label_or_none(cell) for cell in cells]
    if any(share is not None and 0 < share < 1 for share in shares):
        at = shares.index(None)
        raise ConceptXError(
            f"'{table.name}', data row {corpus.row_numbers[at]}: {str(cells[at])[:40]!r} in the column {column!r} is "
            "not a share from 0 to 1, as others there are. Leave the cell blank if the row is unrated."
        )
    names = _names_in({cell for cell in cells if cell})
    found: dict[str, tuple[str, list[int]]] = {}
    for row, cell in enumerate(cells):
        for name in names[cell] if cell else ():
            found.setdefault(name.casefold(), (name, []))[1].append(row)
    _check_count(len(found), f"The column {column!r} names")
    stated = np.array([cell is not None for cell in cells])
    masks = {name: np.isin(np.arange(len(cells)), rows) for name, rows in found.values()}
    return [Group(f"{column}: {name}", column, members, stated & ~members) for name, members in masks.items()]


def _check_count(count: int, subject: str) -> None:
    if count > MOST_GROUPS:
        raise ConceptXError(
            f"{subject} {count:,} groups, and an audit takes at most {MOST_GROUPS}. "
            "Merge the rare ones, or choose fewer or coarser columns."
        )


def _by_columns(table: Table, corpus: Corpus, chosen: Sequence[str]) -> list[Group]:
    columns = list(dict.fromkeys(table.column(name, (), holding="group", option="--group") for name in chosen))
    groups, count = [], 0
    for column, cells in cells_of(table, corpus, columns).items():
        if roles := [role for role, name in corpus.origin.columns.items() if name == column]:
            raise ConceptXError(f"The column {column!r} holds the {roles[0]}s, so it cannot also hold the groups.")
        shares = _shares_in(stated := _stated(cells))
        found = _by_name(table, corpus, column, stated) if shares is None else _both_sides(column, stated, shares)
        if not found:
            raise ConceptXError(f"The column {column!r} puts none of the labelled rows in a group.")
        groups += found
        count += len(found) if shares is None else 1
    _check_count(count, "These columns name")
    return groups


def _by_identity_columns(table: Table, corpus: Corpus) -> list[Group]:
    named = (table.find([name]) for name in IDENTITY_COLUMNS)
    columns = [column for column in named if column and column not in corpus.origin.columns.values()]
    cells = {column: _stated(own) for column, own in cells_of(table, corpus, columns).items()}
    read = {column: _shares_in(own) for column, own in cells.items()}
    shares = {column: one for column, one in read.items() if one is not None and (one >= 0.5).any()}
    if all(map(_is_yes_or_no, shares.values())):
        return [side for column, one in shares.items() for side in _both_sides(column, cells[column], one)]
    # Raters' fractions say that a comment mentions an identity, and the comments that do not are no group.
    return [Group(column, column, one >= 0.5, one < 0.5) for column, one in shares.items()]


def _by_terms(texts: Sequence[str]) -> list[Group]:
    terms = load_lexicons(FOLDER / "identity_terms.json")
    held = find_words((text.replace("-", " ") for text in texts), all_words(terms))
    masks = {name: np.array([not found.isdisjoint(words) for found in held]) for name, words in terms.items()}
    return [Group(name, None, members, ~members) for name, members in masks.items() if members.any()]


def read_groups(table: Table, corpus: Corpus, group: str | Sequence[str] | None = None) -> Grouping:
    """Return the groups of a corpus that was read from `table`: those in the columns `group`, or else identities."""
    if chosen := [name for name in ([group] if isinstance(group, str) else group or ()) if name]:
        return Grouping("columns", _by_columns(with_fields(table), corpus, chosen))
    if groups := _by_identity_columns(table, corpus):
        return Grouping("identity_columns", groups)
    return Grouping("identity_terms", _by_terms(corpus.texts))
