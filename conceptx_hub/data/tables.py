"""A checked table that streams its rows, knows its text column, and says how it was read."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from conceptx_hub.data.cells import Row, is_number
from conceptx_hub.data.columns import TEXT_COLUMNS, TextNames, kind_of_cell, spelling
from conceptx_hub.display import counted, listed
from conceptx_hub.errors import ConceptXError

logger = logging.getLogger(__name__)

_ROWS_TO_SAMPLE = 1000
_LEAST_SHARE_OF_TEXT = 0.1  # A column of counts may hold a stray "hidden".
_DECIMAL = re.compile(r"-?\d+([.,])(\d\d?|\d{4,})")  # Three digits may be thousands.


@dataclass(frozen=True)
class Table:
    """A checked table. `rows()` streams it, and every row has every column."""

    name: str
    columns: list[str]
    length: int
    rows: Callable[[], Iterator[Row]]
    schema: Any = None  # The Arrow types, where the source has them.
    repeated: frozenset[str] = frozenset()  # Names that several columns had; the later ones are numbered.
    one_text_a_line: bool = False
    notes: list[str] = field(default_factory=list)  # How it was read, in sentences for the user.
    quiet: bool = False  # Keep the notes out of the log, as they quote the file.
    separator: str = ","  # Between the cells, in a file that has one.
    sheet_rows: Callable[[], Iterable[int]] | None = None  # Each row's number in a spreadsheet or an editor.
    gaps: Callable[[], Iterable[int]] = tuple  # How many empty rows, which are not data, lie just above each row.

    @property
    def may_lack_header(self) -> bool:
        """Whether a column's name reads like something that a person said, or like a number."""
        return bool(self.sheet_rows) and any(
            len(name.split()) > 3 or name[-1] in ".!?" or is_number(name) for name in self.columns
        )

    @property
    def decimal_mark(self) -> str:
        """That of the spreadsheet which saved the file. Its own numbers show it, or else its semicolons do."""
        if self.separator == ",":
            return "."
        cells = (cell or "" for row in islice(self.rows(), _ROWS_TO_SAMPLE) for cell in row.values())
        marks = Counter(found[1] for cell in cells if (found := _DECIMAL.fullmatch(cell)))
        return max(",." if self.separator == ";" else ".,", key=marks.__getitem__)

    def note(self, sentence: str, level: int = logging.INFO) -> None:
        """Tell the user something about this table, once."""
        if sentence not in self.notes:
            self.notes.append(sentence)
            if not self.quiet:
                logger.log(level, "'%s': %s", self.name, sentence)

    def find(self, names: Iterable[str]) -> str | None:
        """Return the column that matches the earliest of `names`, in any letter case and spacing."""
        for name in names:
            if name in self.columns:
                return name
            for column in self.columns:
                if spelling(column) == spelling(name):
                    return column
        return None

    def column(self, chosen: str | None, usual: Sequence[str], *, holding: str, option: str) -> str:
        """Return the column that the user chose, or else one with a usual name."""
        found = self.find([chosen] if chosen else usual)
        if found is None:
            raise self.ask(
                f"has no column '{chosen}'" if chosen else f"has no {holding} column of a usual name", option
            )
        if found in self.repeated and not chosen:
            raise self.ask(f"has two columns named {found[:40]!r}", option)
        return found

    def ask(self, problem: str, option: str) -> ConceptXError:
        """Return the error that asks the user to name a column."""
        return ConceptXError(
            f"'{self.name}' {problem}. Its columns are {listed(self.columns)}. Name one with {option}."
        )

    def text_column(self, chosen: str | None = None, usual: Sequence[str] = TEXT_COLUMNS) -> str:
        """Return the column that the user chose, or else the one of a usual name that holds text, and say which."""
        if self.one_text_a_line:
            self.note(f"Reading {counted(self.length)}, one from each line that is not blank.")
            return self.columns[0]
        found, *others = [chosen] if chosen else self._columns_of_text(TextNames(usual))
        found = self.column(chosen, [found], holding="text", option="--column")
        if chosen and found not in TextNames(usual) and self.may_lack_header:
            self.note("The first row is taken for a header, and not read, though it may be a text.", logging.WARNING)
        instead = f", and not from {listed(others, 5)}" if others else ""
        self.note(f"Reading {counted(self.length)} from the column {found[:80]!r}{instead}.")
        return found

    def _kinds(self, column: str) -> Counter[str]:
        return Counter(
            filter(None, (kind_of_cell(row[column], column) for row in islice(self.rows(), _ROWS_TO_SAMPLE)))
        )

    def holds_numbers(self, column: str) -> bool:
        """Tell whether a column holds numbers or dates, and hardly anything else."""
        kinds = self._kinds(column)
        return kinds["numbers"] > (1 - _LEAST_SHARE_OF_TEXT) * kinds.total()

    def _columns_of_text(self, names: TextNames) -> list[str]:
        named = sorted((column for column in self.columns if column in names), key=lambda name: names.rank(name) or 0)
        if not named:
            hint = " (if it has no header, add one, or give `conceptx toxicity` --no-header)" * (
                len(self.columns) == 1 or self.may_lack_header
            )
            raise self.ask(f"has no text column of a usual name{hint}", "--column")
        kinds = {column: self._kinds(column) for column in named}
        texts = [column for column, seen in kinds.items() if seen["text"] > _LEAST_SHARE_OF_TEXT * seen.total()]
        if not texts:
            if empty := [column for column, seen in kinds.items() if not seen]:
                return empty[:1]
            kind = kinds[named[0]].most_common(1)[0][0]
            raise self.ask(f"has {kind}, not text, in its column {named[0][:40]!r}", "--column")
        # "Comments" beside "Message" may be the replies, or a moderator's notes.
        if len(texts) > 1 and (spelling(texts[0]) == "comments" or names.rank(texts[0]) == names.rank(texts[1])):
            raise self.ask(f"has text in both {texts[0][:40]!r} and {texts[1][:40]!r}", "--column")
        return texts


def concatenated(tables: Sequence[Table]) -> Table:
    """Return the rows of several tables, one after another, under all their columns."""
    empty = dict.fromkeys(column for table in tables for column in table.columns)
    return replace(
        first := tables[0],
        columns=list(empty),
        length=sum(table.length for table in tables),
        rows=lambda: (empty | row for table in tables for row in table.rows()),
        schema=first.schema if all(table.schema == first.schema for table in tables) else None,
        repeated=frozenset().union(*(table.repeated for table in tables)),
        sheet_rows=first.sheet_rows and (lambda: (row for table in tables for row in (table.sheet_rows or tuple)())),
        gaps=lambda: (gap for table in tables for gap in table.gaps()),
    )
