"""English word forms: regular ones by Penn tag, and the digest of WordNet 3.0 that `scripts/build_lexicon.py` makes."""

import gzip
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

TAGS = {"n": ("NNS",), "v": ("VBZ", "VBD", "VBN", "VBG"), "a": ("JJR", "JJS")}
_ENDINGS = {
    "NNS": (("ies", "y"), ("s", ""), ("es", "")),
    "VBZ": (("ies", "y"), ("s", ""), ("es", "")),
    "VBD": (("ied", "y"), ("ed", "e"), ("ed", "")),
    "VBG": (("ing", "e"), ("ing", "")),
}


def regular_form(lemma: str, tag: str) -> str:
    """Inflect by rule: ("city", "NNS") gives "cities"."""
    stem = re.sub(r"(?<=[^aeiou])y$", "i", lemma)
    if tag in ("NNS", "VBZ"):
        return stem + ("es" if stem != lemma or lemma.endswith(("s", "x", "z", "ch", "sh")) else "s")
    if tag in ("VBD", "VBN"):
        return stem.removesuffix("e") + "ed"
    if tag == "VBG":
        return re.sub(r"(?<=[^eoy])e$", "", lemma) + "ing"
    if tag in ("JJR", "JJS"):
        return f"{'more' if tag == 'JJR' else 'most'} {lemma}"
    return lemma


def possible_lemmas(word: str) -> list[tuple[str, str]]:
    """Return each (lemma, tag) whose regular form is `word`."""
    guesses = [
        (word.removesuffix(ending) + restored, tag) for tag, rules in _ENDINGS.items() for ending, restored in rules
    ]
    return [(lemma, tag) for lemma, tag in guesses if regular_form(lemma, tag) == word]


def indefinite_article(word: str) -> str:
    """Return "a" or "an", by how the word is likely to sound."""
    if re.match(r"[A-Z]{1,3}\b", word):
        return "an" if word[0] in "AEFHILMNORSX" else "a"
    vowel_sound = r"(?!eu|ewe|on[c]?e\b|uni(?![mnd])|u[bcfrst][aeiou])[aeiou]|hour|hono|honest|heir|8|1[18]\b"
    return "an" if re.match(vowel_sound, word.lower()) else "a"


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
