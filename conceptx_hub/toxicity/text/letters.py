"""The plain letter, if any, that one Unicode character stands for."""

import string
import unicodedata
from functools import cache, lru_cache

import regex

_INVISIBLE_OR_MARK = regex.compile(r"(?V1)[[\p{M}\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}]--\s]")
_BLANK = regex.compile(r"[\s\u2800]")
_LATIN = regex.compile(r"\p{Latin}")
_LETTER_NAME = regex.compile(
    r"(?:(?P<caseless>SQUARED|NEGATIVE \w+|REGIONAL INDICATOR SYMBOL) |PARENTHESIZED )?"
    r"(?:LATIN (?:SMALL |(?P<capital>CAPITAL ))?)?(?:LETTER )?(?:SMALL CAPITAL (?:LETTER )?|DOTLESS |SCRIPT )?"
    r"(?P<letter>[A-Z])(?: WITH .*| BAR)?"
)
# Used for these letters by custom, though Unicode does not list them as confusable, or lists them with another.
_BY_CUSTOM = dict(zip("ηπпμωшьғӏяиєɛ", "nnnuwwbflrnee", strict=True))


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
    if len(bare) == 1 and _LATIN.match(bare):
        return look_alike(bare) or bare
    return character


def is_confusable(character: str) -> bool:
    """Say whether a character can hardly be told from an ASCII letter."""
    return character in _confusables()


@lru_cache(maxsize=8192)
def look_alike(character: str) -> str | None:
    """Return the ASCII letter that a reader would take a character for, inside an English word."""
    bare, table = _without_marks(character), _confusables()
    if letter := _BY_CUSTOM.get(bare) or table.get(character) or table.get(bare):
        return letter
    # Many small letters are shrunken capitals, such as Cyrillic em and te.
    return table.get(bare.upper(), "").lower() or _BY_CUSTOM.get(bare.lower(), "").upper() or None
