"""The sentence that tells an author why a comment was flagged."""

from collections.abc import Mapping, Sequence

from conceptx_hub.toxicity.results import ConceptScore, WordScore

_KINDS = {
    "obscene": "obscene language",
    "threat": "a threat",
    "sexual_explicit": "sexually explicit language",
    "insult": "an insult",
    "identity_attack": "an identity attack",
}


def named_concepts(concepts: Mapping[str, ConceptScore]) -> list[str]:
    """Return the concepts that a reason names, the main one first."""
    return sorted((name for name in concepts if concepts[name].present), key=lambda name: -concepts[name].contribution)


def write_reason(text: str, toxic: bool, named: Sequence[str], words: Sequence[WordScore]) -> str:
    if not toxic:
        return "This comment was not flagged."
    if not named:
        return "This comment was flagged for its overall tone."
    kind = _KINDS.get(named[0], f"content classed as {named[0].replace('_', ' ')}")
    top = max(words, key=lambda word: word.concepts[named[0]], default=None)
    return f"This comment was flagged for {kind}{f' (“{top.text}”)' if top else ''}."
