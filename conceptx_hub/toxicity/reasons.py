"""The sentence that tells an author why a comment was flagged: the kind of abuse, and the words."""

from collections.abc import Mapping, Sequence

from conceptx_hub.display import in_a_list
from conceptx_hub.toxicity.judge import Judgement
from conceptx_hub.toxicity.results import Span, ToxicityResult
from conceptx_hub.toxicity.text.html import without_html

_KINDS = {
    "obscene": "obscene language",
    "threat": "a threat",
    "sexual_explicit": "sexually explicit language",
    "insult": "an insult",
    "identity_attack": "an identity attack",
}
LONGEST_QUOTATION = 80  # Characters.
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


def _for_abuse(judgement: Judgement, findings: list[str], *, sure: bool, foreign: str) -> str:
    """`foreign` is empty, or says that the text is in none of the model's languages."""
    terms = _quotations(judgement.reading.text, [Span(term.start, term.end) for term in judgement.blocked])
    some = "terms that are" if len(terms) > 1 else "a term that is"
    blocked = [f"{some} not allowed here ({', '.join(terms[:_MOST_TERMS])})"] if terms else []
    if judgement.abusive:
        doubt = f", but it {foreign}, so that may be wrong" if foreign and not blocked else ""
        return f"was flagged for {'' if sure else 'what may be '}{_all_of(findings + blocked)}{doubt}"
    if blocked:
        return f"was flagged for {blocked[0]}"
    allowed = f"{_quoted(judgement.clearing_term.text)} is an allowed term here" if judgement.clearing_term else ""
    if foreign:
        return f"could not be checked reliably, because it {foreign}{allowed and f', though {allowed}'}"
    if allowed:
        return f"was not flagged, because {allowed}"
    return f"was not flagged, though it may contain {_all_of(findings)}" if findings else "was not flagged"


def write_reason(
    judgement: Judgement, quoted: Mapping[str | None, list[Span]], *, sure: bool, languages: list[str]
) -> str:
    """`sure` is whether each kind in `quoted` is present, and `languages` are the model's."""
    text, read = judgement.reading.text, "English" if languages == ["en"] else "a language that the model reads"
    foreign = f"does not seem to be in {read}" * judgement.unread
    verdict = _for_abuse(judgement, _findings(text, quoted), sure=sure, foreign=foreign)
    if judgement.self_harm:
        risk = f"because its author may be thinking of self-harm ({_quotations(text, judgement.self_harm)[0]})"
        if judgement.abusive or judgement.blocked:
            verdict += f", and a person should read it soon, {risk}"
        elif judgement.toxic:
            verdict = f"was flagged for a person to read soon, {risk}"
        else:
            verdict = f"was not flagged, but a person should read it soon, {risk}"
    return f"This comment {verdict}.{_UNREAD_PART * judgement.unread_part}"


def as_it_would_be(reason: str, subject: str) -> str:
    """Reword a reason for a part of a comment that does not count."""
    verdict = reason.removeprefix("This comment was ")
    return f"{subject} would not be {verdict[4:]}" if verdict.startswith("not ") else f"{subject} would be {verdict}"


def what_if_sentences(result: ToxicityResult) -> list[str]:
    """Say whether a flagged comment would pass without all the words that its reason quotes."""
    return [
        f"Without {in_a_list(_quotations(result.text, one.removed))} this would "
        f"{'still be flagged' if one.toxic else 'pass'}."
        for one in (result.what_if or [])[-1:]
        if result.toxic and not (result.blocked and one.concept)  # One kind's entry leaves a blocked term in.
    ]
