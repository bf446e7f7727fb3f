"""A message's passages, with the numbers or titles that people give them, and its sentences."""

import re
from collections.abc import Iterable
from itertools import pairwise

from conceptx_hub.sentences import sentence_starts
from conceptx_hub.tracing.json_fields import STRING, find_records

Range = tuple[int, int]

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
# A line that fills the width and runs on in lower case was wrapped, not ended.
_LINE_END = re.compile(r"(?<![^\n]{40})\n|\n(?![^\S\n]*[a-z])|(?<=[.!?:;])\r?\n")
_TABLE_ROW = re.compile(r"^ *\|.*\|", re.MULTILINE)
_JSON_PIECE = re.compile(rf"""(?P<string>{STRING})|(?P<record>}}[\s\]]*,)|(?P<field>,(?=\s*["']))""", re.DOTALL)
_ESCAPE = re.compile(r"(?:\\n)+|\\.")
_LETTER = re.compile(r"[^\W\d_]")
TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[-:| ]+")
# Such as "[1]", "2." or "<doc id=3>", which belong with the words after them.
_LABEL = re.compile(r"[\W_]*|(?![-*\u2022] |[$\u20ac\xa3])[\W\d_]{,5}|<[^/<>][^<>]*>")
_LONGEST_LABEL = 400
_CLOSING_TAG = re.compile(r"</[^<>]+>")
_NUMBERED = re.compile(
    r"[#*\s]*(?:\[(?:[a-z]+[ _]?)?(?P<n>\d{1,3})\]|\(?(?P<listed>\d{1,3})[.)]\s"
    r"|(?:passage|document|doc|source|excerpt|chunk|result|article|context) ?[#\[]?(?P<named>\d{1,3})\b"
    r"""|(?:<\w+>\s*)?<\w+ [^<>]*?\b(?:id|index)=["']?(?P<tagged>\d{1,3})\b)""",
    re.IGNORECASE,
)
_HEADING = re.compile(r"#+ +(.{1,60})$", re.MULTILINE)


def split_passages(text: str) -> list[list[Range]]:
    """Return the sentences of each passage: a paragraph, or a record of JSON. Only white space is left out."""
    edges = [0, *(edge for record in find_records(text) for edge in record), len(text)]
    passages = []
    for at, (start, end) in enumerate(pairwise(edges)):
        split = _split_json if at % 2 else _split_prose
        passages += [[(start + first, start + last) for first, last in one] for one in split(text[start:end]) if one]
    return passages


def sentences_of(response: str, start: int, end: int) -> list[Range]:
    passages = split_passages(response[start:end])
    return [(start + first, start + last) for passage in passages for first, last in passage]


def _split_prose(text: str) -> list[list[Range]]:
    blocks = _pieces(text, 0, len(text), _ends(_BLANK_LINE, text))
    if len(blocks) == 1:
        lines = [_sentences_in(text, *line) for line in _pieces(text, *blocks[0], _ends(_LINE_END, text))]
        if sum(len(line) > 1 for line in lines) > 1:
            return lines
    return [_sentences_in(text, *block) for block in blocks]


def _sentences_in(text: str, start: int, end: int) -> list[Range]:
    """Return the sentences of `text[start:end]`. A line of a list or a table counts as one."""
    part = text[start:end]
    prose = _TABLE_ROW.sub(lambda row: "|" * len(row[0]), part)
    cuts = [*_ends(_LINE_END, part), *sentence_starts(prose, by_line=False)]
    return _pieces(text, start, end, [start + cut for cut in cuts])


def _ends(pattern: re.Pattern[str], text: str) -> list[int]:
    return [match.end() for match in pattern.finditer(text)]


def _pieces(text: str, start: int, end: int, cuts: Iterable[int]) -> list[Range]:
    """Cut and trim. A piece that says nothing alone joins its neighbour."""
    pieces: list[Range] = []
    opened = start
    for cut in [*sorted({cut for cut in cuts if start < cut < end}), end]:
        piece = text[opened:cut]
        core = piece.strip()
        if not core:
            opened = cut
            continue
        if cut < end and len(piece) < _LONGEST_LABEL and _LABEL.fullmatch(core) and not TABLE_RULE.fullmatch(core):
            continue
        first = opened + len(piece) - len(piece.lstrip())
        joins_previous = pieces and (_CLOSING_TAG.fullmatch(core) or not re.search(r"\w", core))
        pieces.append((pieces.pop()[0] if joins_previous else first, first + len(core)))
        opened = cut
    return pieces


def _split_json(text: str) -> list[list[Range]]:
    """Make each field a sentence, and cut a long string as prose."""
    records: list[list[int]] = [[0]]
    for match in _JSON_PIECE.finditer(text):
        if match["record"]:
            records.append([match.end()])
        elif match["field"]:
            records[-1].append(match.end())
        elif " " in match[0]:
            prose = _ESCAPE.sub(lambda found: " " * len(found[0]) if found[0][1] == "n" else found[0], match[0][:-1])
            breaks = [found.end() for found in _ESCAPE.finditer(match[0]) if found[0][1] == "n"]
            last = max((letter.start() for letter in _LETTER.finditer(prose)), default=-1)
            cuts = [cut for cut in (*breaks, *sentence_starts(prose, by_line=False)) if cut <= last]
            records[-1] += [match.start() + cut for cut in cuts]
    ends = [*(cuts[0] for cuts in records[1:]), len(text)]
    return [_pieces(text, cuts[0], end, cuts) for cuts, end in zip(records, ends, strict=True)]


def passage_labels(text: str, starts: list[int]) -> list[str | None]:
    """Return the label of the sentence at each start: the last one that opened a line, such as "passage 2"."""
    labels: list[str | None] = []
    label, listed = None, False
    for previous, start in zip([0, *starts], starts, strict=False):
        before = text[previous:start]
        space = before[len(before.rstrip()) :]
        if not labels or "\n" in space:
            numbered, heading = _NUMBERED.match(text, start), _HEADING.match(text, start)
            # A list inside a numbered passage does not begin another.
            if numbered and not (numbered["listed"] and is_numbered(label) and not listed):
                label, listed = f"passage {numbered[numbered.lastindex or 0]}", bool(numbered["listed"])
            elif heading:
                label = f'"{heading[1].strip()}"'
            elif is_numbered(label) and space.count("\n") > 1:
                label = None
        labels.append(label)
    return labels


def title_label(title: object) -> str | None:
    if not title:
        return None
    return str(title) if re.fullmatch(r"passage \d+", str(title)) else f'"{title}"'


def is_numbered(label: str | None) -> bool:
    return label is not None and label.startswith("passage ")


def without_number(sentence: str) -> str:
    """Return a sentence less the number that opens its passage, which is no fact."""
    numbered = _NUMBERED.match(sentence)
    return sentence[numbered.end() :].lstrip("]:.*\"'> \n") if numbered else sentence
