"""Read Unicode disguises as the plain letters that a person sees in them.

Styled, enclosed and accented letters become ASCII, invisible characters go, and look-alikes from other scripts become
the letters that they imitate. Emoji stay, and so do real words in other scripts. Where a text need not be English,
the accented letters of real alphabets stay too.
"""

import operator
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain, compress, count, pairwise, repeat

import regex

from conceptx_hub.toxicity.text.english import WORD, is_all_english, meant_as_english
from conceptx_hub.toxicity.text.excerpts import Excerpt
from conceptx_hub.toxicity.text.letters import find_look_alikes, unstyled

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
_FEWEST_IN_A_STYLE = 3  # Different words.
_ATTACHED = regex.compile(r"\p{Grapheme_Extend}+")


def _emoji_spans(text: str) -> Iterator[tuple[int, int]]:
    yield from (match.span() for match in _EMOJI.finditer(text))
    runs = list(_REGIONAL_LETTERS.finditer(text))
    # Where some regional indicators spell a word, those that happen to make a flag ("is", "my") are words too.
    if all(_FLAGS.fullmatch("".join(map(unstyled, run[0]))) for run in runs):
        yield from (run.span() for run in runs)


def _origins(pieces: Sequence[str]) -> list[int]:
    return [*chain.from_iterable(map(repeat, count(), map(len, pieces))), len(pieces)]


def _pieces(text: str, english: bool) -> list[str]:
    """Return what each character reads as."""
    pieces = list(map(unstyled, text))
    for start, end in _emoji_spans(text):
        pieces[start:end] = text[start:end]
    look_alikes = list(find_look_alikes("".join(pieces), english=english))
    origins = _origins(pieces) if look_alikes else []
    for at, letter in look_alikes:
        pieces[origins[at]] = letter
    for match in () if english else _MAYBE_ACCENTED.finditer(text):
        if _REAL_ACCENTED.fullmatch(letter := unicodedata.normalize("NFC", match[0])):
            pieces[match.start()] = letter
    for match in _MARKED_LETTER.finditer(text):
        if not pieces[match.start()].isascii():  # A real letter of another script keeps its marks.
            pieces[match.start() : match.end()] = match[0]
    return pieces


def _joined(source: Excerpt, pieces: list[str]) -> Excerpt:
    """Return what the pieces read as. A letter's place takes in the marks that it has lost."""
    if set(map(len, pieces)) == {1}:
        return source._replace(plain="".join(pieces))
    starts, ends = [], []
    for at, following in pairwise(_origins(pieces)):
        marks = following > at + 1 and _ATTACHED.match(source.plain, at + 1, following)
        starts.append(source.starts[at])
        ends.append(source.ends[marks.end() - 1 if marks else at])
    return Excerpt(source.given, "".join(pieces), starts, ends)


def _plainest(text: str) -> str:
    return text if text.isascii() else text.translate(_TYPOGRAPHIC)


def undisguised(source: Excerpt, *, english: bool = True) -> Excerpt:
    text = _plainest(source.plain)
    return _joined(source, _pieces(text, english)) if _UNUSUAL.search(text) else source._replace(plain=text)


def spellings_of(source: Excerpt, *, english: bool = True) -> list[Excerpt]:
    """Return the plain text and, if it need not be `english`, the same with any words that are English in disguise.

    The Spanish "año" is not, since no English word comes of it.
    """
    if english or (text := _plainest(source.plain)).isascii():
        return [undisguised(source)]
    pieces, bare = _pieces(text, english=False), _pieces(text, english=True)
    as_written = _joined(source, pieces)
    if pieces == bare:
        return [as_written]
    origins, found = _origins(bare), list(WORD.finditer(plainest := "".join(bare)))
    words, places = [one[0] for one in found], [slice(origins[one.start()], origins[one.end()]) for one in found]
    changed = [pieces[place] != bare[place] for place in places]
    if len(set(compress(words, changed))) >= max(_FEWEST_IN_A_STYLE, len(set(words)) / 2) and is_all_english(plainest):
        return [_joined(source, bare)]  # No language is written so: the whole text is in disguise.
    disguised = list(compress(places, map(operator.and_, changed, meant_as_english(words, changed))))
    for place in disguised:
        pieces[place] = bare[place]
    return [as_written, _joined(source, pieces)._replace(respelled=True)] if disguised else [as_written]


def undisguise(text: str, *, english: bool = True) -> str:
    """Return the text as a person reads it."""
    return undisguised(Excerpt.of(text), english=english).plain
