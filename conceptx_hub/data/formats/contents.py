"""What a reader finds in a file."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from conceptx_hub.data.cells import Row


class Contents(NamedTuple):
    columns: list[str]
    length: int
    rows: Callable[[], Iterator[Row]]
    notes: Sequence[str] = ()  # What the user should know about how it was read.
    repeated: frozenset[str] = frozenset()  # Names that more than one column had.
    schema: Any = None
    one_text_a_line: bool = False  # There is no header, so the one column has no name of its own.
