"""Read a post as its readers see it: through HTML, Markdown and spoilers, and with its borrowed parts known."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import pyromark

from conceptx_hub.toxicity.text.excerpts import Excerpt, Stretch
from conceptx_hub.toxicity.text.html import Element, Html, html_in
from conceptx_hub.toxicity.text.undisguise import spellings_of, undisguised

SKIPPABLE = {"quotes": "a quotation", "code": "code", "links": "a link"}  # By the name that a policy gives each.

_ANY_MARK = re.compile(r"[*_~`]|\|\||>!|\[spoiler", re.IGNORECASE)
_TWO_OF_A_WORD = re.compile(r"[0-9A-Za-z\x80-\U0010ffff]{2}")  # Loosely, since its letters may be disguised.
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
# Markdown has none of these. They are Discord's, Reddit's and Discourse's.
_SPOILER = re.compile(r"(?i)(\|\|)[^|\n]*+(\|\|)|(>!)[^<>\n]*?(!<)|(\[spoiler])[^\[]*+(\[/spoiler])")
_QUOTE_TAG = re.compile(r"(?i)\[quote\b[^]\[\n]*+]|(\[/quote])")
# Markdown lets a quotation run on into the next line. Chat does not, and that line may be the author's own abuse.
_QUOTED_LINE = re.compile(r"^[ \t]*>(?!!).*", re.MULTILINE)
# Chat lets a fence close at the end of a line of code, which Markdown does not.
_CLOSED_FENCE = re.compile(r"(```|~~~).*\n[ \t>]*[`~]*\1\s*\Z|```[^\n]*+\n.*?```", re.DOTALL)
_ADDRESS = re.compile(r"(?i)\b(?:https?://|www\.)(?:[^\s<>()—]|\([^\s<>()]*+\))++")


def _elements(text: str) -> Iterator[Element]:
    """Yield what the parser finds. It counts bytes, so it gets a stand-in with one byte for each character."""
    indent = len(text) - len(text.lstrip())  # Or it would make the first line code.
    stand_in = _NOT_ASCII.sub(lambda one: "x" if one[0].isalnum() else " " if one[0].isspace() else ",", text[indent:])
    events: Any = pyromark.events_with_range(stand_in, options=pyromark.Options.ENABLE_STRIKETHROUGH)
    for event, place in events:
        if isinstance(event, dict) and (tag := event.get("Start", "Code" in event and "Code")):
            yield Element(
                tag if isinstance(tag, str) else next(iter(tag)), indent + place["start"], indent + place["end"]
            )


def _inside_a_word(text: str, start: int, end: int) -> bool:
    return text[start - 1 : start].isalpha() and text[end : end + 1].isalpha()


def _joining(text: str, marks: Iterable[Stretch]) -> set[int]:
    """Return the places of the marks that, alone or side by side, stand between two letters."""
    marked = bytearray(len(text))
    for start, end in marks:
        marked[start:end] = b"x" * (end - start)
    runs = (run.span() for run in re.finditer(b"x+", marked))
    return {at for run in runs if _inside_a_word(text, *run) for at in range(*run)}


def _marks(text: str) -> tuple[list[Stretch], list[Stretch]]:
    """Return the marks that can go, and apart from them, those that may part two words or mask letters, as in f**k."""
    pairs = [[found.span(at) for at in range(1, 7) if found[at]] for found in _SPOILER.finditer(text)]
    for kind, start, end in _elements(text):
        if kind in ("Emphasis", "Strong", "Strikethrough", "Code"):
            doubled = kind != "Emphasis" and text[start] == text[start + 1]
            pairs.append([(start, start + 1 + doubled), (end - 1 - doubled, end)])
    joining = _joining(text, chain(*pairs))
    unseen: list[Stretch] = []
    doubtful: list[Stretch] = []
    for pair in pairs:
        if any(start in joining for start, _ in pair):
            doubtful += pair
        elif text[pair[0][0]] != "`":
            unseen += pair
    return unseen, doubtful


def _unmarked(text: Excerpt) -> list[Excerpt]:
    if not _ANY_MARK.search(text.plain):
        return [text]
    unseen, doubtful = _marks(text.plain)
    return [text.without(unseen), *([text.without(unseen + doubtful)] if doubtful else [])]


def _cuts_a_word(shown: Excerpt, place: int) -> bool:
    """Say whether a tag at this place of the text as given stands inside a word of what is shown."""
    at = bisect_left(shown.starts, place)
    return at > 0 and bool(_TWO_OF_A_WORD.match(shown.plain, at - 1))


def _shown(given: str, html: Html | None) -> list[Excerpt]:
    """What only looks like a tag stays. If it stands inside a word, the text is also read without it."""
    if not html:
        return [Excerpt.of(given)]
    if not html.doubtful:
        return [html.shown()]
    joined = html.shown(by_a_browser=True)
    joins = any(_cuts_a_word(joined, start) for start, _ in html.doubtful)
    return [html.shown(), *[joined] * joins]


def _read(sources: Iterable[Excerpt], english: bool) -> list[Excerpt]:
    return [one for source in sources for text in spellings_of(source, english=english) for one in _unmarked(text)]


class Post:
    """A text whose HTML is parsed once, for all the ways in which it is read."""

    def __init__(self, given: str) -> None:
        self.given, self.html = given, html_in(given)
        self._shown = _shown(given, self.html)

    def readings(self, *, english: bool = True) -> list[Excerpt]:
        """Return what readers see of it, without its disguises and markup. Nearly every text has one reading.

        Markup inside a word adds one that joins the word, and so may a disguise in a text that need not be `english`.
        """
        return _read(self._shown, english)

    def unseen_readings(self, *, english: bool = True) -> list[Excerpt]:
        """Return what its HTML keeps out of sight: comments, scripts, addresses, and the words of attributes."""
        html = self.html
        return _read((one for one in html.out_of_sight() if one.plain), english) if html and html.unseen else []

    def as_typed(self, *, english: bool = True) -> Excerpt:
        """Return it without its disguises and HTML, but with its other marks."""
        return undisguised(self._shown[0], english=english)

    def visible(self, most: int | None = None) -> str:
        """Return what readers see of it, or of its first `most` characters that are not HTML."""
        text = self._shown[0].plain.lstrip()[:most]
        return Excerpt.of(text).without([*chain(*_marks(text))]).plain if _ANY_MARK.search(text) else text


def as_post(text: str | Post) -> Post:
    return Post(text) if isinstance(text, str) else text


def _code_in(text: str, kind: str, start: int, end: int) -> Iterator[Element]:
    """Neither a piece of a word, nor an indented paragraph, nor all that follows a stray fence counts as code."""
    if kind == "Code":
        if not (_inside_a_word(text, start, start + 1) or _inside_a_word(text, end - 1, end)):
            yield Element("code", start, end)
    elif fenced := _CLOSED_FENCE.match(text, start, end):
        yield Element("code", *fenced.span())


def _tagged_quotes(text: str) -> Iterator[Element]:
    opened: list[int] = []
    for tag in _QUOTE_TAG.finditer(text):
        if not tag[1]:
            opened.append(tag.start())
        elif opened:
            yield Element("quotes", opened.pop(), tag.end())


def _borrowed(post: Post) -> Iterator[Element]:
    text = post.given
    if html := post.html:
        shown = html.shown()
        for part in html.borrowed:
            if part.kind != "code" or not (_cuts_a_word(shown, part.start) or _cuts_a_word(shown, part.end)):
                yield part
        text = html.masked()
    yield from _tagged_quotes(text)
    yield from (Element("links", *found.span()) for found in _ADDRESS.finditer(text))
    quoted_until = 0
    for kind, start, end in _elements(text):
        if kind == "BlockQuote" and start >= quoted_until:
            lines, quoted_until = _QUOTED_LINE.finditer(text[start:end]), end
            yield from (Element("quotes", start + line.start(), start + line.end()) for line in lines)
        elif kind in ("Code", "CodeBlock"):
            yield from _code_in(text, kind, start, end)
        elif kind in ("Link", "Image") and text[end - 1] == ")":
            yield Element("links", text.rfind("](", start, end) + 1, end)  # The words of a link are the author's.


def skipped_in(text: str | Post, kinds: Collection[str]) -> list[Element]:
    """Return a text's parts of the `SKIPPABLE` kinds given, in order. None overlaps another."""
    parts: list[Element] = []
    for part in sorted(_borrowed(as_post(text)), key=lambda one: (one.start, -one.end)):
        if part.kind in kinds and part.end > (covered := parts[-1].end if parts else 0):
            parts.append(part._replace(start=max(part.start, covered)))
    return parts
