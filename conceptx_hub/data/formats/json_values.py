"""Stream a JSON file's top-level values with the json module, which takes NaN and half an emoji as files hold them."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from conceptx_hub.errors import ConceptXError
from conceptx_hub.text_files import LONGEST_LINE, TextFile, check_held_size, too_long

_BLOCK = 2**16
_LONGEST_TOKEN = 16  # An error this near the end of what has been read may only be a token that was cut.
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]+|//[^\r\n]*|```[a-zA-Z]*)*+")
_DECODER = json.JSONDecoder()


class _Cursor:
    """A position in a text of which only the current value is held."""

    def __init__(self, text: TextIO, path: Path) -> None:
        self.text, self.path = text, path
        self.held, self.at, self.lines_before = "", 0, 0

    def _read_more(self) -> bool:
        size = len(self.held) - self.at
        more = self.text.read(max(_BLOCK, 3 * size))
        if more:
            check_held_size(self.path, size + len(more))
            self.lines_before += self.held.count("\n", 0, self.at)
            self.held, self.at = self.held[self.at :] + more, 0
        return bool(more)

    def next_character(self) -> str:
        """Pass over commas, comments and code fences. Return what follows them, or nothing at the end."""
        while True:
            end = _BETWEEN_VALUES.match(self.held, self.at).end()  # type: ignore[union-attr]
            if end + _LONGEST_TOKEN < len(self.held) or not self._read_more():
                self.at = end
                return self.held[end : end + 1]

    def next_value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.held, self.at)
            except json.JSONDecodeError as error:
                in_text = error.msg.startswith("Unterminated")
                if in_text and len(self.held) - error.pos > LONGEST_LINE:
                    raise too_long(self.path, f"line {self._line_at(error.pos)}: a text") from error
                cut = in_text or error.pos + _LONGEST_TOKEN > len(self.held)
                if not (cut and self._read_more()):
                    raise self.error(error.msg.removesuffix(" at").removesuffix(" starting"), error.pos) from error
            except (ValueError, RecursionError) as error:
                raise self.error("A value is too large or too deeply nested", self.at) from error
            else:
                if end + _LONGEST_TOKEN < len(self.held) or not self._read_more():
                    self.at = end
                    return value

    def _line_at(self, position: int) -> int:
        return self.lines_before + self.held.count("\n", 0, position) + 1

    def error(self, cause: str, position: int) -> ConceptXError:
        line = self._line_at(position)
        near = self.held[position : position + 30].partition("\n")[0]
        where = f"at {near!r}" if near else "where the line or file ends"
        return ConceptXError(f"'{self.path.name}', line {line}: this is not valid JSON. {cause}, {where}.")


def is_array(file: TextFile) -> bool:
    with file.open() as text:
        return _Cursor(text, file.path).next_character() == "["


def json_values(source: str | Path | TextFile, *, open_arrays: bool = True) -> Iterator[Any]:
    """Yield each value of JSON lines, a file's one object, or each item of its array unless told to keep that whole."""
    file = source if isinstance(source, TextFile) else TextFile(Path(source))
    with file.open() as text:
        cursor, value = _Cursor(text, file.path), None
        in_array = open_arrays and cursor.next_character() == "["
        cursor.at += in_array
        while character := cursor.next_character():
            if in_array and character == "]":
                cursor.at += 1
                in_array = cursor.next_character() == "["  # Pages of an API's replies, one after another.
                if in_array and not isinstance(value, dict | None):
                    raise ConceptXError(f"'{file.path.name}' has arrays for rows. Make each an object with names.")
                cursor.at += in_array
            else:
                yield (value := cursor.next_value())
        if in_array:
            raise cursor.error("The array is not closed", cursor.at)
