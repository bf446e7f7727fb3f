"""Judge a comment on its author's words, without the quotations, code or links that a policy skips.

Those parts are scored too, and abuse in them is reported, so that marking it as borrowed hides nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from conceptx_hub.display import in_a_list
from conceptx_hub.toxicity.reasons import as_it_would_be
from conceptx_hub.toxicity.results import Span, Term, ToxicityResult, WordScore
from conceptx_hub.toxicity.terms import cut_out
from conceptx_hub.toxicity.text.markup import Element
from conceptx_hub.toxicity.text.words import word_spans

_PARTS = {"quotes": "a quotation", "code": "code", "links": "a link"}
_UNREAD = "A part that is skipped could not be checked reliably, because the model does not read its language."

Placed = TypeVar("Placed", Term, WordScore)


def _put_back(own: ToxicityResult, text: str, places: Sequence[int]) -> ToxicityResult:
    """Give the result for what is left of a text the offsets of the whole."""

    def span_of(one: Span | Term | WordScore) -> Span:
        return Span(places[one.start], places[one.end - 1] + 1)

    def moved(one: Placed) -> Placed:
        start, end = span_of(one)
        return replace(one, text=text[start:end], start=start, end=end)

    return replace(
        own,
        text=text,
        words=list(map(moved, own.words)),
        deciding_term=own.deciding_term and moved(own.deciding_term),
        quoted={concept: list(map(span_of, spans)) for concept, spans in own.quoted.items()},
    )


def authors_own(
    whole: ToxicityResult, skipped: Sequence[Element], explain: Callable[[list[str]], list[ToxicityResult]]
) -> ToxicityResult:
    """Return the result without the `skipped` parts. `explain` skips nothing."""
    text, kinds = whole.text, list(dict.fromkeys(part.kind for part in skipped))
    rest, places = cut_out(text, [Span(start, end) for _, start, end in skipped])
    if not word_spans(rest) and kinds != ["links"]:  # With no words of their own, the author says this.
        return whole
    # Each kind's parts, with the line break or space after each, so that together they are no longer than the text.
    apart = (
        "".join(text[start : end + text[end : end + 1].isspace()] for its, start, end in skipped if its == kind)
        for kind in kinds
    )
    own, *parts = explain([rest, *apart])
    own = _put_back(own, text, places)
    abusive = {
        f"{_PARTS[kind].capitalize()} in it": part
        for kind, part in zip(kinds, parts, strict=True)
        if part.toxic or "self_harm" in part.warnings
    }
    if not abusive and whole.toxic and not own.toxic:
        abusive = {f"Read with {in_a_list(map(_PARTS.__getitem__, kinds))} that it holds, it": whole}
    if "language" in whole.warnings and "language" not in own.warnings and not own.toxic:
        own = replace(own, reason=f"{own.reason} {_UNREAD}", warnings=["language", *own.warnings])
    if not abusive:
        return own
    findings = [as_it_would_be(result.reason, subject) for subject, result in abusive.items()]
    return replace(own, reason=" ".join([own.reason, *findings]), warnings=[*own.warnings, "skipped_abuse"])
