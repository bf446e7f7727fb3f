"""What a reply claims: its sentences as clauses, less the courtesies, headings, numbering and citations."""

import re
from dataclasses import dataclass
from itertools import pairwise

from conceptx_hub.prompts.tracing.checking.terms import Term, find_terms
from conceptx_hub.prompts.tracing.plan import sentences_of
from conceptx_hub.prompts.tracing.splitting import Range

_PASSAGE = r"(?:passage|document|doc|source|excerpt|chunk|result|context)s?"
_EVIDENCE = (
    r"(?:(?:the|this|these|that|your|our|all|both|given|provided|available|above|following|structured|three|two) )*"
    rf"(?:{_PASSAGE}|articles?|texts?|data|information|news|reviews)(?: (?:provided|given|above|available))?"
)
_CITED = r"\d{1,3}(?:(?:,|,? and| ?&|-) ?\d{1,3})*"
_CITATION = re.compile(
    rf"\[\^?(?:{_PASSAGE}[ _:]*)?{_CITED}\]|\u3010[^\u3011]{{1,40}}\u3011"
    rf"|(?:\b(?:(?:as )?(?:stated|mentioned|described|noted|seen) in|according to|see|from|in) )?"
    rf"\b{_PASSAGE}[ :#]*{_CITED}\b(?![.,]?\d|%)",
    re.IGNORECASE,
)
_CODE = re.compile(r"```(?!json|te?xt|markdown|md)\w+\n.*?(?:```|\Z)", re.DOTALL)
_MARKER = re.compile(r"\s*(?:[#>]+\s|[-*+\u2022]\s|\(?\d{1,2}[.)]\s|[*_]*step \d+[*_]*[:.]|\s)*", re.IGNORECASE)
_INLINE_HEADING = re.compile(r"(\*\*|__)[^\d*_\n]{1,40}(?::\1|\1:)\s(?=(?:\S+\s+){3})")
_OPENING = re.compile(
    r"(?:[\s,*_]*(?:(?:sure(?: thing)?|certainly|of course|absolutely|ok(?:ay)?|yes|no(?: problem| worries)?|sorry"
    r"|(?:hi|hello|hey|dear)(?: \w+)?|great|well|however|additionally|also|overall|finally|therefore|so|unfortunately"
    r"|in (?:summary|conclusion|short|addition)|to summari[sz]e|note|answer|summary|overview|thanks|thank you|good news"
    rf"|(?:based|according) (?:solely |only )?(?:on|to) {_EVIDENCE})\s*(?:[,!:\u2014]|\.?$)"
    rf"|(?:{_EVIDENCE} )?(?:also )?(?:states|says|mentions|notes|explains|suggests) that"
    r"|(?:please note|it(?: is|.s) (?:important to note|worth noting)) that))*[\s,]*",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"(?:(?:and|but|so|please|just|do) )*(?:let (?:me|us) (?:know|check|see|look|explain|help)"
    r"|(?:(?:i|we) )?hope (?:this|that|it|you|the)"
    r"|feel free to (?:ask|reach|contact|let|get|write|share|provide)|(?:don.t|do not) hesitate|thanks?\b(?! to)"
    r"|(?:i|we) (?:apologi[sz]e|appreciate|understand)|my apologies"
    r"|if (?:you (?:have|need)|there(?: is|.s)) (?:any|more|further|other|additional)|is there anything"
    r"|(?:happy|good|best|kind|warm|safe) \w+\W*$|enjoy(?: \w+){0,3}\W*$|have a (?:\w+ ){1,2}(?:day|one|trip|week)"
    r"|you(?: are|.re) (?:very )?welcome|(?:(?:that(?: is|.s)|what) an? )?(?:great|good|excellent) question"
    r"|(?:(?:i|we)(?: am|.m| are|.re|.d be| would be|.ll be) )?(?:\w+ )?(?:sorry|happy|glad|here) (?:to|for|about)\b"
    r"|i(?: am|.m) (?:\w+ )?sorry\W*$|i can help|cheers|regards|sincerely|take care\W*$)",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"(?:(?:and|but|so) )?(?:(?:i(?: am|.m) )?(?:unable|not able) to answer|i(?: am|.m) (?:not sure|unable|not able)"
    r"|i (?:do not|don.t|cannot|can.t|could not|couldn.t) (?:know|find|answer|say|provide|determine|have (?:\w+ )?info)"
    rf"|{_EVIDENCE} do(?:es)?(?: not|n.t) (?:\w+ly )?(?:provide|contain|mention|say|specify|include|give|state)"
    r"|(?:do(?:es)?(?: not|n.t) \w+|there is no) (?:\w+ )?(?:information|details|mention)"
    r"|it is not possible to (?:answer|say|tell|determine)|as an ai\b)",
    re.IGNORECASE,
)
_AFTER_A_COURTESY = re.compile(r", |\b(?:say|confirm|tell you|inform you|report|know) that ")
_PREAMBLE = re.compile(
    r"(?:here|below)(?:.s| is| are)\b.*(?::|\b(?:summary|overview|answer)\b[^,:]*)\W*$|\W*word count\W*\d+\W*$",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"\s*(?:#+\s.*|(?:\d+\.\s)?(\*\*|__)[^*_.]+\1:?|.*:[*_]*|[^\n]*\n[-:| ]*---[-:| ]*)\s*", re.DOTALL
)
_JOINT = re.compile(
    r"(?:;| [-\u2013\u2014]|,(?= (?:and|but|while|whereas|which|although|though|so|yet|with|including|as|making"
    r"|who|where|because)\b))\s| (?=(?:but|because|while|although|and (?:we|you|it|they|there))\b)"
)
_BARE_ANSWER = re.compile(r"\W*(yes|no)\b(?:,? \w+ \w+(?:.t| not)?)?\s*(?:[.!*]|$)", re.IGNORECASE)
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


def cited_numbers(sentence: str) -> list[str]:
    """Return the numbers of the passages that a sentence cites."""
    cited = (found[0] for found in _CITATION.finditer(sentence) if not found[0].startswith("\u3010"))
    return list(dict.fromkeys(number for one in cited for number in re.findall(r"\d+", one)))


def find_claims(response: str, sentence: Range) -> list[Claim]:
    """Return the clauses of a sentence that claim something. There may be none."""
    start, end = sentence
    text = _CITATION.sub(_blank, response[start:end])
    first = 0
    for lead in (_MARKER, _INLINE_HEADING, _OPENING):
        first = found.end() if (found := lead.match(text, first)) else first
    is_heading, text = _HEADING.fullmatch(text), " " * first + re.sub(r"[*`|]|__", _blank, text[first:])
    terms = find_terms(text)
    has_number = any(term.is_number and text[term.start].isdigit() for term in terms)
    if _PREAMBLE.match(text.strip()) or (not has_number and (is_heading or re.search(r"\?\W*$", text[-20:]))):
        return []

    claims = []
    for opening, closing in pairwise(_cuts(text, terms)):
        piece = text[opening:closing].rstrip()
        opening, piece = opening + len(piece) - len(piece.lstrip()), piece.lstrip()
        own = find_terms(piece)
        if own and (any(term.is_number for term in own) or not (_is_courtesy(piece) or _REFUSAL.match(piece))):
            claims.append(Claim(start + opening, start + opening + len(piece), piece, own))
    return claims


def _is_courtesy(clause: str) -> bool:
    """Not so "I am happy to confirm that returns are free", which goes on to a claim."""
    first, *rest = _AFTER_A_COURTESY.split(clause)
    return bool(_COURTESY.match(first)) and all(_COURTESY.match(one) or len(find_terms(one)) < 2 for one in rest)


def claims_by_sentence(response: str) -> dict[Range, list[Claim]]:
    """Return the claims of each sentence that has any. A block of code has none."""
    prose = _CODE.sub(_blank, response)
    sentences = (one for one in sentences_of(response, 0, len(response)) if prose[slice(*one)].strip())
    return {sentence: claims for sentence in sentences if (claims := find_claims(prose, sentence))}


def bare_answer(response: str, question: str) -> list[Claim]:
    """Return the claim of a reply that opens with a bare yes or no to a question."""
    answer, asked = _BARE_ANSWER.match(response), _YES_OR_NO.fullmatch(question)
    if not (answer and asked):
        return []
    text = f"{asked['subject']} {asked['verb'].lower()} {asked['rest']}."
    terms = find_terms(text)
    return [Claim(*answer.span(1), text, terms, True, answer[1].lower() == "no")] if terms else []


def _cuts(text: str, terms: list[Term]) -> list[int]:
    """Cut at each joint that has enough on both sides, or a courtesy on one."""
    joints, cuts, held = [joint.end() for joint in _JOINT.finditer(text)][::-1], [0], 0
    for at, term in enumerate(terms):
        while joints and joints[-1] <= term.start:
            joint = joints.pop()
            sides = (text[cuts[-1] : joint].strip(), text[joint : joint + 200])
            polite = any(pattern.match(side) for pattern in (_COURTESY, _REFUSAL) for side in sides)
            if polite or min(held, len(terms) - at) >= _FEWEST_TERMS - bool(_HAS_A_VERB.match(text, joint)):
                cuts, held = [*cuts, joint], 0
        if held == _MOST_TERMS:
            cuts, held = [*cuts, term.start], 0
        held += 1
    return [*cuts, len(text)]
