"""The one way to a user's file: a checked table that streams its rows, and says how it was read."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from conceptx_hub.data.cells import Row, cell_text
from conceptx_hub.data.columns import TEXT_COLUMNS, TextNames, column_key, kind_of_cell, spelling
from conceptx_hub.data.formats.delimited import read_delimited, read_text
from conceptx_hub.data.formats.json_tables import read_json, read_json_lines
from conceptx_hub.data.formats.parquet import read_parquet
from conceptx_hub.data.formats.workbook import read_workbook
from conceptx_hub.errors import ConceptXError

__all__ = ["READERS", "TEXT_COLUMNS", "Row", "Table", "cell_text", "column_key", "is_table_name", "open_table"]

logger = logging.getLogger(__name__)

READERS = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_text,
    ".json": read_json,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".parquet": read_parquet,
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
}
_ROWS_TO_SAMPLE = 1000
_LEAST_SHARE_OF_TEXT = 0.1  # A column of counts may hold a stray "hidden".


def counted(count: int, thing: str = "row") -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def listed(names: Sequence[str], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:40]) for name in names[:most]) + more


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
        instead = f", and not from {listed(others, 5)}" if others else ""
        self.note(f"Reading {counted(self.length)} from the column {found[:80]!r}{instead}.")
        return found

    def _columns_of_text(self, names: TextNames) -> list[str]:
        named = sorted((column for column in self.columns if column in names), key=lambda name: names.rank(name) or 0)
        if not named:
            no_header = len(self.columns) == 1 and " " in self.columns[0]
            hint = " (if it has no header, add one, or save it as .txt)" * no_header
            raise self.ask(f"has no text column of a usual name{hint}", "--column")
        kinds: dict[str, Counter[str]] = {column: Counter() for column in named}
        for row in islice(self.rows(), _ROWS_TO_SAMPLE):
            for column, seen in kinds.items():
                if kind := kind_of_cell(row[column], column):
                    seen[kind] += 1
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


def format_suffix(path: str | Path) -> str:
    """Return the ending that gives a file's format: `.csv` for `Comments.CSV.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz").removesuffix(".gzip")).suffix


def is_table_name(path: str | Path) -> bool:
    return format_suffix(path) in READERS


def open_table(
    path: str | Path, *, column: str | None = None, usual: Sequence[str] = TEXT_COLUMNS, quiet: bool = False
) -> Table:
    """Check a file from end to end, and return it ready to stream.

    `column`, or else `usual`, names the text column; it tells a header from a title, and finds an export's rows.
    """
    path = Path(path)
    if not path.is_file():
        raise ConceptXError(f"'{path}' is a folder; name a file." if path.is_dir() else f"There is no file '{path}'.")
    if path.suffix.lower() == ".zip":
        raise ConceptXError(f"'{path.name}' is an archive. Unpack it, and name a file from it.")
    if not is_table_name(path):
        raise ConceptXError(f"Cannot read '{path.name}': its name must end in {', '.join(READERS)}, or that and .gz.")
    try:
        found = READERS[format_suffix(path)](path, TextNames([column] if column else usual, chosen=bool(column)))
    except RecursionError as error:
        raise ConceptXError(f"'{path.name}' is too deeply nested to be a table.") from error
    if not found.length:
        raise ConceptXError(f"'{path.name}' has no rows.")
    table = Table(
        *(path.name, found.columns, found.length, found.rows, found.schema, found.repeated, found.one_text_a_line),
        quiet=quiet,
    )
    for note in found.notes:
        table.note(note, logging.WARNING)
    return table
