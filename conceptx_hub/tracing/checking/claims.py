"""What a reply claims: its sentences as clauses, less the courtesies, headings, numbering and citations."""

import re
from dataclasses import dataclass
from itertools import pairwise

from conceptx_hub.tracing.checking.stock_phrases import (
    CITATION,
    OPENING,
    PREAMBLE,
    claims_nothing,
    opens_with_no_claim,
)
from conceptx_hub.tracing.checking.terms import Term, find_terms
from conceptx_hub.tracing.plan import sentences_of
from conceptx_hub.tracing.splitting import Range

_FENCE = re.compile(r"```(?:(?P<data>(?:json|te?xt|markdown|md)\s|\s*[{\[])|[^\n`]*\n).*?(?:```|\Z)", re.DOTALL)
_MARKER = re.compile(r"\s*(?:[#>]+\s|[-*+\u2022]\s|\(?\d{1,2}[.)]\s|[*_]*step \d+[*_]*[:.]|\s)*", re.IGNORECASE)
_INLINE_HEADING = re.compile(r"(\*\*|__)[^\d*_\n]{1,40}(?::\1|\1:)\s(?=(?:\S+\s+){3})")
_LEAD_IN = re.compile(r".*:[*_]*|[^\n]*\n[-:| ]*---[-:| ]*", re.DOTALL)  # The second is a table's header.
_HEADING = re.compile(r"(?!.*\b(?:is|are|can|cannot|will)\b)(?:#+\s.*|(?:\d+\.\s)?(\*\*|__)[^*_.]+\1)")
_JOINT = re.compile(
    r"(?:;| [-\u2013\u2014]|,(?= (?:and|but|while|whereas|which|although|though|so|yet|with|including|as|making"
    r"|who|where|because)\b))\s| (?=(?:but|because|while|although|and (?:we|you|it|they|there))\b)"
)
_ANSWER = re.compile(r"\W*(yes|no)\s*(?:[,.!*]|$)", re.IGNORECASE)
_YES_OR_NO = re.compile(
    r"(?:question: )?(?P<verb>is|are|was|were|do|does|did|can|may|will|has|have|must|should) "
    r"(?P<subject>(?:(?:the|an?|my|your|this) )?\S+) (?P<rest>[^?]{1,300})\?",
    re.IGNORECASE,
)
_HAS_A_VERB = re.compile(r"\w+ (?:we|you|it|they|there|(?:\w+ ){1,3}(?:is|are|was|were|will|can|has|have))\b")
_FEWEST_TERMS = 3  # A shorter piece says too little to be checked alone, unless it has its own subject and verb.
_MOST_TERMS = 60  # The encoders read only so much at once.


@dataclass(frozen=True)
class Claim:
    """`response[start:end]`. In `text`, which is as long, whatever claims nothing is blanked."""

    start: int
    end: int
    text: str
    terms: list[Term]  # With offsets in `text`.
    is_answer: bool = False  # A bare yes or no, whose `text` is the question.
    denies: bool = False

    @property
    def plain(self) -> str:
        return re.sub(r" (?=[.,;!])| ?\( ?\)", "", " ".join(self.text.split())).strip(" ,;-")


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def find_claims(response: str, sentence: Range) -> list[Claim]:
    """Return the clauses of a sentence that claim something. There may be none."""
    start, end = sentence
    text = CITATION.sub(_blank, response[start:end])
    first = 0
    for lead in (_MARKER, _INLINE_HEADING, OPENING):
        first = found.end() if (found := lead.match(text, first)) else first
    # With nothing after it, a line in bold is the answer.
    is_heading = _LEAD_IN.fullmatch(text.strip()) or (
        _HEADING.fullmatch(text.strip()) and response[end : end + 9].strip()
    )
    text = " " * first + re.sub(r"[*`|]|__", _blank, text[first:])
    terms = find_terms(text)
    has_number = any(term.is_number and text[term.start].isdigit() for term in terms)
    if PREAMBLE.match(text.strip()) or (not has_number and (is_heading or re.search(r"\?\W*$", text[-20:]))):
        return []

    claims = []
    for opening, closing in pairwise(_cuts(text, terms)):
        piece = text[opening:closing].rstrip()
        opening, piece = opening + len(piece) - len(piece.lstrip()), piece.lstrip()
        own = find_terms(piece)
        if own and (any(term.is_number for term in own) or not claims_nothing(piece)):
            claims.append(Claim(start + opening, start + opening + len(piece), piece, own))
    return claims


def claims_by_sentence(response: str, question: str = "") -> dict[Range, list[Claim]]:
    """Return the claims of each sentence that has any. A block of code has none."""
    prose = _FENCE.sub(lambda fence: fence[0] if fence["data"] else _blank(fence), response)
    sentences = [one for one in sentences_of(response, 0, len(response)) if prose[slice(*one)].strip()]
    claims = {sentence: find_claims(prose, sentence) for sentence in sentences}
    if sentences and (answer := _yes_or_no(response, sentences[0], question)):
        asked = {term.key for term in answer.terms}
        if all(term.key in asked for claim in claims[sentences[0]] for term in claim.terms):
            claims[sentences[0]] = [answer]
    return {sentence: own for sentence, own in claims.items() if own}


def _yes_or_no(response: str, sentence: Range, question: str) -> Claim | None:
    """Return what a yes or no claims, which is the question as a statement."""
    answer, asked = _ANSWER.match(response, *sentence), _YES_OR_NO.fullmatch(question)
    if not (answer and asked):
        return None
    text = f"{asked['subject']} {asked['verb'].lower()} {asked['rest']}."
    terms = find_terms(text)
    return Claim(*sentence, text, terms, True, answer[1].lower() == "no") if terms else None


def _cuts(text: str, terms: list[Term]) -> list[int]:
    """Cut at each joint that has enough on both sides, or a courtesy on one."""
    joints, cuts, held = [joint.end() for joint in _JOINT.finditer(text)][::-1], [0], 0
    for at, term in enumerate(terms):
        while joints and joints[-1] <= term.start:
            joint = joints.pop()
            sides = (text[cuts[-1] : joint].strip(), text[joint : joint + 200])
            polite = any(map(opens_with_no_claim, sides))
            if polite or min(held, len(terms) - at) >= _FEWEST_TERMS - bool(_HAS_A_VERB.match(text, joint)):
                cuts, held = [*cuts, joint], 0
        if held == _MOST_TERMS:
            cuts, held = [*cuts, term.start], 0
        held += 1
    return [*cuts, len(text)]
