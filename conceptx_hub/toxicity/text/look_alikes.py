"""Tell English words spelt with letters of other scripts from real words in those scripts."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

import regex

from conceptx_hub.toxicity.text.letters import is_confusable, look_alike

_WORD = regex.compile(r"(?V1)[[\p{L}\p{Nd}]--[0-9\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]+")
_OTHER_SCRIPT = regex.compile(r"\P{Latin}")
# A word that keeps to one of these may well be real. One that borrows from several, or from rare letters, is not.
_ONE_COMMON_ALPHABET = regex.compile(
    r"(?i)[\u0430-\u044f\u0451\u0454\u0456\u0457]+|[\u0386-\u03ce]+|\p{Hebrew}+|\p{Arabic}+|\p{Armenian}+|\p{Nd}+"
)
_LATIN = "LATIN"


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def _evident_script(word: str, among_disguises: bool = False) -> str | None:
    """Return the script that a word is plainly meant in, or None if it is wholly of look-alikes and could be either."""
    others = [] if word.isascii() else _OTHER_SCRIPT.findall(word)
    all_alike = all(map(look_alike, others))
    if 2 * len(others) <= len(word) or (all_alike and len(others) < len(word)):
        return _LATIN
    if all_alike and (among_disguises or all(map(is_confusable, others)) or not _ONE_COMMON_ALPHABET.fullmatch(word)):
        return None
    return _script(others[0])


def _latest(scripts: Iterable[str | None]) -> list[str | None]:
    """Return the last evident script at or before each word."""
    latest: list[str | None] = [None]
    for script in scripts:
        latest.append(script or latest[-1])
    return latest[1:]


def _is_disguised(word: str, neighbours: tuple[str | None, str | None], counts: Counter[str | None]) -> bool:
    """Weigh a word that is wholly of look-alikes by its letters, the nearest evident words and the whole text."""
    signs = (_LATIN in neighbours) + (not _ONE_COMMON_ALPHABET.fullmatch(word))
    script = _script(word)
    return signs > (script in neighbours) + (2 * counts[script] > counts[_LATIN])


def _may_be_real(word: str) -> bool:
    """People who lack a key type a Latin letter in their own word, as Ukrainians do with "i"."""
    others = "".join(_OTHER_SCRIPT.findall(word))
    return 2 * len(others) >= len(word) and bool(_ONE_COMMON_ALPHABET.fullmatch(others))


def find_look_alikes(text: str, *, english: bool = True) -> Iterator[tuple[int, str]]:
    """Yield the place of each letter of another script that stands for an English one, and that letter."""
    if text.isascii():
        return
    words = list(_WORD.finditer(text))
    scripts = [_evident_script(word[0]) for word in words]
    if any(one == _LATIN and _OTHER_SCRIPT.search(word[0]) for word, one in zip(words, scripts, strict=True)):
        scripts = [_evident_script(word[0], among_disguises=True) for word in words]
    elif None not in scripts:
        return
    counts = Counter(scripts)
    sides = zip(_latest(scripts), reversed(_latest(reversed(scripts))), strict=True)
    for word, script, neighbours in zip(words, scripts, sides, strict=True):
        if word[0].isascii() or (not english and _may_be_real(word[0])):
            continue
        if script == _LATIN or (script is None and _is_disguised(word[0], neighbours, counts)):
            for other in _OTHER_SCRIPT.finditer(text, *word.span()):
                at = other.start()
                if letter := look_alike(other[0]):
                    yield at, "l" if letter == "I" and at > word.start() and text[at - 1].islower() else letter
