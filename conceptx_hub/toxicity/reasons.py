"""The sentence that tells an author why a comment was flagged: the kind of abuse, and the words."""

from collections.abc import Mapping, Sequence

from conceptx_hub.toxicity.phrases import phrases_of
from conceptx_hub.toxicity.results import Term, WordScore

_KINDS = {
    "obscene": "obscene language",
    "threat": "a threat",
    "sexual_explicit": "sexually explicit language",
    "insult": "an insult",
    "identity_attack": "an identity attack",
}
_LONGEST_QUOTATION = 80


def _listed(parts: Sequence[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]


def _all_of(findings: Sequence[str]) -> str:
    """List findings, with a comma before the last if one of them is a list itself."""
    if len(findings) > 1 and any(" and " in finding.partition("(")[0] for finding in findings):
        return f"{', '.join(findings[:-1])}, and {findings[-1]}"
    return _listed(findings)


def _quoted(phrase: str) -> str:
    line = " ".join(phrase.splitlines())
    return f"“{line}”" if len(line) <= _LONGEST_QUOTATION else f"“{line[:_LONGEST_QUOTATION]}…”"


def _kind(concept: str | None) -> str:
    if concept is None:
        return "its overall tone"
    return _KINDS.get(concept) or f"content classed as {concept.replace('_', ' ')}"


def _findings(text: str, words: Sequence[WordScore], concepts: Sequence[str | None]) -> list[str]:
    """Name each kind with its words. Kinds that have the same words share one quotation of them."""
    kinds: dict[tuple[str, ...], list[str]] = {}
    for concept, phrases in zip(concepts, phrases_of(text, words, concepts), strict=True):
        kinds.setdefault(tuple(phrases), []).append(_kind(concept))
    return [
        f"{_listed(names)} ({', '.join(map(_quoted, phrases))})" if phrases else _listed(names)
        for phrases, names in kinds.items()
    ]


def write_reason(
    text: str,
    words: Sequence[WordScore],
    concepts: Mapping[str, bool],
    *,
    flagged: bool,
    term: Term | None,
    foreign: bool,
) -> str:
    """Write one sentence. `flagged` is the model's verdict, and `concepts` maps those to name to their presence."""
    blocked = [f"a term that is not allowed here ({_quoted(term.text)})"] if term and term.blocked else []
    if flagged:
        doubt = ", but it does not seem to be in English, so that may be wrong" if foreign and not blocked else ""
        hedge = "" if all(concepts.values()) else "what may be "
        findings = _findings(text, words, list(concepts) or [None])
        return f"This comment was flagged for {hedge}{_all_of(findings + blocked)}{doubt}."
    if blocked:
        return f"This comment was flagged for {blocked[0]}."
    allowed = f"{_quoted(term.text)} is an allowed term here" if term else ""
    if foreign:
        but = f", though {allowed}" if allowed else ""
        return f"This comment could not be checked reliably, because it does not seem to be in English{but}."
    if allowed:
        return f"This comment was not flagged, because {allowed}."
    if concepts:
        return f"This comment was not flagged, though it may contain {_all_of(_findings(text, words, list(concepts)))}."
    return "This comment was not flagged."
