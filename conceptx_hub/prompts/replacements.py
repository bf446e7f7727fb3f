"""What stands in for a concept that a coalition leaves out."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm import LLM
from conceptx_hub.prompts.concepts import CONTRACTED_NEGATION, Span, name_key
from conceptx_hub.prompts.editing import edit_prompt
from conceptx_hub.prompts.lexicon import lexicon

KINDS = ("remove", "neutral", "antonym")

# The plainest word for each of WordNet's categories. A hypernym would keep too much: "hate" is a kind of "dislike".
_NEUTRAL = {
    "n": {
        "act": "activity", "animal": "animal", "artifact": "object", "attribute": "quality", "body": "part",
        "cognition": "idea", "communication": "message", "event": "event", "feeling": "feeling", "food": "food",
        "group": "group", "location": "place", "person": "person", "plant": "plant", "process": "process",
        "quantity": "amount", "shape": "shape", "state": "state", "substance": "material", "time": "time",
    },
    "v": {
        "change": "affect", "cognition": "consider", "communication": "mention", "consumption": "use",
        "contact": "handle", "creation": "make", "emotion": "notice", "motion": "move", "perception": "notice",
        "possession": "have", "stative": "involve",
    },
}  # fmt: skip
_FALLBACK = {"n": ("thing", "item"), "v": ("do", "handle"), "a": ("typical", "usual"), "r": ("somehow", "thus")}
_NAMES = {"PERSON": "someone", "GPE": "somewhere", "LOC": "somewhere", "FAC": "somewhere", "DATE": "sometime"}
# A negation's (neutral, opposite) words. Any other is simply dropped.
_AFFIRMATIVE = {
    "never": ("sometimes", "always"),
    "no": ("some", "some"),
    "neither": ("either", "both"),
    "nor": ("or", "and"),
    "none": ("some", "all"),
    "nothing": ("something", "everything"),
    "nobody": ("somebody", "everybody"),
    "nowhere": ("somewhere", "everywhere"),
    "without": ("with", "with"),
}
_UNCONTRACTED = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}


def check_kind(kind: str, unit: str = "concept") -> None:
    if kind not in KINDS:
        raise ConceptXError(f"Unknown replacement {repr(kind)[:40]}; choose from {', '.join(KINDS)}.")
    if unit == "sentence" and kind != "remove":
        raise ConceptXError(f"A sentence has no {kind} form. Remove it, or give your own text for it.")


def lacking_antonyms(spans: Iterable[Span], chosen: Collection[str] = ()) -> list[str]:
    """Return the words that "antonym" can only make neutral, leaving out those `chosen` by the user."""
    words = (word for span in spans for word in span.members or [span] if name_key(word.text) not in chosen)
    return list(dict.fromkeys(word.text for word in words if word.part and not word.is_negation and not _antonym(word)))


def _antonym(span: Span) -> str:
    entry = lexicon().entries.get((span.lemma, span.part))
    return entry.antonym if entry else ""


def replacement_for(span: Span, kind: str, chosen: Mapping[str, str] | None = None) -> str:
    """Return the span's stand-in, inflected and cased like it. A word with no antonym gets its neutral word."""
    if chosen and name_key(span.text) in chosen:
        return chosen[name_key(span.text)]
    if span.members:
        edits = [
            (one.start - span.start, one.end - span.start, replacement_for(one, kind, chosen)) for one in span.members
        ]
        return edit_prompt(span.text, edits)
    if span.is_negation:
        return _match_case(_affirm(span.text.lower(), kind), span)
    if kind == "remove":
        return ""
    entry = lexicon().entries.get((span.lemma, span.part))
    if kind == "antonym" and entry and entry.antonym:
        if span.lemma == span.text.lower() and not span.tag.startswith("VB"):
            return _match_case(entry.antonym, span)
        return _match_case(_inflect(entry.antonym, span), span)
    if span.tag.startswith("NNP") and (span.entity in _NAMES or not entry):
        return _match_case(_NAMES.get(span.entity, "something"), span)
    if not span.part:
        return ""
    choices = [_NEUTRAL.get(span.part, {}).get(entry.category if entry else ""), *_FALLBACK[span.part]]
    return _match_case(_inflect(next(word for word in choices if word and word != span.lemma), span), span)


def is_residue(span: Span, stand_in: str) -> bool:
    """Say whether a group's stand-in is only what lay between its words."""
    return bool(span.members) and stand_in == replacement_for(span, "remove")


def _inflect(lemma: str, span: Span) -> str:
    return lexicon().inflect(lemma, span.part, "NNS" if span.tag == "NNPS" else span.tag)


def _affirm(negation: str, kind: str) -> str:
    if negation == "cannot":
        return "can"
    if contraction := CONTRACTED_NEGATION.fullmatch(negation):
        verb = contraction[1] or contraction[2]
        return _UNCONTRACTED.get(verb, verb)
    return "" if kind == "remove" else _AFFIRMATIVE.get(negation, ("", ""))[kind == "antonym"]


def _match_case(word: str, span: Span) -> str:
    # The capitals of a name or a short acronym belong to it, not to its place in the sentence.
    is_acronym = span.part == "n" and len(span.text) <= 3 and not span.is_negation
    if span.text.isupper() and len(span.text) > 1 and not is_acronym:
        return word.upper()
    is_name = span.tag.startswith("NNP") and word.startswith("some")
    if span.text[0].isupper() and (span.start == 0 or not (is_name or span.text.isupper())):
        return word[:1].upper() + word[1:]
    return word


def propose(llm: LLM, prompt: str, spans: Sequence[Span], kind: str) -> dict[str, str]:
    """Ask an LLM for each concept's stand-in. An answer that is not a short, different phrase is left out."""
    if kind not in ("neutral", "antonym"):
        raise ConceptXError("An LLM can propose neutral or antonym replacements; choose one of those.")
    wanted, examples = {
        "neutral": ("a more general, neutral word", "queen -> person\nsprinted -> moved\nwonderful -> typical"),
        "antonym": ("the opposite word", "hot -> cold\nwon -> lost\nfriends -> enemies"),
    }[kind]
    distinct = list({span.text: span for span in spans}.values())
    questions = [
        f"Sentence: {prompt[max(span.start - 200, 0) : span.end + 200]}\n\nGive {wanted} that fits the sentence. "
        f"Answer with that word only, as in these examples.\n{examples}\n{span.text} ->"
        for span in distinct
    ]
    proposals = {}
    for span, answer in zip(distinct, llm(questions), strict=True):
        word = answer.strip().partition("\n")[0].rpartition("->")[2].strip(" .\"'*`")
        if re.fullmatch(r"[\w'-]+( [\w'-]+){0,2}", word) and word.casefold() != span.text.casefold():
            proposals[span.text] = _match_case(word.lower(), span)
    return proposals
