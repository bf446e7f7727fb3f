"""The usual names of columns, and how names are compared."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from conceptx_hub.data.cells import cell_text, is_number, other_than_text

TEXT_COLUMNS = (
    *("text", "comment_text", "comment", "comments", "sentence", "message", "content", "body", "post", "tweet"),
    *("comment_body", "message_text", "full_text", "tweet_text", "post_text", "review_text", "review"),
    *("text_original", "text_display", "selftext", "contents", "msg"),
    *("comentario", "comentário", "commentaire", "commento", "kommentar", "komentarz", "komentar", "reactie", "yorum"),
    *("texto", "texte", "testo", "tekst", "teks", "metin"),
    *("комментарий", "коментар", "текст", "تعليق", "टिप्पणी", "コメント", "댓글", "评论"),
)
_NO_WORDS = {"", "-", "na", "n/a", "nan", "null", "none"}
_FLAGS_AND_KINDS = {"true", "false", "yes", "no", "comment", "post", "reply", "message", "tweet", "review"}
_LONGEST_NAME = 200
_LINK = re.compile(r"https?://\S+")


def column_key(name: str) -> str:
    """Return the form in which column names are stored: `Comment Text ` is `comment_text`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def spelling(name: str) -> str:
    """Return the form in which column names are compared, where `commentText` and `Comment text:` are one."""
    return column_key(name).replace("_", "").rstrip(":")


@dataclass(frozen=True)
class TextNames:
    """The names that the text column may have, best first. `chosen` means that the user gave the only one."""

    names: Sequence[str]
    chosen: bool = False
    no_header: bool = False  # The file names no column: its first row is data.

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {spelling(name): rank for rank, name in reversed(list(enumerate(self.names)))}

    def __contains__(self, column: str) -> bool:
        return self.rank(column) is not None

    def rank(self, column: str) -> int | None:
        """Return how good a column's name is, from 0. A nested field, `data.body`, goes by its last part."""
        if len(column) > _LONGEST_NAME and not self.chosen:
            return None
        whole = spelling(column)
        if whole in self._ranks:
            return self._ranks[whole]
        last = None if " " in column.strip() else self._ranks.get(whole.rpartition(".")[2])
        return None if last is None else len(self.names) + last


def distinct_names(header: Iterable[str]) -> tuple[list[str], frozenset[str]]:
    """Return the names with each repeat numbered (`id`, `id_2`), and those that were repeated."""
    names = list(header)
    taken, copies = set(names), dict.fromkeys(names, 0)
    for at, name in enumerate(names):
        copies[name] += 1
        if copies[name] > 1:
            while f"{name}_{copies[name]}" in taken:
                copies[name] += 1
            names[at] = f"{name}_{copies[name]}"
            taken.add(names[at])
    return names, frozenset(name for name, count in copies.items() if count > 1)


def kind_of_cell(cell: Any, column: str) -> str | None:
    """Return "text", or what else a cell holds, in the plural, or None if it is as good as empty."""
    if other := other_than_text(cell):
        return "lists or objects" if other in ("a list", "an object") else "numbers"
    text = cell_text(cell).strip()
    if text.casefold() in _NO_WORDS:
        return None
    if is_number(text):
        return "numbers"
    if "text" in spelling(column):  # Such a column is meant for whatever people typed.
        return "text"
    return "links" if _LINK.fullmatch(text) else "categories" if text.casefold() in _FLAGS_AND_KINDS else "text"
