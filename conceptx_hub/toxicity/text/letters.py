"""The plain letter, if any, that a Unicode character stands for. One of another script goes by the words around it."""

import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import accumulate

import regex

_INVISIBLE_OR_MARK = regex.compile(r"(?V1)[[\p{M}\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}]--\s]")
_BLANK = regex.compile(r"[\s\u2800]")
_LATIN_LETTER = regex.compile(r"\p{Latin}")
_LETTER_NAME = regex.compile(
    r"(?:(?P<caseless>SQUARED|NEGATIVE \w+|REGIONAL INDICATOR SYMBOL) |PARENTHESIZED )?"
    r"(?:LATIN (?:SMALL |(?P<capital>CAPITAL ))?)?(?:LETTER )?(?:SMALL CAPITAL (?:LETTER )?|DOTLESS |SCRIPT )?"
    r"(?P<letter>[A-Z])(?: WITH .*| BAR)?"
)
# Used for these letters by custom, though Unicode does not list them as confusable, or lists them with another.
_BY_CUSTOM = dict(zip("ηπпμωшьғӏяиєɛ", "nnnuwwbflrnee", strict=True))
_WORD = regex.compile(r"(?V1)[[\p{L}\p{Nd}]--[0-9\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]+")
_OTHER_SCRIPT = regex.compile(r"\P{Latin}")
# A word that keeps to one of these may well be real. One that borrows from several, or from rare letters, is not.
_ONE_COMMON_ALPHABET = regex.compile(
    r"(?i)[\u0430-\u044f\u0451\u0454\u0456\u0457]+|[\u0386-\u03ce]+|\p{Hebrew}+|\p{Arabic}+|\p{Armenian}+|\p{Nd}+"
)
_LATIN = "LATIN"


@cache
def _confusables() -> dict[str, str]:
    """Return the characters that Unicode's security data (UTS #39) confuses with an ASCII letter."""
    from confusable_homoglyphs.confusables import confusables_data  # Loaded on the first text that needs it.

    table = {}
    for letter in string.ascii_letters:
        for entry in confusables_data.get(letter, []):
            character = entry["c"].strip("\u200e")
            table[character] = "I" if letter == "l" and character.isupper() else letter  # The data merges the two.
    return table


def _without_marks(character: str) -> str:
    return "".join(part for part in unicodedata.normalize("NFKD", character) if not unicodedata.combining(part))


def _by_name(character: str) -> str | None:
    """Read the letter from a name such as NEGATIVE SQUARED LATIN CAPITAL LETTER A."""
    match = _LETTER_NAME.fullmatch(unicodedata.name(character, ""))
    if not match:
        return None
    return match["letter"] if match["capital"] and not match["caseless"] else match["letter"].lower()


@lru_cache(maxsize=8192)
def unstyled(character: str) -> str:
    """Return a character without its style or accent: nothing if it is invisible or a mark. Other scripts stay."""
    if _INVISIBLE_OR_MARK.match(character):
        return ""
    if character.isascii():
        return character
    if _BLANK.match(character):
        return " "
    bare = _without_marks(character)
    if letter := _by_name(character) or (len(bare) == 1 and _by_name(bare)):
        return letter
    is_styled_punctuation = len(bare) == 1 and bare == unicodedata.normalize("NFKD", character)
    if bare.isascii() and (bare.isalnum() or is_styled_punctuation):
        return bare
    if len(bare) == 1 and _LATIN_LETTER.match(bare):
        return _look_alike(bare) or bare
    return character


@lru_cache(maxsize=8192)
def _look_alike(character: str) -> str | None:
    """Return the ASCII letter that a reader would take a character for, inside an English word."""
    bare, table = _without_marks(character), _confusables()
    if letter := _BY_CUSTOM.get(bare) or table.get(character) or table.get(bare):
        return letter
    # Many small letters are shrunken capitals, such as Cyrillic em and te.
    return table.get(bare.upper(), "").lower() or _BY_CUSTOM.get(bare.lower(), "").upper() or None


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def _evident_script(word: str, among_disguises: bool = False) -> str | None:
    """Return the script that a word is plainly meant in, or None if it is wholly of look-alikes and could be either."""
    others = [] if word.isascii() else _OTHER_SCRIPT.findall(word)
    all_alike = all(map(_look_alike, others))
    if 2 * len(others) <= len(word) or (all_alike and len(others) < len(word)):
        return _LATIN
    confusable = all(other in _confusables() for other in others)
    if all_alike and (among_disguises or confusable or not _ONE_COMMON_ALPHABET.fullmatch(word)):
        return None
    return _script(others[0])


def _latest(scripts: Iterable[str | None]) -> list[str | None]:
    """Return the last evident script at or before each word."""
    latest: Iterator[str | None] = accumulate(scripts, lambda last, script: script or last)
    return list(latest)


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
                if letter := _look_alike(other[0]):
                    yield at, "l" if letter == "I" and at > word.start() and text[at - 1].islower() else letter
