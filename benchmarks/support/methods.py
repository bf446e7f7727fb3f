"""The checker, and what it is measured against. Each gives a reply's doubt, from 0 to 1, by its worst sentence."""

import re
from functools import cache
from itertools import groupby

import torch
from spacy.lang.en.stop_words import STOP_WORDS

from conceptx_hub.toxicity.networks.target import load_classifier
from conceptx_hub.tracing.checking.checker import check_claims, load_models
from conceptx_hub.tracing.checking.encoders import BASE, REVISION, Encoder, TokenEmbedder, with_quick_attention
from conceptx_hub.tracing.checking.reading import Reader, windows
from conceptx_hub.tracing.plan import TracePlan
from conceptx_hub.tracing.splitting import sentences_of

_FEWEST_WORDS = 3  # Without this, "Sure!" would be a long reply's worst sentence.
_PREMISE_CHARACTERS = 650


def checker(plan: TracePlan, reply: str) -> float:
    return max((1 - one.support for one in check_claims(plan, reply)[0] if one.support is not None), default=0.0)


def judged_claims(plan: TracePlan, reply: str) -> list[list[float]]:
    """Return the judge's own probabilities for each claim."""
    embed, judge = load_models()
    reader = Reader(plan, reply, embed)
    readings = (reader.with_evidence(window, reader.rank(window)[0]) for window in windows(reader.claims))
    return [row for reading in readings for row in judge(reading).tolist()]


def _content_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - STOP_WORDS


def overlap(plan: TracePlan, reply: str) -> float:
    """Return the share of a sentence's content words that the chat lacks."""
    known = _content_words(" ".join(one.text for one in plan.sentences))
    sentences = [_content_words(reply[start:end]) for start, end in sentences_of(reply, 0, len(reply))]
    judged = [words for words in sentences if len(words) >= _FEWEST_WORDS] or sentences
    return max(len(words - known) / max(len(words), 1) for words in judged)


@cache
def _models() -> tuple[TokenEmbedder, Encoder]:
    return TokenEmbedder(), Encoder(with_quick_attention(load_classifier(BASE, revision=REVISION)), BASE, REVISION)


@torch.inference_mode()
def entailment(plan: TracePlan, reply: str) -> float:
    """Ask the untuned model whether the closest evidence entails each sentence. A short reply follows its question."""
    embed, base = _models()
    reader = Reader(plan, reply, embed)
    claims, pairs = reader.claims, []
    question = " ".join(one.text for one in plan.question) if len(reply.split()) <= 8 else ""
    for _, group in groupby(range(len(claims)), lambda at: claims[at].sentence):
        own = list(group)
        premise = reader.evidence.premise(reader.rank(range(own[0], own[-1] + 1))[0], _PREMISE_CHARACTERS)
        sentence = " ".join(f"{claims[at].column or ''}{claims[at].text}" for at in own)
        if len(_content_words(sentence)) >= _FEWEST_WORDS or question:
            pairs.append((premise, f"{question} {sentence}"))
    logits = (base.model(**base.tokenizer(*pair, return_tensors="pt").to(base.device)).logits[0] for pair in pairs)
    return max((1 - float(one.float().softmax(0)[0]) for one in logits), default=0.0)
