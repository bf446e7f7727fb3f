"""Cutting a reply into the pieces that are judged: clauses, and a table's cells. Any may turn out to claim nothing."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from conceptx_hub.tracing.checking.layout import Cell, lay_out
from conceptx_hub.tracing.checking.terms import Term, find_terms
from conceptx_hub.tracing.splitting import Range, sentences_of

_FENCE = re.compile(r"```(?:(?P<data>(?:json|te?xt|markdown|md)\s|\s*[{\[])|[^\n`]*\n).*?(?:```|\Z)", re.DOTALL)
_PASSAGE = r"(?:passage|document|doc|source|excerpt|chunk)s?"
_CITED = r"\d{1,3}(?:(?:,|,? and| ?&|-) ?\d{1,3})*"
_BRACKETED = rf"\[\^?(?:[a-z]+[ _:]*)?{_CITED}\]|\({_PASSAGE}[ #]*{_CITED}\)"
_CITATION = re.compile(rf"{_BRACKETED}|\b{_PASSAGE}[ #]*{_CITED}\b(?![.,]?\d|%)", re.IGNORECASE)
_TRIMMINGS = re.compile(
    rf"{_BRACKETED}|\u3010[^\u3011]{{1,40}}\u3011|```\w*|[*`]|__|^ *(?:[#>]+|[-+\u2022]|\(?\d\d?[.)]) ",
    re.IGNORECASE | re.MULTILINE,
)
_JOINT = re.compile(
    r"(?:;| [-\u2013\u2014]|,(?= (?:and|but|while|whereas|which|although|though|so|yet|with|including|as|making"
    r"|who|where|because)\b))\s| (?=(?:but|because|while|although)\b)"
)
_FEWEST_TERMS = 3  # A shorter piece says too little to be marked alone.
# Text without the space around it, in parts of whole words if it is too long for the model.
_PIECE = re.compile(r"\S(?:.{,400}\S)?(?!\S)|\S{400}", re.DOTALL)


@dataclass(frozen=True)
class Claim:
    """`response[start:end]`. In `text`, which is as long, citations, numbering and emphasis are blanked."""

    start: int
    end: int
    text: str
    sentence: Range
    heading: str = ""
    column: str | None = None  # For a table's cell.
    is_title: bool = False

    @cached_property
    def terms(self) -> list[Term]:
        return find_terms(self.text)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def find_claims(response: str) -> list[Claim]:
    """Return the pieces of a reply, in order. A block of code has none, and nor has a table's header."""
    prose = _TRIMMINGS.sub(_blank, _FENCE.sub(lambda fence: fence[0] if fence["data"] else _blank(fence), response))
    sentences, claims = sentences_of(response, 0, len(response)), []
    for (first, last), line in zip(sentences, lay_out(response[slice(*one)] for one in sentences), strict=True):
        # With nothing after it, a line in bold is the answer.
        is_row, is_title = line.cells is not None, line.is_title and (response[first] == "#" or last < sentences[-1][1])
        for cell in _clauses(prose[first:last]) if line.cells is None else line.cells:
            for piece in _PIECE.finditer(prose, first + cell.start, first + cell.end):
                if is_row or re.search(r"\w", piece[0]):
                    column = cell.column if is_row else None
                    claims.append(Claim(*piece.span(), piece[0], (first, last), line.heading, column, is_title))
    return claims


def _clauses(sentence: str) -> list[Cell]:
    """Cut at each joint that has enough on both sides."""
    terms, joints = find_terms(sentence), [joint.end() for joint in _JOINT.finditer(sentence)][::-1]
    cuts, held = [0], 0
    for at, term in enumerate(terms):
        while joints and joints[-1] <= term.start:
            joint = joints.pop()
            if min(held, len(terms) - at) >= _FEWEST_TERMS:
                cuts, held = [*cuts, joint], 0
        held += 1
    return [Cell(start, end, "") for start, end in pairwise([*cuts, len(sentence)])]


def cited_numbers(sentence: str) -> list[str]:
    """Return the numbers of the passages that a sentence cites."""
    return list(dict.fromkeys(number for cited in _CITATION.findall(sentence) for number in re.findall(r"\d+", cited)))
