"""Regular English word forms, by Penn tag. The lexicon lists the exceptions."""

import re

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
