"""Read Unicode disguises as the plain letters that a person sees in them.

Styled, enclosed and accented letters become ASCII, invisible characters go, and look-alikes from other scripts become
the letters that they imitate. Emoji stay, and so do real words in other scripts. Where a text need not be English,
the accented letters of real alphabets stay too.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from conceptx_hub.toxicity.text.letters import unstyled
from conceptx_hub.toxicity.text.look_alikes import find_look_alikes

_UNUSUAL = regex.compile(r"[^\t\n\r -~]")
_TYPOGRAPHIC = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u2010\u2011\u00a0", "'''\"\"-- ")
_PICTURE = r"[\p{Extended_Pictographic}--\p{Alphabetic}]\p{Emoji_Modifier}?\ufe0f?"
_EMOJI = regex.compile(
    rf"(?V1)\U0001f3f4[\U000e0061-\U000e007a]{{4,6}}\U000e007f|{_PICTURE}(?:\u200d{_PICTURE})*|[#*0-9]\ufe0f\u20e3"
    r"|(?<!\w)\p{Extended_Pictographic}\ufe0f(?!\w)"  # A few emoji are letters too, and stay only if they stand alone.
)
_REGIONAL_LETTERS = regex.compile(r"\p{Regional_Indicator}+")
# The pairs of regional indicators that show as a flag (UTS #51).
_FLAGS = regex.compile(
    "(?:a[cdefgilmoqrstuwxz]|b[abd-jl-oq-tvwyz]|c[acdf-ik-ru-z]|d[egjkmoz]|e[aceghr-u]|f[ijkmor]|g[abd-il-np-uwy]"
    "|h[kmnrtu]|i[cdel-oq-t]|j[emop]|k[eghimnprwyz]|l[abcikr-vy]|m[ac-hk-z]|n[acefgilopruz]|om|p[ae-hk-nr-twy]|qa"
    "|r[eosuw]|s[a-eg-or-tvx-z]|t[acdf-hj-ortvwz]|u[agmnsyz]|v[aceginu]|w[fs]|xk|y[et]|z[amw])+"
)
_MARKED_LETTER = regex.compile(r"(?V1)[\p{L}--\p{Latin}][\p{M}--\p{Default_Ignorable_Code_Point}]+")
_MAYBE_ACCENTED = regex.compile(r"(?V1)\p{Latin}\p{M}+|[\p{Latin}--\p{ASCII}]")
# The letters of Europe's alphabets, Turkish and Vietnamese.
_REAL_ACCENTED = regex.compile(r"[\xaa\xba\xc0-\u017e\u01a0\u01a1\u01af\u01b0\u0218-\u021b\u1e9e\u1ea0-\u1ef9]")
_ATTACHED = regex.compile(r"\p{Grapheme_Extend}*")


@dataclass(frozen=True)
class Undisguised:
    """A text as given, and as it reads."""

    given: str
    plain: str
    origins: Sequence[int] | None = None  # Each plain character's place in `given`, then its end. None if they agree.

    def given_span(self, start: int, end: int) -> tuple[int, int]:
        """Return the span of `given` that reads as `plain[start:end]`, with the marks on its last letter."""
        if self.origins is None:
            return start, end
        last = self.origins[end - 1] + 1
        attached = _ATTACHED.match(self.given, last, max(last, self.origins[end]))
        return self.origins[start], attached.end() if attached else last

    def without(self, marks: Sequence[tuple[int, int]]) -> "Undisguised":
        """Return the text with some stretches of `plain` left out, unless nothing else is there."""
        gone = {at for start, end in marks for at in range(start, end)}
        kept = [at for at in range(len(self.plain)) if at not in gone] if gone else []
        if not (plain := "".join(self.plain[at] for at in kept)).strip():
            return self
        origins = self.origins or range(len(self.plain) + 1)
        return Undisguised(self.given, plain, [*(origins[at] for at in kept), origins[-1]])


def _emoji_spans(text: str) -> Iterator[tuple[int, int]]:
    yield from (match.span() for match in _EMOJI.finditer(text))
    runs = list(_REGIONAL_LETTERS.finditer(text))
    # Where some regional indicators spell a word, those that happen to make a flag ("is", "my") are words too.
    if all(_FLAGS.fullmatch("".join(map(unstyled, run[0]))) for run in runs):
        yield from (run.span() for run in runs)


def _origins(pieces: Sequence[str]) -> list[int]:
    return [*(at for at, piece in enumerate(pieces) for _ in piece), len(pieces)]


def undisguise_with_offsets(given: str, *, english: bool = True) -> Undisguised:
    """Return the plain text, with the way back to offsets in the text as given."""
    text = given if given.isascii() else given.translate(_TYPOGRAPHIC)
    if not _UNUSUAL.search(text):
        return Undisguised(given, text)
    pieces = list(map(unstyled, text))  # What each character reads as.
    for start, end in _emoji_spans(text):
        pieces[start:end] = text[start:end]
    origins = _origins(pieces)
    for at, letter in find_look_alikes("".join(pieces), english=english):
        pieces[origins[at]] = letter
    for match in () if english else _MAYBE_ACCENTED.finditer(text):
        if _REAL_ACCENTED.fullmatch(letter := unicodedata.normalize("NFC", match[0])):
            pieces[match.start()] = letter
    for match in _MARKED_LETTER.finditer(text):
        if not pieces[match.start()].isascii():  # A real letter of another script keeps its marks.
            pieces[match.start() : match.end()] = match[0]
    return Undisguised(given, "".join(pieces), _origins(pieces))


def undisguise(text: str, *, english: bool = True) -> str:
    """Return the text as a person reads it."""
    return undisguise_with_offsets(text, english=english).plain
