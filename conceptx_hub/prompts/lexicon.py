"""The shipped digest of WordNet 3.0. `scripts/build_lexicon.py` derives it."""

import gzip
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from conceptx_hub.prompts.inflection import TAGS, possible_lemmas, regular_form


class Entry(NamedTuple):
    """What WordNet says of one lemma in one part of speech."""

    uses: int  # In WordNet's sense-tagged corpus.
    relations: int
    category: str  # Of the commonest sense, such as "person" or "motion".
    antonym: str
    irregular: str  # Such as "VBD=went VBN=gone".


@dataclass(frozen=True)
class Lexicon:
    """Entries by (lemma, part of speech), where the part is "n", "v", "a" or "r"."""

    entries: dict[tuple[str, str], Entry]
    irregular_lemmas: dict[str, list[tuple[str, str, str]]]

    def inflect(self, lemma: str, part: str, tag: str) -> str:
        """Return the lemma's form for a Penn tag."""
        entry = self.entries.get((lemma, part))
        return _forms(entry.irregular if entry else "").get(tag) or regular_form(lemma, tag)

    def guess(self, word: str) -> tuple[str, str, str]:
        """Return the likeliest (lemma, part, tag) of a word seen out of context. An unknown word is a noun."""
        readings = [(word, part, "") for part in "nvar"] + self.irregular_lemmas.get(word, [])
        readings += [(lemma, part, tag) for lemma, tag in possible_lemmas(word) for part in TAGS if tag in TAGS[part]]
        known = [reading for reading in readings if reading[:2] in self.entries]
        return max(known, key=lambda reading: self.entries[reading[:2]].uses, default=readings[0])


def _forms(irregular: str) -> dict[str, str]:
    return dict(form.split("=") for form in irregular.split())


@cache
def lexicon() -> Lexicon:
    """Load the table once."""
    table = gzip.decompress((files(__package__) / "resources" / "wordnet.tsv.gz").read_bytes()).decode()
    loaded = Lexicon({}, {})
    for line in table.splitlines():
        lemma, part, uses, relations, category, antonym, irregular = line.split("\t")
        loaded.entries[lemma, part] = Entry(int(uses), int(relations), category, antonym, irregular)
        for tag, form in _forms(irregular).items():
            loaded.irregular_lemmas.setdefault(form, []).append((lemma, part, tag))
    return loaded
