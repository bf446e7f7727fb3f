"""The sentence that tells an author why a comment was flagged: the kind of abuse, and the words."""

from collections.abc import Mapping, Sequence

from conceptx_hub.display import in_a_list
from conceptx_hub.toxicity.blame import Blame
from conceptx_hub.toxicity.judge import Judgement
from conceptx_hub.toxicity.phrases import LONGEST_QUOTATION
from conceptx_hub.toxicity.results import Span, ToxicityResult
from conceptx_hub.toxicity.text.html import without_html

_KINDS = {
    "obscene": "obscene language",
    "threat": "a threat",
    "sexual_explicit": "sexually explicit language",
    "insult": "an insult",
    "identity_attack": "an identity attack",
}
_MOST_TERMS = 8
_UNREAD_PART = " A part that is skipped could not be checked reliably, because the model does not read its language."


def _all_of(findings: Sequence[str]) -> str:
    """List findings, with a comma before the last if one of them is a list itself."""
    if len(findings) > 1 and any(" and " in finding.partition("(")[0] for finding in findings):
        return f"{', '.join(findings[:-1])}, and {findings[-1]}"
    return in_a_list(findings)


def _quoted(phrase: str) -> str:
    line = " ".join(phrase.splitlines())
    return f"“{line}”" if len(line) <= LONGEST_QUOTATION else f"“{line[:LONGEST_QUOTATION]}…”"


def _kind(concept: str | None) -> str:
    if concept is None:
        return "its overall tone"
    return _KINDS.get(concept) or f"content classed as {concept.replace('_', ' ')}"


def _quotations(text: str, spans: Sequence[Span]) -> list[str]:
    """Quote each phrase once, however often it occurs."""
    phrases: dict[str, str] = {}
    for start, end in spans:
        phrase = without_html(text[start:end]).strip() or text[start:end]
        phrases.setdefault(phrase.casefold(), phrase)
    return list(map(_quoted, phrases.values()))


def _findings(text: str, quoted: Mapping[str | None, list[Span]]) -> list[str]:
    """Name each kind with its words. Kinds that have the same words share one quotation of them."""
    kinds: dict[str, list[str]] = {}
    for concept, spans in quoted.items():
        kinds.setdefault(", ".join(_quotations(text, spans)), []).append(_kind(concept))
    return [f"{in_a_list(names)} ({phrases})" if phrases else in_a_list(names) for phrases, names in kinds.items()]


def _abuse(judgement: Judgement, blame: Blame, foreign: str) -> str:
    """Say what a text is flagged for. `foreign` is empty, or says that it is in none of the model's languages."""
    text = judgement.reading.text
    terms = _quotations(text, [Span(term.start, term.end) for term in judgement.blocked])
    some = "terms that are" if len(terms) > 1 else "a term that is"
    blocked = [f"{some} not allowed here ({', '.join(terms[:_MOST_TERMS])})"] if terms else []
    hedge = "what may be " if judgement.abusive and not all(blame.named.values()) else ""
    doubt = f", but it {foreign}, so that may be wrong" if foreign and not blocked else ""
    return f"{hedge}{_all_of(_findings(text, blame.quoted) + blocked)}{doubt}"


def write_reason(judgement: Judgement, blame: Blame, languages: list[str], part: str = "") -> str:
    """`languages` are the model's. `part` names a skipped part of a comment, whose verdict does not count."""
    text, read = judgement.reading.text, "English" if languages == ["en"] else "a language that the model reads"
    foreign = f"does not seem to be in {read}" if judgement.unread else ""
    allowed = f"{_quoted(judgement.clearing_term.text)} is an allowed term here" if judgement.clearing_term else ""
    message = _quotations(text, judgement.self_harm)
    risk = f"because its author may be thinking of self-harm ({message[0]})" if message else ""
    was, was_not = (
        (f"{part} would be", f"{part} would not be") if part else ("This comment was", "This comment was not")
    )
    if judgement.abusive or judgement.blocked:
        also = risk and f", and a person should read it soon, {risk}"
        reason = f"{was} flagged for {_abuse(judgement, blame, foreign)}{also}"
    elif risk and judgement.toxic:
        reason = f"{was} flagged for a person to read soon, {risk}"
    elif risk:
        reason = f"{was_not} flagged, but a person should read it soon, {risk}"
    elif foreign:
        reason = f"This comment could not be checked reliably, because it {foreign}{allowed and f', though {allowed}'}"
    elif allowed:
        reason = f"{was_not} flagged, because {allowed}"
    elif blame.quoted:
        reason = f"{was_not} flagged, though it may contain {_all_of(_findings(text, blame.quoted))}"
    else:
        reason = f"{was_not} flagged"
    return f"{reason}.{_UNREAD_PART * judgement.unread_part}"


def what_if_sentences(result: ToxicityResult) -> list[str]:
    """Say whether a flagged comment would pass without all the words that its reason quotes."""
    return [
        f"Without {in_a_list(_quotations(result.text, one.removed))} this would "
        f"{'still be flagged' if one.toxic else 'pass'}."
        for one in (result.what_if or [])[-1:]
        if result.toxic and not (result.blocked and one.concept)  # One kind's entry leaves a blocked term in.
    ]
