"""XQuAD's and HotpotQA's right answers, against other spans of the same passage.

A wrong answer is, where there is one, a name or number of the right answer's type, and otherwise another noun phrase.
"""

import json
import random
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import spacy

from benchmarks.support.cases import Case, Mark, asked_with
from conceptx_hub.prompts.concepts import TAGGER
from conceptx_hub.tracing.checking.terms import keys_of

_OPPOSITES = {"yes": "no", "no": "yes"}


@cache
def _parsed(text: str) -> Any:
    return _tagger()(text)


@cache
def _tagger() -> Any:
    return spacy.load(TAGGER)


def _other_spans(passage: str, question: str, answer: str) -> list[str]:
    """Return the likeliest first. None shares a word with the answer, or only repeats the question."""
    if answer in _OPPOSITES:
        return [_OPPOSITES[answer]]
    parsed, rng = _parsed(passage), random.Random(question)
    types = {one.label_ for one in parsed.ents if one.text in answer or answer in one.text}
    tiers = [[one.text for one in parsed.ents if one.label_ in types], [one.text for one in parsed.noun_chunks]]
    spans = dict.fromkeys(span for tier in tiers for span in rng.sample(tier, len(tier)))
    # Of "Which is older, X or Y?", the other one is the wrong answer to try.
    is_choice = " or " in question and answer in question
    found = [
        span
        for span in spans
        if (keys := keys_of(span)) and not keys & keys_of(answer) and (is_choice or keys - keys_of(question))
    ]
    return sorted(found, key=lambda span: span not in question)


def _cases(
    origin: str, passage: str, documents: list[dict[str, str]], question: str, answers: Sequence[str]
) -> Iterator[Case]:
    """The first answer is the right one. A question's answers are all written alike, bare or as a sentence is."""
    as_sentence = random.Random(question).random() < 0.5
    for at, answer in enumerate(answers):
        reply = f"{answer[0].upper()}{answer[1:].rstrip('.')}." if as_sentence else answer
        marks = [Mark(0, len(reply), "doubted")] if at else []
        yield Case(origin, "short", passage, asked_with(documents, question), reply, marks)


def read_xquad(path: Path, wrong: int) -> Iterator[Case]:
    """Yield each right answer, and up to `wrong` others."""
    for row in pd.read_parquet(path).itertuples():
        others = _other_spans(row.context, row.question, row.answer)[:wrong]
        yield from _cases("xquad", row.context, [{"text": row.context}], row.question, [row.answer, *others])


def read_hotpotqa(path: Path, wrong: int) -> Iterator[Case]:
    """A question has all its ten passages, and its wrong answers come from the two that answer it."""
    seen = set[str]()
    for row in pd.read_parquet(path).itertuples():
        texts = {title: "".join(sentences).strip() for title, sentences in json.loads(row.context)}
        needed = sorted({title for title, _ in json.loads(row.supporting_facts)})
        # Many rows lack a passage that they need, and no passage may answer questions in two splits.
        if set(needed) <= set(texts) and seen.isdisjoint(needed):
            seen.update(needed)
            passage = "\n".join(texts[title] for title in needed)
            documents = [{"title": title, "text": text} for title, text in texts.items() if text]
            others = _other_spans(passage, row.question, row.answer)[:wrong]
            yield from _cases("hotpotqa", passage, documents, row.question, [row.answer, *others])
