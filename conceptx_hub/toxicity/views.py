"""Show a verdict in a terminal, a notebook or a page."""

import re
from collections.abc import Iterator

from rich.console import Group
from rich.table import Table
from rich.text import Text

from conceptx_hub.display import notebook_view, printable, templates, terminal_view
from conceptx_hub.toxicity.manifest import is_multilinguals
from conceptx_hub.toxicity.reasons import what_if_sentences
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.text.language import NAMES

_FAINTEST = 0.15
_BAR_CELLS = 12
_FAINTEST_QUOTED = 0.35
_CONTEXT = 120  # Characters that stay in view beside a marked word, when a long stretch is folded.
_QUOTATION = re.compile("(?<=“)([^“”]*)(?=”)")
_COLOURS = {"Toxic": "red", "Not toxic": "green", "Unsure": "yellow", "Needs a person": "yellow"}
_SIGNS = {"Toxic": "⚠", "Not toxic": "✓", "Unsure": "?", "Needs a person": "!"}
_ACTIONS = {"allow": "", "review": "for review", "remove": "to remove"}
_ADVICE = {"allow": "", "review": "A moderator should look at it.", "remove": "It is clear enough to remove."}
_WARNINGS = {
    "language": "This model does not read the language, so its scores may miss abuse or mistake harmless words.",
    "self_harm": "A message of self-harm is not abuse. Its author may need help rather than a penalty.",
    "skipped_abuse": "A quotation, code or link is abusive. The policy skips it, so check whose words they are.",
}


def _warnings(result: ToxicityResult) -> list[str]:
    advice = {"language": " The model `multilingual` reads it." * is_multilinguals(result.language)}
    return [_WARNINGS[code] + advice.get(code, "") for code in result.warnings]


def _other_language(result: ToxicityResult) -> str:
    return f"in {NAMES[result.language]}" if result.language and result.language != "en" else ""


def verdict_label(result: ToxicityResult, *, sign: bool = False) -> str:
    """Name the verdict. A text with a warning never gets a plain all-clear."""
    label = "Toxic" if result.toxic else "Unsure" if result.warnings else "Not toxic"
    label = "Needs a person" if "self_harm" in result.warnings else label
    return f"{_SIGNS[label]} {label}" if sign else label


def highlights(result: ToxicityResult, concept: str | None = None) -> Iterator[tuple[str, float]]:
    """Cut the text into pieces, each with a strength from 0 to 1 toward the verdict or one concept.

    Where the reason quotes words, those are the marks. Otherwise strengths shrink with the probability, so that a
    harmless comment does not light up.
    """
    quoted = result.quoted_words(concept) if concept else result.quoted_words()
    words = quoted or result.words
    scores = [word.concepts[concept] if concept else word.score for word in words]
    probability = result.concepts[concept].probability if concept else result.toxicity
    scale = (1.0 if quoted else min(1.0, 2 * probability)) / max([*scores, 1e-9])
    shown = 0
    for word, score in zip(words, scores, strict=True):
        if quoted or score * scale >= _FAINTEST:
            yield result.text[shown : word.start], 0.0
            yield word.text, max(score * scale, _FAINTEST_QUOTED if quoted else 0.0)
            shown = word.end
    yield result.text[shown:], 0.0


def _folded(piece: str) -> tuple[str, str, str]:
    """Cut an unmarked stretch into its start, a middle that can be folded away, and its end."""
    if len(piece) < 4 * _CONTEXT:
        return piece, "", ""
    start, end = piece.find(" ", _CONTEXT, 2 * _CONTEXT), piece.rfind(" ", -2 * _CONTEXT, -_CONTEXT)
    start, end = max(start, _CONTEXT), end if end > 0 else len(piece) - _CONTEXT
    return piece[:start], piece[start:end], piece[end:]


@terminal_view.register
def _in_a_terminal(result: ToxicityResult) -> Group:
    label = verdict_label(result)
    verdict = Text(label.upper() if result.toxic else label, f"bold {_COLOURS[label]}")
    facts = (f"  toxicity {result.toxicity:.2f}", _ACTIONS[result.action], _other_language(result))
    verdict.append("; ".join(filter(None, facts)), "not bold default")
    text = Text()
    for piece, strength in highlights(result):
        text.append(
            printable(piece), "bold underline red" if strength > 0.5 else "underline yellow" if strength else ""
        )
    table = Table("concept", "probability", "present", "gradient", "contribution", box=None, pad_edge=False)
    for name, score in sorted(result.concepts.items(), key=lambda item: -item[1].contribution):
        filled = round(score.probability * _BAR_CELLS)
        table.add_row(
            Text(printable(name)),
            f"{'█' * filled}{'·' * (_BAR_CELLS - filled)} {score.probability:.2f}",
            "yes" if score.present else "no",
            f"{score.gradient:+z.2f}",
            f"{score.contribution:+z.2f}",
        )
    warnings = [Text(f"Warning: {warning}", "yellow") for warning in _warnings(result)]
    reason = [Text(printable(result.reason), "bold")] if result.reason else []
    what_if = [Text(printable(sentence)) for sentence in what_if_sentences(result)]
    return Group(verdict, *reason, *what_if, *warnings, text, table)


def _against(result: ToxicityResult, threshold: float | None) -> str:
    """State the score, and the threshold in enough digits to show which of them is higher."""
    if threshold is None:
        return f"Score {result.toxicity:.2f} out of 1."
    digits = next((count for count in (2, 3) if round(result.toxicity, count) != round(threshold, count)), 4)
    stated = f"Score {result.toxicity:.{digits}f} out of 1; flagging starts at {threshold:.{digits}f}."
    return f"{stated} {overruled(result, threshold)}".strip()


def overruled(result: ToxicityResult, threshold: float) -> str:
    """Say why the verdict is not the one that the score alone would give, if it is not."""
    if not result.toxic and result.toxicity >= threshold:
        return "The score is high, but swearing at nobody is allowed."
    if result.toxic and result.toxicity < threshold and "self_harm" not in result.warnings:
        kind = f" ({result.main_concept.replace('_', ' ')})" if result.main_concept else ""
        cause = "a blocked term" if result.blocked else f"this kind of abuse{kind}"
        return f"The score is low, but {cause} is always flagged."
    return ""


@notebook_view.register
def html_view(result: ToxicityResult, concept: str | None = None, *, threshold: float | None = None) -> str:
    """Return self-styled HTML in which the text is escaped, with words marked for the verdict or one concept."""
    template = templates(__package__).get_template("result.html")
    return template.render(
        result=result,
        verdict=verdict_label(result, sign=True),
        score=_against(result, threshold),
        warnings=_warnings(result),
        language=_other_language(result),
        advice=_ADVICE[result.action],
        model=result.model.rpartition("@")[0],
        quotations=_QUOTATION.split,
        what_if=what_if_sentences(result),
        concept=concept,
        folded=_folded,
        pieces=list(highlights(result, concept)),
        concepts=sorted(result.concepts.items(), key=lambda item: -item[1].contribution),
        widest=max(3.0, *(abs(score.contribution) for score in result.concepts.values())),
    )
