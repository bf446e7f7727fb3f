"""The sentence that tells an author why a comment was flagged: the kind of abuse, and the words."""

from collections.abc import Mapping, Sequence

from conceptx_hub.display import in_a_list
from conceptx_hub.toxicity.results import Span, Term, ToxicityResult

_KINDS = {
    "obscene": "obscene language",
    "threat": "a threat",
    "sexual_explicit": "sexually explicit language",
    "insult": "an insult",
    "identity_attack": "an identity attack",
}
LONGEST_QUOTATION = 80  # Characters.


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
        phrases.setdefault(text[start:end].casefold(), text[start:end])
    return list(map(_quoted, phrases.values()))


def _findings(text: str, quoted: Mapping[str | None, list[Span]]) -> list[str]:
    """Name each kind with its words. Kinds that have the same words share one quotation of them."""
    kinds: dict[str, list[str]] = {}
    for concept, spans in quoted.items():
        kinds.setdefault(", ".join(_quotations(text, spans)), []).append(_kind(concept))
    return [f"{in_a_list(names)} ({phrases})" if phrases else in_a_list(names) for phrases, names in kinds.items()]


def unread(languages: list[str]) -> str:
    """Say that a text is in none of a model's languages."""
    return f"does not seem to be in {'English' if languages == ['en'] else 'a language that the model reads'}"


def write_reason(
    text: str,
    quoted: Mapping[str | None, list[Span]],
    *,
    sure: bool,
    flagged: bool,
    term: Term | None,
    foreign: str,
) -> str:
    """Write one sentence. `flagged` is the model's verdict, and `sure` whether each kind in `quoted` is present.

    `foreign` is empty, or what `unread` says.
    """
    blocked = [f"a term that is not allowed here ({_quoted(term.text)})"] if term and term.blocked else []
    if flagged:
        doubt = f", but it {foreign}, so that may be wrong" if foreign and not blocked else ""
        hedge = "" if sure else "what may be "
        return f"This comment was flagged for {hedge}{_all_of(_findings(text, quoted) + blocked)}{doubt}."
    if blocked:
        return f"This comment was flagged for {blocked[0]}."
    allowed = f"{_quoted(term.text)} is an allowed term here" if term else ""
    if foreign:
        but = f", though {allowed}" if allowed else ""
        return f"This comment could not be checked reliably, because it {foreign}{but}."
    if allowed:
        return f"This comment was not flagged, because {allowed}."
    if quoted:
        return f"This comment was not flagged, though it may contain {_all_of(_findings(text, quoted))}."
    return "This comment was not flagged."


def self_harm_reason(rest: ToxicityResult, message: Sequence[Span], *, flagged: bool) -> str:
    """Ask for a person. `rest` is the result for what the text says besides the `message`."""
    risk = f"its author may be thinking of self-harm ({_quotations(rest.text, message)[0]})"
    if rest.toxic:
        return f"{rest.reason.removesuffix('.')}, and a person should read it soon, because {risk}."
    if flagged:
        return f"This comment was flagged for a person to read soon, because {risk}."
    return f"This comment was not flagged, but a person should read it soon, because {risk}."


def as_it_would_be(reason: str, subject: str) -> str:
    """Reword a reason for a part of a comment that does not count."""
    verdict = reason.removeprefix("This comment was ")
    return f"{subject} would not be {verdict[4:]}" if verdict.startswith("not ") else f"{subject} would be {verdict}"


def what_if_sentences(result: ToxicityResult) -> list[str]:
    """Say whether a flagged comment would pass without each kind's words."""
    sentences = (
        f"Without {in_a_list(_quotations(result.text, one.removed))} this would "
        f"{'still be flagged' if one.toxic else 'pass'}."
        for one in result.what_if or ()
        if result.toxic
    )
    return list(dict.fromkeys(sentences))
