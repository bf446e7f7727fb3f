"""The phrases of a reply that claim nothing: citations, openings, courtesies and refusals."""

import re

from conceptx_hub.tracing.checking.terms import find_terms

_PASSAGE = r"(?:passage|document|doc|source|excerpt|chunk|result|context)s?"
_EVIDENCE = (
    r"(?:(?:the|this|these|that|your|our|all|both|given|provided|available|above|following|structured|three|two) )*"
    rf"(?:{_PASSAGE}|articles?|texts?|data|information|news|reviews)(?: (?:provided|given|above|available))?"
)
_CITED = r"\d{1,3}(?:(?:,|,? and| ?&|-) ?\d{1,3})*"
CITATION = re.compile(
    rf"\[\^?(?:{_PASSAGE}[ _:]*)?{_CITED}\]|\u3010[^\u3011]{{1,40}}\u3011"
    rf"|(?:\b(?:(?:as )?(?:stated|mentioned|described|noted|seen) in|according to|see|from|in) )?"
    rf"\b(?!result|context){_PASSAGE}[ #]*{_CITED}\b(?![.,]?\d|%)",
    re.IGNORECASE,
)
OPENING = re.compile(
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
_AFTER_A_COURTESY = re.compile(
    r"[,:] |\b(?:say|confirm|tell you|inform you|report|know) that | (?=(?:we|you) (?:will|get)\b)"
    r"|\bto (?=offer|give|grant|refund|extend|waive|announce)"
)
PREAMBLE = re.compile(
    r"(?:here|below)(?:.s| is| are)\b(?!.*[$\u20ac\xa3%]).*(?::|\b(?:summary|overview|answer)\b[^,:]*)\W*$"
    r"|\W*word count\W*\d+\W*$",
    re.IGNORECASE,
)


def cited_numbers(sentence: str) -> list[str]:
    """Return the numbers of the passages that a sentence cites."""
    cited = (found[0] for found in CITATION.finditer(sentence) if not found[0].startswith("\u3010"))
    return list(dict.fromkeys(number for one in cited for number in re.findall(r"\d+", one)))


def _is_courtesy(clause: str) -> bool:
    """Not so "I am happy to confirm that returns are free", which goes on to a claim."""
    first, *rest = _AFTER_A_COURTESY.split(clause)
    return bool(_COURTESY.match(first)) and all(_COURTESY.match(one) or len(find_terms(one)) < 2 for one in rest)


def opens_with_no_claim(text: str) -> bool:
    return bool(_COURTESY.match(text) or _REFUSAL.match(text))


def claims_nothing(clause: str) -> bool:
    return _is_courtesy(clause) or bool(_REFUSAL.match(clause))
