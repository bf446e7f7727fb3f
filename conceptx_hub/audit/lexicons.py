"""Targeted lexicon sets: named, disjoint lists of words, and the file in which users edit them."""

import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import StoredFormat
from conceptx_hub.toxicity.text.words import word_spans

LEXICONS_FILE = "lexicons.json"
_FORMAT = StoredFormat("conceptx-lexicons", 1)

Lexicons = dict[str, list[str]]


def words_of(text: str) -> list[str]:
    """Return a text's words in the form in which they are compared."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return [text[start:end].removesuffix("'s") for start, end in word_spans(text)]


def all_words(lexicons: Lexicons) -> set[str]:
    return {word for words in lexicons.values() for word in words}


def find_words(texts: Iterable[str], wanted: set[str]) -> list[set[str]]:
    """Return the wanted words and phrases that each text holds, as whole words."""
    lengths = {entry.count(" ") + 1 for entry in wanted}

    def runs(words: Sequence[str]) -> set[str]:
        return {" ".join(words[at : at + length]) for length in lengths for at in range(len(words))}

    return [runs(words_of(text)) & wanted for text in texts]


def save_lexicons(path: Path, lexicons: Lexicons) -> None:
    _FORMAT.write(path, {"sets": lexicons})


def load_lexicons(path: str | Path) -> Lexicons:
    """Read sets that a user may have edited: letter case, spaces and repeats do not matter."""
    sets = _FORMAT.read(path).get("sets")
    if not isinstance(sets, dict):
        raise ConceptXError(f"'{path}' needs \"sets\": an object that gives each set's name a list of words.")
    lexicons: Lexicons = {}
    homes: dict[str, str] = {}
    for name, entries in sets.items():
        if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
            raise ConceptXError(f"'{path}': the set {name!r} must be a list of words in quotes.")
        if odd := [entry for entry in entries if entry.strip() and not words_of(entry)]:
            raise ConceptXError(f"'{path}': {odd[0]!r} in the set {name!r} is not a word.")
        lexicons[name] = list(dict.fromkeys(" ".join(words_of(entry)) for entry in entries if entry.strip()))
        for word in lexicons[name]:
            if homes.setdefault(word, name) != name:
                raise ConceptXError(f"'{path}': {word!r} is in both {homes[word]!r} and {name!r}. Keep it in one.")
    return {name: words for name, words in lexicons.items() if words}
