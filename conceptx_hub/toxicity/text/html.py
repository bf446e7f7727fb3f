"""Split a text that holds HTML into what a browser shows and what it keeps out of sight, each with its offsets.

A text may as well be shown as typed. So what only looks like a tag, as `<you idiot>` and `List<String>` do, stays text.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from turbohtml import TokenType, tokenize, unescape

from conceptx_hub.sentences import sentence_starts, split_sentences
from conceptx_hub.toxicity.text.excerpts import Excerpt, Stretch
from conceptx_hub.toxicity.text.html_names import BLOCKS, BORROWED, ELEMENTS, NEEDS_NO_VALUE, TECHNICAL, WORDED

_ANY_HTML = re.compile(r"<[A-Za-z/!?]|&#|&[0-9A-Za-z]++;")
_ATTRIBUTE = re.compile(r"""([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+)))?""", re.ASCII)
_REFERENCE = re.compile(r"&#?[0-9A-Za-z]++;?")
_WORD = r"(?!no(?:follow|opener|referrer)\b)[^\W\d_]++"
_TWO_WORDS = re.compile(rf"(?<![\w#-]){_WORD}[,.!?]?\s++{_WORD}(?![\w:(-])")
_NOT_DISPLAYED = re.compile(r"(?i)display\s*:\s*none")
_SPACES = re.compile(r"[ \t\n\r\f]+")
_COMMENT, _SCRIPTS = "!--", ("script", "style")
_ON_ONE_LINE = str.maketrans("\r\n", "  ")  # So that a token's column is its offset.


class Element(NamedTuple):
    kind: str
    start: int
    end: int


@dataclass
class Html:
    """The markup in a text. Every stretch is one of `text`."""

    text: str
    tags: list[Element] = field(default_factory=list)  # All that is surely not shown. The kind is the tag's name.
    doubtful: list[Stretch] = field(default_factory=list)  # Hidden by a browser, but perhaps not by the site.
    unseen: list[Stretch] = field(default_factory=list)  # The words inside `tags`.
    borrowed: list[Element] = field(default_factory=list)  # Quotations, code and links.

    def shown(self, *, by_a_browser: bool = False) -> Excerpt:
        """Return the text without its tags, and with a line for each block. A browser hides what is `doubtful` too."""
        return self._without([*self.tags, *(Element("", *one) for one in self.doubtful if by_a_browser)])

    def out_of_sight(self) -> Iterator[Excerpt]:
        """Yield the `unseen` words, each on a line, and the text with its comments and scripts in their places."""
        writer = _Writer(self)
        for start, end in self.unseen:
            writer.write(start, end, keep_lines=True)
            writer.part("\n")
        yield writer.excerpt()
        if len(others := [tag for tag in self.tags if tag.kind not in (_COMMENT, *_SCRIPTS)]) < len(self.tags):
            yield self._without(others)

    def masked(self) -> str:
        """Return the text with each character of its tags as "<", in which Markdown and web addresses find nothing."""
        characters = list(self.text)
        for _, start, end in self.tags:
            characters[start:end] = "<" * (end - start)
        return "".join(characters)

    def _without(self, cuts: list[Element]) -> Excerpt:
        laid_out = any(cut.kind in BLOCKS for cut in cuts)
        writer, at, in_pre = _Writer(self), 0, False
        for kind, start, end in sorted(cuts, key=lambda one: one.start):
            writer.write(at, start, keep_lines=in_pre or not laid_out)
            if kind in BLOCKS and start >= at:
                writer.part("\n")
            in_pre, at = self.text[start + 1] != "/" if kind == "pre" else in_pre, max(at, end)
        writer.write(at, len(self.text), keep_lines=in_pre or not laid_out)
        return writer.excerpt()


class _Writer:
    """Gathers stretches of a text, with their character references read. Among tags, a run of spaces is one."""

    def __init__(self, html: Html) -> None:
        self._text, self._among_tags = html.text, bool(html.tags)
        self._pieces: list[str] = []
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._gap = ""  # Written only when more follows.

    def part(self, gap: str) -> None:
        self._gap = "\n" if self._gap == "\n" else gap

    def write(self, start: int, end: int, *, keep_lines: bool) -> None:
        for space in _SPACES.finditer(self._text, start, end) if self._among_tags else ():
            self._decode(start, space.start())
            self.part("\n" if keep_lines and "\n" in space[0] else " ")
            start = space.end()
        self._decode(start, end)

    def _decode(self, start: int, end: int) -> None:
        for found in _REFERENCE.finditer(self._text, start, end):
            typed = found[0]
            # Without tags, "this&nothing" is no "this¬hing".
            if (self._among_tags or typed[1] == "#" or typed[-1] == ";") and (read := unescape(typed)) != typed:
                self._copy(start, found.start())
                # The letters that only follow a reference, as in "&#105diot", keep their own places.
                rest = len(read) - 1 if typed.endswith(read[1:]) else 0
                read, start = read[: len(read) - rest], found.end() - rest
                self._add(read, [found.start()] * len(read), [start] * len(read))
        self._copy(start, end)

    def _copy(self, start: int, end: int) -> None:
        if start < end:
            self._add(self._text[start:end], range(start, end), range(start + 1, end + 1))

    def _add(self, piece: str, starts: Iterable[int], ends: Iterable[int]) -> None:
        if self._gap and self._ends:
            self._pieces.append(self._gap)
            self._starts.append(self._ends[-1])
            self._ends.append(self._ends[-1])
        self._gap = ""
        self._pieces.append(piece)
        self._starts += starts
        self._ends += ends

    def excerpt(self) -> Excerpt:
        return Excerpt(self._text, "".join(self._pieces), self._starts, self._ends)


def _words_in(text: str, attributes: list[re.Match[str]]) -> Iterator[Stretch]:
    """Yield what a person may have written in a tag. Of a class or a style, that takes two words in a row."""
    for attribute in attributes:
        name, value = attribute[1].lower(), attribute.span(attribute.lastindex or 1)
        if name in WORDED:
            yield value
        elif not TECHNICAL.fullmatch(name):
            yield attribute.span()
        elif _TWO_WORDS.search(text, *value):
            yield value


class _Parser:
    def __init__(self, text: str) -> None:
        self.html = Html(text)
        self._open: defaultdict[str, list[Element]] = defaultdict(list)  # By name. A kind says what closing it marks.

    def comment(self, start: int, end: int) -> None:
        self.html.tags.append(Element(_COMMENT, start, end))
        self.html.unseen.append((start + len("<!--"), end - len("-->")))

    def tag(self, name: str, start: int, end: int) -> None:
        html, text = self.html, self.html.text
        closes = text[start + 1] == "/"
        attributes = list(_ATTRIBUTE.finditer(text, start + 1 + closes + len(name), end))
        is_prose = any(one.lastindex == 1 and not NEEDS_NO_VALUE.fullmatch(one[1].lower()) for one in attributes)
        is_a_models_mark = closes and name == "s" and not self._open[name]
        if name not in ELEMENTS or is_prose or is_a_models_mark:
            html.doubtful.append((start, end))
            return
        if closes:
            self._close(name, start, end)
        else:
            self._start(name, attributes, start, end)
        if closes or name not in _SCRIPTS:
            html.unseen += _words_in(text, [one for one in attributes if one.lastindex != 1])

    def _start(self, name: str, attributes: list[re.Match[str]], start: int, end: int) -> None:
        named, kind = {one[1].lower(): one for one in attributes}, BORROWED.get(name, "")
        if name == "aside" and "class" in named and "quote" in named["class"][0]:  # Discourse's, with who is quoted.
            kind = "quotes"
        elif "hidden" in named or ("style" in named and _NOT_DISPLAYED.search(named["style"][0])):
            kind = "hidden"
        self._open[name].append(Element(kind, start, end))
        if "href" in named:
            self.html.borrowed.append(Element("links", *named["href"].span()))
        if name not in _SCRIPTS:  # Those are text until they are closed.
            self.html.tags.append(Element(name, start, end))

    def _close(self, name: str, start: int, end: int) -> None:
        html, opened = self.html, self._open[name].pop() if self._open[name] else None
        if opened and name in _SCRIPTS:
            html.unseen.append((opened.start + 1 + len(name), opened.end - 1))
            html.unseen.append((opened.end, start))
            start = opened.start
        elif opened and opened.kind == "hidden":
            html.doubtful.append((opened.start, end))
        elif opened and opened.kind:
            # With one tag on each side of the cut, the words around a block stay apart.
            html.borrowed.append(Element(opened.kind, opened.start, start))
        html.tags.append(Element(name, start, end))


def html_in(text: str) -> Html | None:
    """Return a text's markup, or None if it has neither tags nor character references."""
    if not _ANY_HTML.search(text):
        return None
    parser = _Parser(text)
    for token in tokenize(text.translate(_ON_ONE_LINE), capture_source=True, capture_attributes=False):
        if source := token.source:
            start, end = token.col, token.col + len(source)
            if token.tag:
                parser.tag(token.tag, start, end)
            elif source.startswith("<!--") and source.endswith("-->"):
                parser.comment(start, end)
            elif token.type is TokenType.DOCTYPE and source.lower() == "<!doctype html>":
                parser.html.tags.append(Element("", start, end))
            else:
                parser.html.doubtful.append((start, end))
    parser.html.doubtful += (found.span() for found in re.finditer("</>", text))  # It makes no token.
    return parser.html


def shown_sentences(text: str) -> list[str]:
    """Return pieces that join to make the text, cut where the sentences that it shows start."""
    if not (html := html_in(text)):
        return split_sentences(text)
    shown = html.shown()
    edges = [0, *(shown.starts[at] for at in sentence_starts(shown.plain)), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]


def without_html(text: str) -> str:
    return html.shown().plain if (html := html_in(text)) else text
